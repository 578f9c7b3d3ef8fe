// Moves what does not change during a region to its prologue, which runs once on the host.
//
// That includes reading objects: a loop over `v[i]` reads the vector's own pointer, which no clause
// names. Read on the host, the pointer becomes a root like any other, a bound like `grid.n` becomes
// a number that can size a launch, and the object itself may never need to reach the device.

#pragma once

#include "passes/analysis/accesses.h"

namespace accord::passes {

/// Hoists reads and the arithmetic on them, and leaves the region simplified. With `assumption`, a
/// write through one root is taken not to change what another points to.
void hoistReads(llvm::Function &region, Assumption &assumption);

/// Hoists arithmetic alone. Simplifying moves some of it back.
void hoistArithmetic(llvm::Function &region);

} // namespace accord::passes
