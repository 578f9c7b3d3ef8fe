#include "targets/gpu/library_calls.h"
#include "targets/gpu/device_module.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

Function *createHelper(Module &module, unsigned pointers, IRBuilderBase &builder) {
  const SmallVector<Type *> parameters(pointers, builder.getPtrTy());
  Function *helper = Function::Create(FunctionType::get(builder.getVoidTy(), parameters, false),
                                      GlobalValue::InternalLinkage, "accord.column", module);
  helper->addFnAttr(Attribute::AlwaysInline);
  builder.SetInsertPoint(
      ReturnInst::Create(module.getContext(), BasicBlock::Create(module.getContext(), "", helper)));
  return helper;
}

} // namespace

GlobalVariable *createBlockArray(Module &module, Type *element, uint64_t count) {
  ArrayType *type = ArrayType::get(element, count);
  auto *array = new GlobalVariable(module, type, /*isConstant=*/false, GlobalValue::InternalLinkage,
                                   UndefValue::get(type), "accord.shared", nullptr,
                                   GlobalValue::NotThreadLocal, blockAddressSpace);
  array->setAlignment(Align(16));
  return array;
}

Value *describeColumn(IRBuilderBase &builder, const ir::LoopReduction &reduction,
                      const ir::Field &field) {
  Function &kernel = *builder.GetInsertBlock()->getParent();
  Type *type = reduction.typeOf(field);
  IRBuilder<> inner(kernel.getContext());
  Function *setIdentity = createHelper(*kernel.getParent(), 1, inner);
  inner.CreateStore(reduction.identityOf(field), setIdentity->getArg(0));
  Function *fold = createHelper(*kernel.getParent(), 2, inner);
  Value *left = inner.CreateLoad(type, fold->getArg(0));
  Value *right = inner.CreateLoad(type, fold->getArg(1));
  inner.CreateStore(reduction.combine(inner, field, left, right), fold->getArg(0));

  Value *stride = builder.getInt64(reduction.elementBytes());
  const std::array<Value *, 6> members = {
      builder.CreateUDiv(reduction.bytes(), stride),    stride,      builder.getInt32(field.bytes),
      builder.getInt32(reduction.scalarType() ? 1 : 0), setIdentity, fold};
  StructType *column = StructType::get(
      kernel.getContext(), map_to_vector(members, [](Value *member) { return member->getType(); }));
  Value *address = new AllocaInst(column, 0, "column", kernel.getEntryBlock().begin());
  for (auto [index, member] : enumerate(members))
    builder.CreateStore(member, builder.CreateStructGEP(column, address, index));
  return address;
}

} // namespace accord::targets::gpu
