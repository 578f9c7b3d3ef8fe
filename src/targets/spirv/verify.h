// Checks a lowered module for what the back end would translate wrongly in silence, and for what a
// GPU would refuse though an OpenCL device on the CPU forgives it.

#pragma once

#include <optional>
#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace accord::targets::spirv {

bool hasRecursion(llvm::Module &module);

/// A phrase for something in the user's code that no lowering could remove.
std::optional<std::string> findUnsupported(const llvm::Module &module);

/// A description of broken IR, or of a cast or an access that OpenCL's address spaces do not allow.
std::optional<std::string> findMistake(const llvm::Module &module);

} // namespace accord::targets::spirv
