// Makes the variants of a kernel that are faster when there are many iterations. The runtime
// chooses among them at each launch.

#pragma once

#include "image/image.h"

namespace llvm {
class Function;
}

namespace accord::targets::gpu {

/// Adds scheduled copies of `kernel`, which is not scheduled yet, to its module. Returns their
/// descriptions, from the one for the fewest iterations to the one for the most.
std::vector<image::Kernel> createVariants(llvm::Function &kernel, const image::Kernel &description);

} // namespace accord::targets::gpu
