#include "targets/spirv/lowerings.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets::spirv {

void finishFlow(Function &function) {
  EliminateUnreachableBlocks(function);
  for (Instruction *instruction : allOf(function)) {
    // The driver optimises again, and must not find the undefined values that a freeze had tamed.
    instruction->dropPoisonGeneratingAnnotations();
    instruction->dropUnknownNonDebugMetadata();
    for (Use &operand : instruction->operands())
      if (isa<UndefValue>(operand))
        operand = Constant::getNullValue(operand->getType());

    if (isa<FreezeInst>(instruction)) {
      replace(*instruction, instruction->getOperand(0));
    } else if (isa<UnreachableInst>(instruction)) {
      Type *result = function.getReturnType();
      ReplaceInstWithInst(
          instruction,
          ReturnInst::Create(function.getContext(),
                             result->isVoidTy() ? nullptr : Constant::getNullValue(result)));
    }
  }
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    if (block != &function.back())
      block->moveAfter(&function.back());
}

} // namespace accord::targets::spirv
