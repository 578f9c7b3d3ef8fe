#include "targets/spirv/retype.h"

#include "ir/optimize.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>

using namespace llvm;

namespace accord::targets::spirv {

Value *Retyper::held(Value *value) {
  if (Value *holder = holders.lookup(value))
    return holder;
  if (!changes(value))
    return value;
  Value *converted = convert(value, holderOf(value->getType()));
  auto *constant = dyn_cast<Constant>(converted);
  return constant ? ConstantFoldConstant(constant, function.getDataLayout()) : converted;
}

Value *Retyper::rewriteAny(Instruction &instruction) {
  if (isa<PHINode>(instruction))
    return builder.CreatePHI(holderOf(instruction.getType()), instruction.getNumOperands());
  if (isa<FreezeInst>(instruction))
    return held(instruction.getOperand(0));
  if (auto *choice = dyn_cast<SelectInst>(&instruction))
    return builder.CreateSelect(choice->getCondition(), held(choice->getTrueValue()),
                                held(choice->getFalseValue()));
  return rewrite(instruction);
}

void Retyper::run() {
  SmallVector<Instruction *> affected;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block)
      if (changes(&instruction) ||
          any_of(instruction.operand_values(), [&](Value *operand) { return changes(operand); }))
        affected.push_back(&instruction);
  if (affected.empty())
    return;

  for (Instruction *instruction : affected) {
    builder.SetInsertPoint(instruction);
    Value *result = rewriteAny(*instruction);
    if (result && changes(instruction))
      holders[instruction] = result;
    else if (result)
      replace(*instruction, result);
  }
  for (PHINode *phi : allOf<PHINode>(function))
    if (auto *holder = cast_or_null<PHINode>(holders.lookup(phi)))
      for (auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
        builder.SetInsertPoint(block->getTerminator());
        holder->addIncoming(held(value), block);
      }
  for (Instruction *instruction : allOf(function))
    if (Value *holder = holders.lookup(instruction)) {
      builder.SetInsertPoint(*instruction->getInsertionPointAfterDef());
      replace(*instruction, convert(holder, instruction->getType()));
    }
  ir::removeDeadCode(function);
}

} // namespace accord::targets::spirv
