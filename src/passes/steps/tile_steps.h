// Makes a kernel that runs a time step many times over, for a GPU that would otherwise spend its
// time starting each loop and moving the same arrays through memory again.
//
// A block copies a tile of the arrays into its shared memory, runs the steps there, and copies back
// the middle. It never hears from its neighbours, so with each loop the part of the tile that is up
// to date shrinks by as far as that loop reads. Tiles overlap by what all the steps use up. Nothing
// is computed outside that part, so every value is one that the plain loops compute too.
//
// The region offers each step to the runtime, and runs its loops unless that takes it: see
// abi::Step. The tile's own bookkeeping is in targets/gpu/library/steps.cpp.

#pragma once

#include "ir/reporter.h"
#include "passes/kernels/launch.h"

namespace accord::passes {

/// The function attribute of a region whose time steps are worth a kernel of their own.
inline constexpr const char *tilesStepsAttribute = "accord-tiles-steps";

/// The region's roots must be bound and its loops mapped. Each launch's call is in the region.
llvm::SmallVector<PendingLaunch, 1> tileTimeSteps(llvm::Function &region, ir::Reporter &reporter);

} // namespace accord::passes
