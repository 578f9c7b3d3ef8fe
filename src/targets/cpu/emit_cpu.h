// The target for the host's own cores. A kernel becomes a function that runs a box of iterations,
// which the runtime calls from each thread. It stays in the host's module, where Clang's own
// pipeline vectorises it, once for each kind of processor.

#pragma once

#include "ir/kernel.h"
#include "ir/options.h"

namespace accord::targets::cpu {

/// Changes the kernels' functions in place, so it comes after the other targets. Returns an array
/// of abi::CpuKernel.
llvm::Constant *emit(llvm::Module &module, llvm::MutableArrayRef<ir::Kernel> kernels,
                     const ir::Options &options);

} // namespace accord::targets::cpu
