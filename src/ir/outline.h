// Moves blocks to a function of their own.

#pragma once

#include <llvm/IR/Instructions.h>

namespace accord::ir {

struct Outlined {
  /// It stands where the blocks stood. The callee's first block is the first of them.
  llvm::CallInst *call;
  /// The arguments after these are the addresses of values that the blocks leave behind.
  size_t inputCount;
};

/// Only the first block may be entered from outside. `suffix` ends the new function's name.
Outlined outline(llvm::ArrayRef<llvm::BasicBlock *> blocks, llvm::StringRef suffix = "");

} // namespace accord::ir
