// Builds the module that a GPU target starts from, and takes it through the steps that all share.

#pragma once

#include "ir/kernel.h"
#include "ir/options.h"
#include "ir/reporter.h"

#include <llvm/ADT/StringSet.h>

namespace accord::targets::gpu {

std::string libraryPath(const ir::Options &options);

/// The functions that the device library defines.
llvm::StringSet<> libraryFunctions(llvm::LLVMContext &context, const ir::Options &options,
                                   ir::Reporter &reporter);

/// The kernels, scheduled, with the device library inlined and nothing of x86 left but the triple.
/// Each is still `void name(header, arguments)`. They call the primitives of library/primitives.h
/// (but not accord_services), LLVM's intrinsics, and the functions of ir/maths.h. Null on an error.
///
/// Variants are added to the end of `kernels`, with no function in the host's module.
std::unique_ptr<llvm::Module> buildDeviceModule(std::vector<ir::Kernel> &kernels,
                                                const ir::Options &options, ir::Reporter &reporter);

/// Links what `module` needs of a bitcode file, as internal functions. Returns whether it could.
bool linkLibrary(llvm::Module &module, const std::string &path, ir::Reporter &reporter);

/// Puts an entry point in the kernel's place, under its name. It takes the header and the arguments
/// as one parameter, by value, and then any of `more`.
llvm::Function *createEntryPoint(llvm::Module &module, const image::Kernel &kernel,
                                 llvm::CallingConv::ID convention,
                                 llvm::ArrayRef<llvm::Type *> more = {});

using ir::blockAddressSpace;

} // namespace accord::targets::gpu
