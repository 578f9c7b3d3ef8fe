// Moves a parallel loop outside the sequential loop around it, when each of its iterations keeps to
// the same places at every step:
//
//   for (k...)                               for (j...)       // parallel
//     for (j...)       // parallel     =>      for (k...)
//       c[j] += a[k] * b[k][j];                  c[j] += a[k] * b[k][j];
//
// Threads then need not meet after each step, and what they update can stay in their registers.
// A CPU does better to stream through whole rows, so that target moves the loop back.

#pragma once

#include "ir/reporter.h"
#include "passes/analysis/accesses.h"

namespace accord::passes {

/// The loops must be chosen, and not yet mapped.
void interchangeLoops(llvm::Function &region, Assumption &assumption, ir::Reporter &reporter);

} // namespace accord::passes
