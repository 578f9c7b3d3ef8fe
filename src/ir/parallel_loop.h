// A loop that may run in parallel: an ordinary loop with a marker in its header. It stays a loop
// until a target tells it which iterations one thread runs.

#pragma once

#include "ir/directive.h"
#include "ir/reduction.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>

namespace accord::ir {

/// A variable that changes by the same amount in each iteration.
struct Induction {
  llvm::PHINode *phi;
  llvm::Value *start;
  llvm::Value *step;
  /// The bytes in one step of a pointer, or -1 for a step that is subtracted.
  int64_t scale;

  static std::optional<Induction> of(llvm::PHINode &phi, const llvm::Loop &loop);
  llvm::Value *valueAt(llvm::IRBuilderBase &builder, llvm::Value *iteration) const;
};

using Blocks = llvm::SmallSetVector<llvm::BasicBlock *, 16>;

/// The loop's blocks, header first, with those that only lead to the end of the program: a failed
/// assert is part of an iteration, though LLVM counts it as a way out of the loop.
Blocks blocksOf(const llvm::Loop &loop);

/// Who shares a loop's iterations on a GPU.
enum class Role : uint8_t {
  /// The threads of the grid, along one axis.
  Axis0,
  Axis1,
  Axis2,
  /// The threads of one team.
  Team,
  /// Nobody: one thread runs them all. A CPU may still use its vector lanes.
  Thread,
};

class ParallelLoop {
public:
  /// Adds the marker. `counter` counts iterations from zero, and so tells which loop it belongs to.
  static llvm::CallInst *mark(llvm::IRBuilderBase &builder, llvm::Value *counter, LoopMode mode,
                              unsigned levels);
  /// Removes a marker, and its reductions with it.
  static void runInOrder(llvm::CallInst *marker);

  static std::optional<ParallelLoop> of(llvm::Loop &loop);
  /// Fails if optimisation has shown that the marker's loop never repeats.
  static std::optional<ParallelLoop> of(llvm::CallInst *marker, const llvm::LoopInfo &loops);
  /// Outer loops come before the loops in them.
  static llvm::SmallVector<ParallelLoop, 4> allIn(const llvm::LoopInfo &loops);

  [[nodiscard]] llvm::Loop &loop() const { return *natural; }
  [[nodiscard]] llvm::CallInst *marker() const { return call; }
  [[nodiscard]] llvm::PHINode *counter() const;
  [[nodiscard]] LoopMode mode() const;
  [[nodiscard]] unsigned levels() const;
  [[nodiscard]] Role role() const;
  void setRole(Role role) const;
  /// The flags of image::Kernel that suit the way this loop walks through memory.
  [[nodiscard]] unsigned hints() const;
  /// Two more hints: the count fits in 32 bits; the loop has been moved outside sequential ones.
  static constexpr unsigned hasSmallCount = 1U << 31;
  static constexpr unsigned wasInnermost = 1U << 30;
  void addHints(unsigned flags) const;
  [[nodiscard]] llvm::SmallVector<LoopReduction> reductions() const;
  /// The nearest parallel loop around this one.
  [[nodiscard]] std::optional<ParallelLoop> parent() const;

  // Once a loop is counted, its header holds only phis, markers and its one test, and no value but
  // a phi that is not an induction is used after it.

  [[nodiscard]] llvm::Value *count() const { return call->getArgOperand(1); }
  void setCount(llvm::Value *count) const { call->setArgOperand(1, count); }
  [[nodiscard]] llvm::BasicBlock *body() const;
  [[nodiscard]] llvm::BasicBlock *exit() const;
  [[nodiscard]] llvm::Instruction *beforeLoop() const;

  // A target calls one of these. Their arguments are 64 bits wide.

  /// Makes the loop run the iterations from `first` up to `end`.
  void runRange(llvm::Value *first, llvm::Value *end) const;
  /// Makes it cut them into groups of `size`, and run only the one at `place` in each. Every place
  /// goes round the loop as often as the first.
  void runInGroups(llvm::Value *first, llvm::Value *end, llvm::Value *size,
                   llvm::Value *place) const;
  /// Makes it run `first`, `first + stride`... below `end`. A short innermost loop is unrolled.
  void runStrided(llvm::Value *first, llvm::Value *end, llvm::Value *stride,
                  unsigned unrolling) const;
  /// Makes it run just `iteration`, if that is below `end`. With no `end`, the caller vouches that
  /// the iteration exists and is below 2^31.
  void runOneIteration(llvm::Value *iteration, llvm::Value *end = nullptr) const;

private:
  ParallelLoop(llvm::Loop *loop, llvm::CallInst *marker) : natural(loop), call(marker) {}
  void setTest(llvm::Value *test) const;
  void replaceInductions(llvm::Value *iteration, bool isSmall) const;

  llvm::Loop *natural;
  llvm::CallInst *call;
};

/// Finds a marker's loop afresh, for code that has been changing the control flow around it.
void withLoopOf(llvm::CallInst *marker, llvm::function_ref<void(const ParallelLoop &)> use);

/// `latch` is the branch that repeats a loop.
void askToUnroll(llvm::Instruction &latch, unsigned count);

/// Read from the marker alone.
Role roleOf(const llvm::CallInst &marker);
unsigned hintsOf(const llvm::CallInst &marker);
LoopMode modeOf(const llvm::CallInst &marker);

} // namespace accord::ir
