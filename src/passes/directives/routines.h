// Keeps the host's and the device's view of each function apart.

#pragma once

#include "ir/directive.h"

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class Module;
}

namespace accord::passes {

/// Notes each `routine` directive, and its `bind` clause, on the function.
void markRoutines(llvm::Module &module, llvm::ArrayRef<ir::Routine> routines);

/// Removes the copies that were made for device code and that no kernel calls.
void eraseDeviceVersions(llvm::Module &module);

/// Gives the user the unoptimised host code that they asked for, in a file that Clang optimises for
/// the sake of its kernels.
void keepHostUnoptimized(llvm::Module &module);

} // namespace accord::passes
