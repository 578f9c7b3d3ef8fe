// Gives each thread a tile of iterations, and interleaves them instruction by instruction.
//
// The iterations are independent, so any interleaving is right. In this one all of a tile's loads
// are in flight together, what several iterations read is read once, and an inner loop runs once
// for the whole tile. It takes a kernel whose branches do not depend on the iteration.
//
// A block at the edge moves back until it is whole, and stores only what is its own. So there is
// one path with no tests in it, and the loops must be at least one block long.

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

  /// Sets `start` and `place`, and must come before the rest.
  void placeBlock(const Tile &tile);
  /// Call it after adding instructions.
  void findDependences();
  /// Afterwards the kernel is scheduled.
  void interleave(const Tile &tile);

  llvm::Function &kernel;
  /// Stand for the iteration along each axis, and for its place in the block, as 32-bit numbers.
  std::array<llvm::Instruction *, 2> index{};
  std::array<llvm::Instruction *, 2> place{};
  /// The block's first iteration.
  std::array<llvm::Value *, 2> start{};

private:
  bool check();

  llvm::DenseMap<const llvm::Value *, unsigned> dependence;
  llvm::SmallVector<ir::LoopReduction> reductions;
  bool isSuitable = false;
};

} // namespace accord::targets::gpu
