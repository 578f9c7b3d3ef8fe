#include "targets/spirv/lowerings.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

/// A value of any type, inside the integer of 32 or 64 bits that an atomic can reach it through.
class Cell {
public:
  Cell(IRBuilderBase &builder, Value *pointer, Type *type, AtomicOrdering ordering)
      : builder(builder), type(type), ordering(ordering), word(pointer) {
    const unsigned bits = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type);
    bitsType = builder.getIntNTy(bits);
    wordType = builder.getIntNTy(std::max(bits, 32U));
    if (bitsType == wordType)
      return;
    Value *offset = builder.CreateAnd(builder.CreatePtrToInt(pointer, builder.getInt64Ty()), 3);
    word = builder.CreatePtrAdd(pointer, builder.CreateNeg(offset));
    shift = builder.CreateShl(builder.CreateTrunc(offset, wordType), 3);
  }

  Value *load() { return valueIn(loadWord(ordering)); }

  /// Stores `update(old)` once no other thread has come between, and returns `old`.
  Value *change(function_ref<Value *(Value *)> update) {
    Value *first = loadWord(AtomicOrdering::Monotonic);
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *after = before->splitBasicBlock(builder.GetInsertPoint());
    BasicBlock *retry = BasicBlock::Create(builder.getContext(), "", after->getParent(), after);
    before->getTerminator()->setSuccessor(0, retry);
    builder.SetInsertPoint(retry);
    PHINode *expected = builder.CreatePHI(wordType, 2);
    Value *old = valueIn(expected);
    Value *outcome = builder.CreateAtomicCmpXchg(word, expected, withValue(expected, update(old)),
                                                 MaybeAlign(), ordering, AtomicOrdering::Monotonic);
    expected->addIncoming(first, before);
    expected->addIncoming(builder.CreateExtractValue(outcome, 0), retry);
    builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), after, retry);
    builder.SetInsertPoint(after->begin());
    return old;
  }

private:
  Value *loadWord(AtomicOrdering how) {
    LoadInst *load = builder.CreateLoad(wordType, word);
    load->setAtomic(how);
    return load;
  }

  Value *valueIn(Value *whole) {
    Value *bits = shift ? builder.CreateTrunc(builder.CreateLShr(whole, shift), bitsType) : whole;
    return builder.CreateBitOrPointerCast(bits, type);
  }

  Value *withValue(Value *whole, Value *value) {
    Value *bits = builder.CreateBitOrPointerCast(value, bitsType);
    if (!shift)
      return bits;
    const auto place = [&](Value *part) {
      return builder.CreateShl(builder.CreateZExt(part, wordType), shift);
    };
    Value *others =
        builder.CreateAnd(whole, builder.CreateNot(place(Constant::getAllOnesValue(bitsType))));
    return builder.CreateOr(others, place(bits));
  }

  IRBuilderBase &builder;
  Type *type;
  AtomicOrdering ordering;
  Value *word;
  IntegerType *bitsType;
  IntegerType *wordType;
  /// Null if the value fills the word.
  Value *shift = nullptr;
};

bool isWord(const Type *type) { return type->isIntegerTy(32) || type->isIntegerTy(64); }

bool isBuiltIn(const AtomicRMWInst &update) {
  using enum AtomicRMWInst::BinOp;
  if (is_contained({Xchg, Add, Sub}, update.getOperation()))
    return isWord(update.getType());
  return update.getType()->isIntegerTy(32) &&
         is_contained({And, Or, Xor, Min, Max, UMin, UMax}, update.getOperation());
}

Value *expand(Instruction &atomic) {
  IRBuilder<> builder(&atomic);
  if (auto *load = dyn_cast<LoadInst>(&atomic); load && !isWord(load->getType()))
    return Cell(builder, load->getPointerOperand(), load->getType(), load->getOrdering()).load();

  if (auto *store = dyn_cast<StoreInst>(&atomic); store && !isWord(getLoadStoreType(store)))
    return Cell(builder, store->getPointerOperand(), getLoadStoreType(store), store->getOrdering())
        .change([&](Value *) { return store->getValueOperand(); });

  if (auto *update = dyn_cast<AtomicRMWInst>(&atomic); update && !isBuiltIn(*update))
    return Cell(builder, update->getPointerOperand(), update->getType(), update->getOrdering())
        .change([&](Value *old) {
          return buildAtomicRMWValue(update->getOperation(), builder, old, update->getValOperand());
        });

  auto *swap = dyn_cast<AtomicCmpXchgInst>(&atomic);
  if (!swap || isWord(swap->getCompareOperand()->getType()))
    return nullptr;
  Value *isExpected = nullptr;
  Value *found = Cell(builder, swap->getPointerOperand(), swap->getCompareOperand()->getType(),
                      swap->getMergedOrdering())
                     .change([&](Value *old) {
                       isExpected = builder.CreateICmpEQ(old, swap->getCompareOperand());
                       return builder.CreateSelect(isExpected, swap->getNewValOperand(), old);
                     });
  return builder.CreateInsertValue(
      builder.CreateInsertValue(PoisonValue::get(swap->getType()), found, 0), isExpected, 1);
}

} // namespace

void expandAtomics(Function &function) {
  for (Instruction *instruction : allOf(function))
    if (instruction->isAtomic())
      if (Value *expansion = expand(*instruction))
        replace(*instruction, expansion);
}

} // namespace accord::targets::spirv
