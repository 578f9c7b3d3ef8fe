// Indices as formulas in the iteration numbers of the loops around them.
//
// ScalarEvolution holds the formulas, but is not asked to find them: it gives up on
// `a[(long)(i * n + j)]` unless it can prove that nothing overflows. Here an index is read as the
// mathematical integer that its author meant, in 64 bits. That is exact unless 32-bit arithmetic on
// an index wraps round.

#pragma once

#include "ir/analyses.h"

namespace accord::passes {

/// A loop's test, `variable < bound` or the like.
struct LoopTest {
  /// What the two sides are before the first iteration; the loop runs while `low < high`.
  const llvm::SCEV *low;
  const llvm::SCEV *high;
  /// How much closer they come in each iteration.
  const llvm::SCEV *step;
  bool isSigned;
  /// The two sides are 64 bits wide in the source too.
  bool isFullWidth;
  /// The test is `!=`, on numbers of this type.
  llvm::Type *inequalityType;
};

class Affine {
public:
  /// With `exactIn`, a value that this loop does not change is taken as it is, not as a formula.
  explicit Affine(ir::Analyses &analyses, const llvm::Loop *exactIn = nullptr)
      : analyses(analyses), evolution(analyses.evolution), exactIn(exactIn) {}

  const llvm::SCEV *of(llvm::Value *value, bool isSigned = true);

  struct Address {
    llvm::Value *base;
    /// In bytes.
    const llvm::SCEV *offset;
  };
  Address addressOf(llvm::Value *pointer);

  /// What one iteration of `loop` adds to `formula`; null unless that is always the same.
  const llvm::SCEV *strideIn(const llvm::SCEV *formula, const llvm::Loop &loop);

  /// The tests in the loop's header, all of which must hold for it to go on; empty if the header
  /// has any other kind of test.
  llvm::SmallVector<LoopTest, 1> testsOf(const llvm::Loop &loop);
  /// The number of the last iteration, negative if there is none; null if unknown. A `break` may
  /// come earlier.
  const llvm::SCEV *lastIterationOf(const llvm::Loop &loop);

  /// An unsigned limit such as SIZE_MAX would be read as negative. This makes it larger than any
  /// array's length.
  const llvm::SCEV *asLimit(const llvm::SCEV *formula);

  const llvm::SCEV *constant(int64_t value);

  ir::Analyses &analyses;
  llvm::ScalarEvolution &evolution;

private:
  const llvm::SCEV *compute(llvm::Value *value, bool isSigned);
  const llvm::SCEV *expand(llvm::Instruction &instruction, bool isSigned);
  bool varies(const llvm::Value *value) const;
  bool varies(const llvm::SCEV *formula) const;
  const llvm::SCEV *asOffset(const llvm::SCEV *formula, llvm::Type *type);
  const llvm::SCEV *lowHalf(const llvm::SCEV *formula, bool isSigned);
  const llvm::SCEV *unsignedSum(const llvm::SCEV *formula, llvm::Type *type);
  const llvm::SCEV *unsignedTerm(llvm::Value *term, const llvm::Instruction &operation);
  const llvm::SCEV *recurrenceOf(llvm::PHINode &phi, const llvm::SCEV *start);
  std::optional<LoopTest> testOf(llvm::ICmpInst &comparison, bool staysIfTrue,
                                 const llvm::Loop &loop);

  const llvm::Loop *exactIn;
  llvm::DenseMap<llvm::PointerIntPair<llvm::Value *, 1, bool>, const llvm::SCEV *> formulas;
};

/// Splits a condition that is known to be `holds` into the simple ones that this implies.
void splitCondition(llvm::Value *condition, bool holds,
                    llvm::SmallVectorImpl<std::pair<llvm::Value *, bool>> &parts);

} // namespace accord::passes
