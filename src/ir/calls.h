// Makes calls, and tells them apart, by the name of what they call.

#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace accord::ir {

/// Declares the function too, with the types of the arguments.
inline llvm::CallInst *callNamed(llvm::IRBuilderBase &builder, llvm::StringRef name,
                                 llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments = {}) {
  const auto types = llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType));
  return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                name, llvm::FunctionType::get(result, types, /*isVarArg=*/false)),
                            arguments);
}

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
