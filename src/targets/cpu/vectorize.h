// Tells LLVM's vectoriser what a parallel loop promises, and what it may call.

#pragma once

#include "ir/parallel_loop.h"

namespace accord::targets::cpu {

/// Its iterations do not meet in shared memory, and its reductions may be summed in any order.
void allowVectorLanes(const ir::ParallelLoop &loop);

/// The bytes in a register of AVX2, and of AVX-512.
enum class VectorWidth : uint8_t { Narrow = 32, Wide = 64 };

// For a kernel that is compiled for either: the C library has maths functions that take whole
// vectors.

bool hasVectorMaths(const llvm::CallInst &call);
llvm::Function &declareVectorMaths(llvm::CallInst &call, VectorWidth width);
void offerVectorMaths(llvm::Function &kernel, VectorWidth width);

} // namespace accord::targets::cpu
