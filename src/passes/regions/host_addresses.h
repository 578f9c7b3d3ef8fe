// A region works with a device's addresses, but a pointer that it sets for the host must end up
// with the host's. The region finds that address by repeating its choices and its arithmetic on the
// host addresses of its roots.

#pragma once

#include <llvm/IR/IRBuilder.h>

namespace accord::passes {

/// Stands for the host's address of `pointer`, as a number.
llvm::Value *createHostAddress(llvm::IRBuilderBase &builder, llvm::Value *pointer);

/// Works those out, and returns whether there were any. A pointer that was read from memory is
/// taken as it is, so this comes after such reads have become roots.
bool writeHostAddresses(llvm::Function &region);

} // namespace accord::passes
