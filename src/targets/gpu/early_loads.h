// Starts the loads of an unrolled parallel loop together.
//
// Unrolled, `a[i] *= s` is load, store, load, store, and no later pass can tell that the second
// load need not wait for the first store. That is known only while the loop is still a parallel
// loop, so its accesses are marked then, and reordered after LLVM has unrolled it.

#pragma once

namespace llvm {
class Function;
class Loop;
} // namespace llvm

namespace accord::targets::gpu {

void markEarlyLoads(const llvm::Loop &parallel);
void moveEarlyLoads(llvm::Function &kernel);

} // namespace accord::targets::gpu
