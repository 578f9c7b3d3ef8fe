// Tells LLVM which accesses cannot meet, and which are aligned, in a form that survives their move
// into kernels.

#pragma once

#include "passes/analysis/accesses.h"

namespace accord::passes {

/// Relies on `assumption` only if some kernel reads after it writes, or goes on after adding to a
/// counter: otherwise nothing is gained by having two versions of the region.
void annotateAliases(llvm::Function &region, Assumption &assumption);

} // namespace accord::passes
