#include "targets/spirv/lowerings.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/NoFolder.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

/// Computes each constant expression once, as the function starts.
void unfoldExpressions(Function &function) {
  DenseMap<Value *, Instruction *> unfolded;
  const BasicBlock::iterator start = function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  const auto unfoldOperands = [&](auto &self, Instruction &user) -> void {
    for (Use &operand : user.operands()) {
      auto *expression = dyn_cast<ConstantExpr>(operand);
      if (!expression)
        continue;
      if (!unfolded.contains(expression)) {
        Instruction *instruction = expression->getAsInstruction();
        self(self, *instruction);
        instruction->insertBefore(start);
        unfolded[expression] = instruction;
      }
      operand = unfolded[expression];
    }
  };
  for (Instruction *instruction : allOf(function))
    unfoldOperands(unfoldOperands, *instruction);
}

void flattenVariable(AllocaInst &variable) {
  const std::optional<TypeSize> bytes = variable.getAllocationSize(variable.getDataLayout());
  if (!bytes)
    return;
  const uint64_t wordBytes = std::min<uint64_t>(variable.getAlign().value(), 8);
  Type *word = Type::getIntNTy(variable.getContext(), 8 * wordBytes);
  variable.setAllocatedType(
      ArrayType::get(word, std::max<uint64_t>(divideCeil(*bytes, wordBytes), 1)));
  variable.setOperand(0, ConstantInt::get(variable.getArraySize()->getType(), 1));
  variable.moveBefore(variable.getFunction()->getEntryBlock().begin());
}

} // namespace

void flattenMemory(Function &function) {
  unfoldExpressions(function);
  for (Instruction *instruction : allOf(function)) {
    IRBuilder<> builder(instruction);
    IRBuilder<NoFolder> verbatim(instruction);
    Type *word = builder.getInt64Ty();
    if (auto *variable = dyn_cast<AllocaInst>(instruction)) {
      flattenVariable(*variable);
    } else if (auto *step = dyn_cast<GetElementPtrInst>(instruction)) {
      Value *offset = emitGEPOffset(&builder, function.getDataLayout(), step);
      replace(*step,
              verbatim.CreatePtrAdd(step->getPointerOperand(), offset, "", step->getNoWrapFlags()));
    } else if (isa<LoadInst>(instruction) && instruction->getType()->isPointerTy()) {
      Instruction *bits = builder.Insert(instruction->clone());
      bits->mutateType(word);
      bits->dropUnknownNonDebugMetadata();
      replace(*instruction, builder.CreateIntToPtr(bits, instruction->getType()));
    } else if (isa<StoreInst>(instruction) && getLoadStoreType(instruction)->isPointerTy()) {
      instruction->setOperand(0, builder.CreatePtrToInt(instruction->getOperand(0), word));
    }
  }
}

} // namespace accord::targets::spirv
