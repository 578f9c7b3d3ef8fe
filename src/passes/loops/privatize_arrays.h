// An array that is private to a region has one copy for each gang. Accord runs the code between
// loops once, so the region keeps one copy, and a loop that uses the array as scratch space gets
// another for each iteration. A loop that may be doing either runs in order.

#pragma once

#include "ir/reporter.h"

namespace llvm {
class Function;
}

namespace accord::passes {

void privatizeArrays(llvm::Function &region, ir::Reporter &reporter);

/// Repeats the address arithmetic on stack memory in each block that uses the result, so that code
/// can move to a kernel together with its memory.
void sinkPrivateAddresses(llvm::Function &region);

} // namespace accord::passes
