// The frame of a step that holds the values of some types in others.

#pragma once

#include "targets/spirv/lowerings.h"

namespace accord::targets::spirv {

class Retyper {
public:
  explicit Retyper(llvm::Function &function) : builder(function.getContext()), function(function) {}
  Retyper(const Retyper &) = delete;
  Retyper &operator=(const Retyper &) = delete;
  virtual ~Retyper() = default;

  /// An instruction that `rewrite` does not know keeps its types, for the verifier to find.
  void run();

protected:
  /// What stands for `value` now: itself, if its type stays.
  llvm::Value *held(llvm::Value *value);

  llvm::IRBuilder<> builder;

private:
  /// The type that holds values of `type`: itself, if it stays.
  virtual llvm::Type *holderOf(llvm::Type *type) = 0;
  /// Casts a value to its holder, or back.
  virtual llvm::Value *convert(llvm::Value *value, llvm::Type *type) = 0;
  /// Does the work of an instruction with held values, and gives a held result; or null.
  virtual llvm::Value *rewrite(llvm::Instruction &instruction) = 0;

  bool changes(llvm::Value *value) { return holderOf(value->getType()) != value->getType(); }
  llvm::Value *rewriteAny(llvm::Instruction &instruction);

  llvm::Function &function;
  llvm::DenseMap<llvm::Value *, llvm::Value *> holders;
};

} // namespace accord::targets::spirv
