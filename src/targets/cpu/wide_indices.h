// Works out array indices in 64 bits, as C's promise that an `int` does not overflow allows.
//
// LLVM does this for simple counters, but loses the promise when it merges a counter with the
// chunk's. A vector loop over `a[i * n + j]` then tests for overflow before each row, and extends
// every index again in each turn.

#pragma once

#include <llvm/IR/Function.h>

namespace accord::targets::cpu {

void widenIndices(llvm::Function &kernel);

} // namespace accord::targets::cpu
