// Passes what a tile's inner loop reads through the memory that its block shares.
//
// In a loop like a matrix product's, one array is read by row and another by column, so every value
// is wanted by a whole row or column of the block's threads. In a loop over all pairs, every value
// is wanted by all of them. The loop is cut into chunks. For each, the threads fetch its values
// together, once, while they are still computing the chunk before.

#pragma once

#include "targets/gpu/tile.h"

namespace accord::targets::gpu {

struct SharedLoopSize {
  /// What one iteration of the grid carries through the loop, and what it reads in each step.
  uint64_t carriedBytes = 0;
  uint64_t readBytes = 0;
};

/// Nothing unless the kernel has such a loop.
std::optional<SharedLoopSize> findSharedLoop(TiledKernel &kernel);

/// Comes between TiledKernel::placeBlock and TiledKernel::interleave.
void stageSharedLoop(TiledKernel &kernel, const Tile &tile, unsigned chunk);

} // namespace accord::targets::gpu
