// Makes a kernel run the chunk of its iterations that its abi::Header names.

#pragma once

#include "ir/parallel_loop.h"

namespace accord::targets::cpu {

void schedule(llvm::Function &kernel);

/// Comes first. Each loop that was innermost as written becomes so again, and streams through rows.
void restoreLoopOrder(llvm::Function &kernel);

/// For a kernel that reduces, and is not scheduled yet: a function that does what it does before
/// its loop, and then folds each chunk's part into the targets.
llvm::Function *createFinish(llvm::Function &kernel);

// The parts of `schedule`.

struct Chunk {
  llvm::Value *first;
  llvm::Value *end;
};
Chunk chunkAlong(llvm::IRBuilderBase &builder, ir::Role axis);

/// The marker of the loop that holds the kernel's reductions; null if it has no loop.
llvm::CallInst *outermostMarker(llvm::Function &kernel);
/// Starts the loop's reductions afresh, and leaves their results in the chunk's record at `after`.
void keepPartials(const ir::ParallelLoop &loop, llvm::Instruction *after);

} // namespace accord::targets::cpu
