// A GPU hides the delay of memory by running other threads. When a launch has few threads and each
// has a long loop, there are no others, and every step waits in turn. So such a loop asks for what
// it will read a few steps later. It asks only for what it is sure to read.

#pragma once

#include "image/image.h"

#include <llvm/IR/Function.h>

namespace accord::targets::ptx {

/// For an optimised entry point.
void prefetchInThinLaunches(llvm::Function &entry, const image::Kernel &kernel);

} // namespace accord::targets::ptx
