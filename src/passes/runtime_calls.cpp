#include "passes/runtime_calls.h"

#include "ir/calls.h"

#include "image/abi.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::passes {
namespace {

constexpr StringLiteral runtimeAttribute = "accord-runtime";
constexpr StringLiteral recordKind = "accord.record";

} // namespace

CallInst *callRuntime(IRBuilderBase &builder, StringRef name, Type *result,
                      ArrayRef<Value *> arguments) {
  CallInst *call = ir::callNamed(builder, name, result, arguments);
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::get(call->getContext(), runtimeAttribute));
  return call;
}

bool isRuntimeCall(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->hasFnAttr(runtimeAttribute);
}

void stopOnHost(IRBuilderBase &builder, const explain::Message &message) {
  Module &module = *builder.GetInsertBlock()->getModule();
  Type *number = builder.getInt32Ty();
  builder.CreateCall(
      module.getOrInsertFunction("dprintf",
                                 FunctionType::get(number, {number, builder.getPtrTy()}, true)),
      {builder.getInt32(2), builder.CreateGlobalString("%s"),
       builder.CreateGlobalString(explain::render(module.getSourceFileName(), message))});
  callRuntime(builder, "accord_stop", builder.getVoidTy(), builder.getInt32(1));
}

Value *readThroughRuntime(IRBuilderBase &builder, Value *region, Value *host, Type *type,
                          bool speculative) {
  const uint64_t bytes = builder.GetInsertBlock()->getDataLayout().getTypeStoreSize(type);
  const uint64_t flags =
      (type->isPointerTy() ? abi::ReadPointer : 0) | (speculative ? abi::ReadSpeculative : 0);
  CallInst *bits = callRuntime(builder, "accord_read", builder.getInt64Ty(),
                               {region, host, builder.getInt64(bytes), builder.getInt64(flags)});
  return fromBits(builder, bits, type);
}

Value *sourceOfRuntimeRead(Value *pointer) {
  auto *number = dyn_cast<IntToPtrInst>(pointer);
  auto *call = number ? dyn_cast<CallInst>(number->getOperand(0)) : nullptr;
  return call && call->getCalledOperand()->getName() == "accord_read" ? call->getArgOperand(1)
                                                                      : nullptr;
}

bool fitsInWord(const Type *type) {
  return type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

Value *toBits(IRBuilderBase &builder, Value *value) {
  Type *type = value->getType();
  if (type->isPointerTy())
    return builder.CreatePtrToInt(value, builder.getInt64Ty());
  return builder.CreateZExt(
      builder.CreateBitCast(value, builder.getIntNTy(type->getPrimitiveSizeInBits())),
      builder.getInt64Ty());
}

Value *fromBits(IRBuilderBase &builder, Value *bits, Type *type) {
  if (type->isPointerTy())
    return builder.CreateIntToPtr(bits, type);
  return builder.CreateBitCast(
      builder.CreateTrunc(bits, builder.getIntNTy(type->getPrimitiveSizeInBits())), type);
}

AllocaInst *createStackSlot(IRBuilderBase &builder, Type *type, const Twine &name) {
  BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return new AllocaInst(type, /*AddrSpace=*/0, nullptr, Align(16), name, entry.begin());
}

bool isRecord(const Value &memory) {
  return isa<AllocaInst>(memory) && cast<AllocaInst>(memory).hasMetadata(recordKind);
}

Records::Records(IRBuilderBase &builder, size_t recordBytes, size_t count)
    : builder(builder), recordBytes(recordBytes),
      memory(ConstantPointerNull::get(builder.getPtrTy())) {
  const size_t bytes = recordBytes * count;
  if (bytes == 0)
    return;
  memory = createStackSlot(builder, ArrayType::get(builder.getInt8Ty(), bytes));
  cast<Instruction>(memory)->setMetadata(recordKind, MDNode::get(builder.getContext(), {}));
  builder.CreateMemSet(memory, builder.getInt8(0), bytes, Align(16));
}

void Records::set(size_t offset, Value *value, size_t index) {
  builder.CreateStore(value, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), memory,
                                                                (index * recordBytes) + offset));
}

void Records::set(size_t offset, uint64_t value, size_t index) {
  if (value != 0)
    set(offset, builder.getInt64(value), index);
}

} // namespace accord::passes
