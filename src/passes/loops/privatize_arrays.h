// An array that is private to a region has one copy for each gang. Accord runs the code between
// loops once, so the region keeps one copy, and a loop that uses the array as scratch space gets
// another for each iteration.

#pragma once

namespace llvm {
class Function;
}

namespace accord::passes {

void privatizeArrays(llvm::Function &region);

/// Repeats the address arithmetic on stack memory in each block that uses the result, so that code
/// can move to a kernel together with its memory.
void sinkPrivateAddresses(llvm::Function &region);

} // namespace accord::passes
