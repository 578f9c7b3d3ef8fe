// Turns a light kernel's branches into straight code, so that it can be tiled.
//
// Both sides of each branch are computed, and the one that the program would have taken is chosen.
// A load that it would have skipped reads a spare word.

#pragma once

#include <llvm/IR/Instructions.h>

namespace accord::targets::gpu {

/// For a kernel with no loops. Does nothing if the branches hold much, or what cannot be computed
/// just in case. Afterwards the kernel is not whole until `takeCondition` has seen every store.
void flattenBranches(llvm::Function &kernel);

/// Whether `user` only lets `value` decide if a store is to happen.
bool isStoreCondition(const llvm::User &user, const llvm::Value &value);
/// Whether the store is to happen, or null if it always is. The caller must guard it.
llvm::Value *takeCondition(llvm::StoreInst &store);

} // namespace accord::targets::gpu
