// The target for OpenCL devices. LLVM's SPIR-V back end ends the process when it fails, and keeps
// static state that spoils the next module. So each kernel is translated in a process of its own,
// while the other targets run in this one.

#pragma once

#include "ir/kernel.h"
#include "ir/options.h"
#include "ir/reporter.h"

namespace accord::targets::spirv {

/// Adds code to each kernel's description, or the reason why it can have none. `device` is from
/// gpu::buildDeviceModule; `meanwhile` runs as the kernels are translated, and may use it up.
void emit(const llvm::Module &device, llvm::MutableArrayRef<ir::Kernel> kernels,
          const ir::Options &options, ir::Reporter &reporter, llvm::function_ref<void()> meanwhile);

} // namespace accord::targets::spirv
