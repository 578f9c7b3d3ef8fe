// Tells LLVM's vectoriser what a parallel loop promises, and what it may call.

#pragma once

#include "ir/parallel_loop.h"

namespace accord::targets::cpu {

/// Its iterations do not meet in shared memory, and its reductions may be summed in any order.
void allowVectorLanes(const ir::ParallelLoop &loop);

// For a kernel that is compiled for AVX2: the C library has maths functions that take whole
// vectors.

bool hasVectorMaths(const llvm::CallInst &call);
llvm::Function &declareVectorMaths(llvm::CallInst &call);
void offerVectorMaths(llvm::Function &kernel);

} // namespace accord::targets::cpu
