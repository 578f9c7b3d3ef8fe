// Small steps over a function's instructions that LLVM has no name for.

#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace accord::ir {

/// Those of one kind that are `wanted`, for a step that adds or removes instructions as it goes.
template <class Kind>
llvm::SmallVector<Kind *> allOf(llvm::Function &function, const auto &wanted) {
  llvm::SmallVector<Kind *> found;
  for (llvm::Instruction &instruction : instructions(function))
    if (auto *each = llvm::dyn_cast<Kind>(&instruction); each && wanted(each))
      found.push_back(each);
  return found;
}

template <class Kind = llvm::Instruction>
llvm::SmallVector<Kind *> allOf(llvm::Function &function) {
  return allOf<Kind>(function, [](Kind *) { return true; });
}

using Dependents = llvm::SmallSetVector<const llvm::Value *, 32>;

/// The values, and all that is computed from them.
inline Dependents dependentsOf(const auto &values) {
  Dependents found(llvm::from_range, values);
  for (size_t i = 0; i < found.size(); ++i)
    found.insert_range(found[i]->users());
  return found;
}

/// If nothing uses `old`, its replacement may have any type.
inline void replace(llvm::Instruction &old, llvm::Value *replacement) {
  if (!old.use_empty())
    old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

inline void eraseLifetimeMarkers(llvm::Instruction &memory) {
  for (llvm::User *user : make_early_inc_range(memory.users()))
    if (auto *marker = llvm::cast<llvm::Instruction>(user); marker->isLifetimeStartOrEnd())
      marker->eraseFromParent();
}

} // namespace accord::ir
