#include "ir/straight_code.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace accord::ir {

SmallVector<BasicBlock *> straightBlocksFrom(BasicBlock *first) {
  SmallVector<BasicBlock *> blocks = {first};
  for (BasicBlock *next = first->getSingleSuccessor();
       next && next != first && next->getSinglePredecessor(); next = next->getSingleSuccessor())
    blocks.push_back(next);
  return blocks;
}

bool isArithmetic(const Instruction &instruction) {
  return !instruction.mayReadOrWriteMemory() && !instruction.mayHaveSideEffects() &&
         !isa<PHINode, AllocaInst>(instruction);
}

bool hoistValue(Value *value, Instruction *place, function_ref<bool(const Instruction &)> atHand) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || atHand(*instruction))
    return true;
  if (!isArithmetic(*instruction) || !isSafeToSpeculativelyExecute(instruction) ||
      !all_of(instruction->operand_values(),
              [&](Value *each) { return hoistValue(each, place, atHand); }))
    return false;
  instruction->moveBefore(place->getIterator());
  return true;
}

} // namespace accord::ir
