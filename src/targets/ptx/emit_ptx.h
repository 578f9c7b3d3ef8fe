// The target for NVIDIA GPUs: PTX, which the driver compiles, and machine code where it is asked
// for.

#pragma once

#include "ir/kernel.h"
#include "ir/options.h"
#include "ir/reporter.h"

namespace accord::targets::ptx {

/// Adds code to each kernel's description. `module` is from gpu::buildDeviceModule, and is used up.
void emit(llvm::Module &module, llvm::MutableArrayRef<ir::Kernel> kernels,
          const ir::Options &options, ir::Reporter &reporter);

} // namespace accord::targets::ptx
