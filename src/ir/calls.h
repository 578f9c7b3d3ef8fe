// Tells calls apart by what they call.

#pragma once

#include <llvm/IR/Instructions.h>

namespace accord::ir {

inline bool isCallTo(const llvm::Value &value, llvm::StringRef name) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call && call->getCalledOperand()->getName() == name;
}

/// The function that a call names, even through an alias or with another type; otherwise null.
inline llvm::Function *namedCallee(const llvm::Value &value) {
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&value);
  return call ? llvm::dyn_cast<llvm::Function>(
                    call->getCalledOperand()->stripPointerCastsAndAliases())
              : nullptr;
}

} // namespace accord::ir
