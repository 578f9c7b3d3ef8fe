// Whether a store leaves no gap in the memory that it walks through, as `c[i * n + j] = ...` does
// if `j` counts up to `n`. What was there before then need not go to the device.

#pragma once

#include "passes/analysis/accesses.h"
#include "passes/analysis/extremes.h"

namespace accord::passes {

/// How many bytes in a row the store is sure to write whenever the region runs: a value in the
/// prologue, which may turn out to be zero. Null if nothing is sure.
llvm::Value *bytesFilledBy(const Access &store, Affine &affine, PrologueWriter &writer);

} // namespace accord::passes
