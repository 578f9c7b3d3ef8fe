// Gives each loop of device code its private variables, and the markers of ir::ParallelLoop.

#pragma once

#include "ir/reporter.h"

namespace llvm {
class Function;
}

namespace accord::passes {

/// A function that is not a region keeps its loops as they are, for the host, and gets a device
/// version.
void markLoops(llvm::Function &function, const ir::Directives &directives, ir::Reporter &reporter);

} // namespace accord::passes
