// The least and the greatest value that a formula takes at one place in a region, given the loops
// around that place and the tests on the way to it.

#pragma once

#include "ir/markers.h"
#include "passes/analysis/affine.h"

#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace accord::passes {

enum class Side : uint8_t { Least, Greatest };

class Extremes {
public:
  Extremes(Affine &affine, const ir::Prologue &prologue, llvm::BasicBlock *place);

  /// Over the iterations of `scope` and of the loops in it; with no scope, over the whole region,
  /// so that the prologue can compute the result. Null if it has no bound that can be found.
  const llvm::SCEV *of(const llvm::SCEV *formula, Side side, const llvm::Loop *scope = nullptr);

  /// Whether a result so far may lie beyond every value that the formula really takes.
  [[nodiscard]] bool isLoose() const { return loose; }

  /// What the prologue can tell of whether the place is reached at all: only if each of these
  /// conditions has its value, and each of these formulas is not negative.
  llvm::SmallVector<std::pair<llvm::Value *, bool>> knownConditions;
  llvm::SmallVector<const llvm::SCEV *> knownLimits;

private:
  void assume(llvm::Value *condition, bool holds);
  void assumeComparison(llvm::ICmpInst &comparison, bool holds);
  bool isSettled(const llvm::SCEV *formula, const llvm::Loop *scope);
  const llvm::SCEV *iteration(const llvm::Loop &loop, Side side);
  const llvm::SCEV *ofRecurrence(const llvm::SCEVAddRecExpr &recurrence, Side side,
                                 const llvm::Loop *scope);
  const llvm::SCEV *ofProduct(const llvm::SCEVMulExpr &product, Side side, const llvm::Loop *scope);
  const llvm::SCEV *isNegative(const llvm::SCEV *formula);
  const llvm::SCEV *magnitudeOf(llvm::Value *value, const llvm::Loop *scope);
  const llvm::SCEV *ofRemainder(llvm::Instruction &remainder, Side side, const llvm::Loop *scope);
  const llvm::SCEV *ofMasked(llvm::Value *number, llvm::Value *mask, Side side,
                             const llvm::Loop *scope);
  const llvm::SCEV *ofQuotient(llvm::Instruction &division, bool isSigned, Side side,
                               const llvm::Loop *scope);
  const llvm::SCEV *ofOpaque(llvm::Value *value, bool isSigned, Side side, const llvm::Loop *scope);
  const llvm::SCEV *outermost(llvm::ArrayRef<const llvm::SCEV *> candidates, Side side);

  Affine &affine;
  llvm::ScalarEvolution &evolution;
  const ir::Prologue &prologue;
  llvm::BasicBlock *place;
  /// Formulas that are not negative here, and formulas that are not zero.
  llvm::SmallVector<const llvm::SCEV *> notNegative;
  llvm::SmallVector<const llvm::SCEV *> notZero;
  bool loose = false;
  unsigned budget = 2000;
};

/// Whether the prologue has everything that the formula mentions.
bool isKnownInPrologue(const llvm::SCEV *formula, const ir::Prologue &prologue);

/// Writes formulas into the prologue.
class PrologueWriter {
public:
  PrologueWriter(llvm::ScalarEvolution &evolution, const ir::Prologue &prologue);
  llvm::Value *write(const llvm::SCEV *formula);
  /// Whether the `knownConditions` and `knownLimits` of some Extremes all hold.
  llvm::Value *isReached(llvm::ArrayRef<std::pair<llvm::Value *, bool>> conditions,
                         llvm::ArrayRef<const llvm::SCEV *> limits);

  llvm::IRBuilder<> builder;

private:
  llvm::SCEVExpander expander;
};

} // namespace accord::passes
