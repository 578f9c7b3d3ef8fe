// A region may set the pointers in an object, as `std::swap(u, v)` does those of two vectors. Out
// of memory they are values that start as roots, so the device never meets a host address, and the
// host never gets a device's.

#pragma once

#include "passes/analysis/accesses.h"

namespace accord::passes {

/// Reads such fields when the region starts, and writes them when it ends. Returns whether there
/// were any. `writeHostAddresses` must follow.
bool promotePointerFields(llvm::Function &region, Assumption &assumption);

} // namespace accord::passes
