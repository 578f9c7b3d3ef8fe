#include "targets/spirv/constants.h"
#include "targets/spirv/lowerings.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

/// A part of a constant that depends on an address.
struct Relocation {
  uint64_t offset;
  Constant *value;
};

/// `constant` with zero in the place of each relocation.
Constant *takeRelocations(Constant *constant, uint64_t offset, const DataLayout &layout,
                          SmallVectorImpl<Relocation> &relocations) {
  if (isa<ConstantData>(constant))
    return constant;
  Type *type = constant->getType();
  if (!type->isAggregateType()) {
    relocations.push_back({offset, constant});
    return Constant::getNullValue(type);
  }
  auto *record = dyn_cast<StructType>(type);
  SmallVector<Constant *> members;
  for (auto [index, member] : enumerate(constant->operand_values())) {
    const uint64_t within = record ? layout.getStructLayout(record)->getElementOffset(index)
                                   : index * layout.getTypeAllocSize(member->getType());
    members.push_back(
        takeRelocations(cast<Constant>(member), offset + within, layout, relocations));
  }
  return record ? ConstantStruct::get(record, members)
                : ConstantArray::get(cast<ArrayType>(type), members);
}

Constant *asWords(Constant *constant, const DataLayout &layout) {
  Type *word = Type::getInt64Ty(constant->getContext());
  SmallVector<uint64_t> words;
  do {
    const auto *bits = dyn_cast_or_null<ConstantInt>(
        ConstantFoldLoadFromConst(constant, word, APInt(64, 8 * words.size()), layout));
    words.push_back(bits ? bits->getZExtValue() : 0);
  } while (8 * words.size() < layout.getTypeAllocSize(constant->getType()));
  return ConstantDataArray::get(constant->getContext(), words);
}

/// Takes the value out of `old`, and returns what should stand for it.
Value *flatten(IRBuilderBase &builder, GlobalVariable &old) {
  const DataLayout &layout = old.getDataLayout();
  SmallVector<Relocation> relocations;
  Constant *words = asWords(takeRelocations(old.getInitializer(), 0, layout, relocations), layout);
  old.setInitializer(nullptr);
  auto *flat = new GlobalVariable(*old.getParent(), words->getType(), /*isConstant=*/true,
                                  GlobalValue::InternalLinkage, words, "", nullptr,
                                  GlobalValue::NotThreadLocal, Global);
  const Align alignment = std::max(old.getAlign().valueOrOne(), Align(8));
  flat->setAlignment(alignment);
  Constant *address = ConstantExpr::getAddrSpaceCast(flat, old.getType());
  if (relocations.empty())
    return address;

  AllocaInst *copy = builder.CreateAlloca(words->getType());
  copy->setAlignment(alignment);
  copy->moveBefore(builder.GetInsertBlock()->begin());
  builder.CreateMemCpy(copy, alignment, address, alignment,
                       layout.getTypeAllocSize(words->getType()));
  for (const auto &[offset, value] : relocations)
    builder.CreateAlignedStore(value, builder.CreatePtrAdd(copy, builder.getInt64(offset)),
                               commonAlignment(alignment, offset));
  return copy;
}

} // namespace

void flattenConstants(Function &kernel) {
  Module &module = *kernel.getParent();
  IRBuilder<> builder(module.getContext());
  builder.SetInsertPointPastAllocas(&kernel);
  SmallVector<std::pair<GlobalVariable *, Value *>> replacements;
  for (GlobalVariable *old : to_vector(make_pointer_range(module.globals()))) {
    // PoCL gives each work-group its own copy only of a variable that is named after its kernel.
    if (old->getAddressSpace() == Local)
      old->setName(kernel.getName() + ".shared");
    else if (old->isConstant() && !old->isDeclaration())
      replacements.emplace_back(old, flatten(builder, *old));
  }
  for (auto [old, replacement] : replacements) {
    if (isa<Instruction>(replacement))
      convertUsersOfConstantsToInstructions(old);
    old->replaceAllUsesWith(replacement);
    old->eraseFromParent();
  }
}

} // namespace accord::targets::spirv
