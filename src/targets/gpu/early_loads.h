// Starts a thread's loads together, so that it waits for memory once and not once for each.
//
// NVIDIA's assembler knows little about which accesses are apart, so it leaves a load below the
// store before it. Here loads move up past the stores that cannot touch them.
//
// Unrolled, `a[i] *= s` is load, store, load, store, and no analysis can tell that the second load
// need not wait for the first store. That is known only while the loop is still a parallel loop, so
// its accesses are marked then.

#pragma once

namespace llvm {
class Function;
class Loop;
} // namespace llvm

namespace accord::targets::gpu {

void markEarlyLoads(const llvm::Loop &parallel);
void moveEarlyLoads(llvm::Function &kernel);

} // namespace accord::targets::gpu
