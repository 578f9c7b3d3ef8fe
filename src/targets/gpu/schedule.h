// Maps a kernel's parallel loops to the threads of a GPU. What comes out is the code of one thread,
// which calls the device library and has no markers left. It is the same for PTX and for SPIR-V.

#pragma once

#include "image/image.h"
#include "ir/reduction.h"

namespace accord::targets::gpu {

void schedule(llvm::Function &kernel, const image::Kernel &description);

/// Starts the threads' partial results at `before`, and combines them into the targets at `after`.
void reduceOverGrid(llvm::ArrayRef<ir::LoopReduction> reductions, llvm::Instruction *before,
                    llvm::Instruction *after, bool hasTeams);

/// Lowers the Print and Stop markers of a function that a kernel calls, or of one without loops.
/// A thread that has asked to stop goes to `stopped`, or returns if that is null.
void lowerServices(llvm::Function &function, llvm::BasicBlock *stopped);

} // namespace accord::targets::gpu
