// Finds what a region does that no GPU can, and tells the user at their own line.

#pragma once

#include "ir/reporter.h"
#include "passes/regions/device_library.h"

#include <llvm/ADT/SmallVector.h>

namespace accord::passes {

/// The `routine` functions that the region calls and that another file defines.
llvm::SmallVector<llvm::Function *> routinesDefinedElsewhere(llvm::Function &region,
                                                             const DeviceLibrary &library);

/// The region must have had its calls inlined. Returns whether it can be compiled.
bool checkDeviceCode(llvm::Function &region, const DeviceLibrary &library, ir::Reporter &reporter);

} // namespace accord::passes
