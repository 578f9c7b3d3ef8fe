// Takes scalars out of memory, where the analyses of loops can follow them.

#pragma once

namespace llvm {
class Function;
}

namespace accord::passes {

/// A scalar of the host that the region assigns, as `kernels` does a loop counter, is read when the
/// region starts and written back when it ends; a pointer is the device's in between. A private
/// scalar that receives a reduction stays in memory only for the length of the loop. A
/// `firstprivate` object that is never changed is not copied.
void promoteScalars(llvm::Function &region);

} // namespace accord::passes
