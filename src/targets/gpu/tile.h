// Gives each thread a tile of iterations, and interleaves them instruction by instruction.
//
// The iterations are independent, so any interleaving is right. In this one all of a tile's loads
// are in flight together, what several iterations read is read once, and an inner loop runs once
// for the whole tile. It takes a kernel whose branches do not depend on the iteration, or can be
// flattened.
//
// A block at the edge moves back until it is whole, and stores only what is its own. So there is
// one path with no tests in it, and the loops must be at least one block long. Along an axis with
// one iteration for each thread, only the spare threads move, so that the others stay aligned.

#pragma once

#include "ir/reduction.h"

#include <llvm/ADT/DenseMap.h>

namespace accord::targets::gpu {

/// How the iterations of one axis fall to the threads of a block.
struct AxisTile {
  unsigned threads = 1;
  unsigned iterations = 1;
  /// A thread's iterations come in runs of this many neighbours, with the other threads' runs
  /// between.
  unsigned run = 1;
  /// With one iteration for each thread, the first this many threads of the axis have none.
  unsigned skew = 0;

  [[nodiscard]] unsigned width() const { return threads * iterations; }
};

using Tile = std::array<AxisTile, 2>;

/// A kernel reduced to the code of one iteration.
class TiledKernel {
public:
  /// Changes `kernel`, which must not be scheduled yet, even if it turns out not to suit.
  explicit TiledKernel(llvm::Function &kernel);

  [[nodiscard]] bool suits() const { return isSuitable; }
  [[nodiscard]] unsigned axes() const { return index[1] ? 2 : 1; }
  /// A bit for each axis whose iteration the value depends on.
  [[nodiscard]] unsigned axesOf(const llvm::Value *value) const { return dependence.lookup(value); }

  [[nodiscard]] size_t reductionCount() const { return reductions.size(); }
  /// Whether no result depends on the order of the iterations, even in its last digit.
  [[nodiscard]] bool isExact() const;

  /// Sets `start` and `place`, and must come before the rest. A block that `strides` goes on to
  /// further tiles along the last axis, a grid apart; from either end, if the kernel is exact.
  void placeBlock(const Tile &tile, bool strides);
  /// Call it after adding instructions.
  void findDependences();
  /// Afterwards the kernel is scheduled, and nothing more may be asked about it.
  void interleave(const Tile &tile);

  llvm::Function &kernel;
  /// Stand for the iteration along each axis, and for its place in the block, as 32-bit numbers.
  std::array<llvm::Instruction *, 2> index{};
  std::array<llvm::Instruction *, 2> place{};
  /// The block's first iteration.
  std::array<llvm::Value *, 2> start{};
  /// The first value of axis 0's variable, if that is a constant and it counts up by one.
  uint64_t origin = 0;
  /// An iteration has loops in it that were not unrolled.
  bool hasLoops = false;

private:
  bool check();
  llvm::Value *repeatForEachTile(const Tile &tile);

  llvm::DenseMap<const llvm::Value *, unsigned> dependence;
  llvm::SmallVector<ir::LoopReduction> reductions;
  /// Where the block would start if the edge did not push it back.
  std::array<llvm::Value *, 2> startInTurn{};
  /// Where a tile ends, and where the thread's work starts and ends.
  llvm::Instruction *tileEnd = nullptr;
  llvm::Instruction *before = nullptr;
  llvm::Instruction *after = nullptr;
  bool isSuitable = false;
};

} // namespace accord::targets::gpu
