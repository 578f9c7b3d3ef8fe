// Cuts a region into kernels, and leaves on the host only the code that decides what to launch.
//
// Each outermost parallel loop becomes a kernel. So does each stretch of other code that touches
// the device's memory, to be run by one thread. Ending a kernel is the one way to make all gangs
// meet, so each loop sees what the loops before it wrote.

#pragma once

#include "ir/reporter.h"
#include "passes/kernels/launch.h"

namespace accord::passes {

/// The region's roots must be bound and its loops mapped. Afterwards it is plain host code.
void extractKernels(llvm::Function &region, KernelTable &table, ir::Reporter &reporter);

} // namespace accord::passes
