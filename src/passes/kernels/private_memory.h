// Finds the stack memory that belongs to a kernel, and moves it there.

#pragma once

#include "ir/parallel_loop.h"
#include "ir/reporter.h"
#include "passes/kernels/launch.h"

namespace accord::passes {

struct PrivateMemory {
  llvm::SmallSetVector<llvm::AllocaInst *, 8> perThread;
  /// Arrays that the threads of a team fill together.
  llvm::SmallSetVector<llvm::AllocaInst *, 4> perTeam;
};

/// For a nest of parallel loops.
PrivateMemory findPrivateMemory(const llvm::Loop &outermost,
                                llvm::ArrayRef<ir::ParallelLoop> loops);
/// For code that one thread runs.
PrivateMemory findPrivateMemory(const ir::Blocks &blocks);

/// Small arrays go to the first of `blocks`. The rest become Memory markers, and their sizes are
/// added to `geometry`; returns whether there were any.
bool movePrivateMemory(const PrivateMemory &memory, llvm::ArrayRef<llvm::BasicBlock *> blocks,
                       Geometry &geometry, ir::Reporter &reporter);

} // namespace accord::passes
