// Runs a parallel loop in pieces, within which its indices simply count up.
//
// A stencil minds its edges with tests such as `j > 0`, with `min(j + 1, n - 1)` or with
// `(j + 1) % n`, and a flattened loop finds its row as `k / n`. Each of these makes a vector loop
// mask its loads, gather them or divide lane by lane, although hardly any iteration needs that. So
// the loop stops wherever a quotient changes or an edge begins. A piece that lies clear of all
// edges divides once, and runs a copy of the loop with its tests settled. The order of the
// iterations stays as it was.

#pragma once

#include <llvm/IR/Function.h>

namespace accord::targets::cpu {

/// `kernel` has been scheduled.
void runInPieces(llvm::Function &kernel);

} // namespace accord::targets::cpu
