// Copies some functions, and what they need, into a module of their own.

#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Module.h>

namespace accord::ir {

/// Whatever is reached from `roots` keeps its name, and its definition too if `isCopied` says so.
/// Unlike CloneModule, it takes time in proportion to what it copies.
std::unique_ptr<llvm::Module> extract(llvm::ArrayRef<llvm::GlobalValue *> roots,
                                      llvm::function_ref<bool(llvm::GlobalValue &)> isCopied);

} // namespace accord::ir
