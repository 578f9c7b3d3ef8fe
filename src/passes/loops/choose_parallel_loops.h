// Settles which counted loops are parallel. Afterwards every loop that still has a marker is: the
// user vouched for it, or its iterations were shown not to meet.

#pragma once

#include "ir/reporter.h"
#include "passes/analysis/accesses.h"

namespace accord::passes {

void chooseParallelLoops(llvm::Function &region, Assumption &assumption, ir::Reporter &reporter);

} // namespace accord::passes
