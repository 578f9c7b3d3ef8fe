#include "targets/spirv/lowerings.h"

using namespace llvm;

namespace accord::targets::spirv {
namespace {

bool isBoolean(const Value *value) { return value->getType()->isIntegerTy(1); }

Value *widen(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  Type *byte = builder.getInt8Ty();
  Type *type = instruction.getType();
  if (auto *load = dyn_cast<LoadInst>(&instruction); load && isBoolean(load))
    return builder.CreateTrunc(
        builder.CreateLoad(byte, load->getPointerOperand(), load->isVolatile()), type);
  if (isa<FPToSIInst, FPToUIInst>(instruction) && isBoolean(&instruction))
    return builder.CreateTrunc(builder.CreateFPToSI(instruction.getOperand(0), byte), type);
  if (instruction.getNumOperands() == 0 || !isBoolean(instruction.getOperand(0)))
    return nullptr;

  const auto operand = [&](unsigned index, bool isSigned) {
    return builder.CreateIntCast(instruction.getOperand(index), byte, isSigned);
  };
  if (isa<StoreInst>(instruction))
    return builder.CreateStore(operand(0, false), instruction.getOperand(1),
                               instruction.isVolatile());
  if (isa<SIToFPInst>(instruction))
    return builder.CreateSIToFP(operand(0, true), type);
  if (auto *comparison = dyn_cast<ICmpInst>(&instruction)) {
    Value *left = operand(0, comparison->isSigned());
    return builder.CreateICmp(comparison->getPredicate(), left, operand(1, comparison->isSigned()));
  }
  auto *operation = dyn_cast<BinaryOperator>(&instruction);
  if (!operation || operation->isBitwiseLogicOp())
    return nullptr;
  Value *left = operand(0, false);
  return builder.CreateTrunc(builder.CreateBinOp(operation->getOpcode(), left, operand(1, false)),
                             type);
}

} // namespace

void widenBooleans(Function &function) {
  for (Instruction *instruction : allOf(function))
    if (Value *replacement = widen(*instruction))
      replace(*instruction, replacement);
}

} // namespace accord::targets::spirv
