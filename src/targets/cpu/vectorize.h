// Tells LLVM's vectoriser what a parallel loop promises.

#pragma once

#include "ir/parallel_loop.h"

namespace accord::targets::cpu {

/// Its iterations do not meet in shared memory, and its reductions may be summed in any order.
void allowVectorLanes(const ir::ParallelLoop &loop);

} // namespace accord::targets::cpu
