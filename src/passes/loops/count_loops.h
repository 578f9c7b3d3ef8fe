// Works out how many iterations each marked loop has, before it starts, and puts the loop in the
// form that ir::ParallelLoop promises. A loop that cannot be counted runs in order.
//
// This reads the IR and not the source, so pointers, iterators, a range `for`, two variables and
// `i < n && i < m` need nothing of their own.

#pragma once

#include "ir/reporter.h"
#include "passes/analysis/accesses.h"

namespace accord::passes {

void countLoops(llvm::Function &region, Assumption &assumption, ir::Reporter &reporter);

} // namespace accord::passes
