// Connects maths calls to a GPU's own library.

#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace accord::targets::gpu {

/// Rewrites the intrinsics and instructions that no GPU has as calls that the device library or
/// ir/maths.h knows.
void lowerMathsToLibrary(llvm::Module &module);

/// Redirects each function of ir/maths.h to the symbol that `symbolOf` gives for its `double` name
/// and its declaration. An empty symbol asks for LLVM's intrinsic, which is one instruction.
void bindMaths(llvm::Module &module,
               llvm::function_ref<std::string(llvm::StringRef, const llvm::Function &)> symbolOf);

/// The symbol of an OpenCL C built-in, such as `_Z3powdd`.
std::string openclSymbolOf(llvm::StringRef name, const llvm::Function &declaration);

} // namespace accord::targets::gpu
