// Turns a reduction of an array of whole numbers into atomic additions, when the data chooses the
// element: a histogram. A copy of the array for every thread would be slow to reach and slower to
// combine, while targets keep atomic counters close to a whole group of threads.

#pragma once

#include "passes/analysis/accesses.h"

namespace accord::passes {

/// The loops must be mapped.
void tallyReductions(llvm::Function &region, Assumption &assumption);

} // namespace accord::passes
