// Moves an update from one parallel loop into the next, if that saves a pass over an array.
//
// Two loops cannot be fused when the second needs the first one's reduction. But in
// `x[i] += a * p[i]; sum += r[i] * r[i];` followed by `p[i] = r[i] + f(sum) * p[i]`, nothing waits
// for `x`, and the second loop has `p[i]` at hand anyway.

#pragma once

#include "ir/reporter.h"
#include "passes/analysis/accesses.h"

namespace accord::passes {

/// The loops must be fused, and not yet mapped. Returns whether anything moved.
bool deferUpdates(llvm::Function &region, Assumption &assumption, ir::Reporter &reporter);

} // namespace accord::passes
