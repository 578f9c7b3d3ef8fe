// A reduction in IR. The loop accumulates into `partial`, private memory that nothing else sets.
// The marker means: `partial` starts as the operator's identity, and is folded into `target` after
// the loop. Whoever schedules the loop writes that code.

#pragma once

#include "ir/directive.h"

#include <llvm/IR/IRBuilder.h>

namespace accord::ir {

class LoopReduction {
public:
  /// `bytes` covers all elements.
  static LoopReduction create(llvm::IRBuilderBase &builder, llvm::Value *loopMarker,
                              llvm::Value *target, llvm::Value *partial, llvm::Value *bytes,
                              const Reduction &description);
  explicit LoopReduction(llvm::CallInst *marker) : call(marker) {}

  [[nodiscard]] llvm::CallInst *marker() const { return call; }
  [[nodiscard]] llvm::Value *target() const { return call->getArgOperand(1); }
  void setTarget(llvm::Value *target) const { call->setArgOperand(1, target); }
  /// For a lone number: the target's old value is rubbish, and the loop's total replaces it.
  [[nodiscard]] bool replacesTarget() const;
  void setReplacesTarget() const;
  /// For a lone number: a second place that gets the target's final value; null if there is none.
  [[nodiscard]] llvm::Value *mirror() const;
  void setMirror(llvm::Value *mirror);
  [[nodiscard]] llvm::Value *partial() const { return call->getArgOperand(2); }
  [[nodiscard]] llvm::Value *bytes() const { return call->getArgOperand(3); }
  [[nodiscard]] ReductionOperator op() const;
  [[nodiscard]] uint64_t elementBytes() const;
  [[nodiscard]] llvm::SmallVector<Field> fields() const;
  /// The type of the variable, if it is one number.
  [[nodiscard]] llvm::Type *scalarType() const;

  [[nodiscard]] llvm::Type *typeOf(const Field &field) const;
  [[nodiscard]] llvm::Constant *identityOf(const Field &field) const;
  llvm::Value *combine(llvm::IRBuilderBase &builder, const Field &field, llvm::Value *left,
                       llvm::Value *right) const;

  // These may add loops, and leave `before` in a new block.
  void emitIdentity(llvm::Value *destination, llvm::Instruction *before) const;
  void emitFold(llvm::Value *destination, llvm::Value *source, llvm::Instruction *before) const;

  /// Makes the loop accumulate straight into the target, as the user wrote it.
  void dissolve() const;

private:
  llvm::CallInst *call;
};

/// Where each reduction's share starts in a record of partial results, and last the record's size.
llvm::SmallVector<llvm::Value *> layOutPartials(llvm::IRBuilderBase &builder,
                                                llvm::ArrayRef<LoopReduction> reductions);

/// `bytes`, rounded up so that whatever follows is aligned.
llvm::Value *padded(llvm::IRBuilderBase &builder, llvm::Value *bytes);

/// Adds a loop that runs `count` times, perhaps none. Returns its index, and leaves `builder` in
/// it.
llvm::Value *emitLoop(llvm::IRBuilderBase &builder, llvm::Value *count);

} // namespace accord::ir
