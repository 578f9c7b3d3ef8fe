#include "targets/tallies.h"

#include "ir/tally.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets {
namespace {

constexpr size_t mostTallies = 8;

/// Whether the pointer is used for nothing but these additions.
bool isOnlyAddedTo(Value *pointer, const Tally &tally) {
  return all_of(pointer->users(), [&](User *user) {
    return is_contained(tally.additions, user) ||
           (isa<GetElementPtrInst>(user) && isOnlyAddedTo(user, tally));
  });
}

uint64_t reachOf(const AtomicRMWInst &addition, const Value *counters) {
  const DataLayout &layout = addition.getDataLayout();
  const uint64_t size = layout.getTypeStoreSize(addition.getType());
  ConstantRange bytes(APInt(64, 0));
  for (const Value *pointer = addition.getPointerOperand(); pointer != counters;) {
    const auto *element = cast<GEPOperator>(pointer);
    SmallMapVector<Value *, APInt, 4> scaled;
    APInt fixed(64, 0);
    element->collectOffset(layout, 64, scaled, fixed);
    const auto isBetweenCounters = [&](const APInt &offset) { return offset.urem(size) != 0; };
    if (isBetweenCounters(fixed) || any_of(make_second_range(scaled), isBetweenCounters))
      return UINT64_MAX;
    bytes = bytes.add(fixed);
    for (auto &[index, scale] : scaled)
      bytes = bytes.add(ConstantRange::fromKnownBits(computeKnownBits(index, layout), false)
                            .sextOrTrunc(64)
                            .multiply(scale));
    pointer = element->getPointerOperand();
  }
  return (bytes.getUnsignedMax().getZExtValue() / size) + 1;
}

/// Leaves `builder` in a block that runs only if the amount is not zero.
void skipIfZero(IRBuilderBase &builder, Value *amount) {
  Value *zero = Constant::getNullValue(amount->getType());
  Value *counts = amount->getType()->isIntegerTy() ? builder.CreateICmpNE(amount, zero)
                                                   : builder.CreateFCmpUNE(amount, zero);
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(counts, builder.GetInsertPoint(), /*Unreachable=*/false));
}

} // namespace

SmallVector<Tally, 1> findTallies(Function &kernel) {
  MapVector<Value *, Tally> found;
  for (Instruction &instruction : instructions(kernel)) {
    if (!ir::onlyCounts(instruction) || instruction.hasMetadata(ir::urgentMetadata))
      continue;
    auto *addition = cast<AtomicRMWInst>(&instruction);
    auto *counters = dyn_cast<LoadInst>(getUnderlyingObject(addition->getPointerOperand(), 0));
    if (!counters || getUnderlyingObject(counters->getPointerOperand()) != kernel.getArg(1))
      continue;
    Type *type = addition->getType();
    Tally &tally = found.try_emplace(counters, Tally{counters, type, {}, 0}).first->second;
    if (tally.type == type)
      tally.additions.push_back(addition);
  }

  SmallVector<Tally, 1> tallies;
  for (Tally &tally : make_second_range(found)) {
    if (tallies.size() == mostTallies || !isOnlyAddedTo(tally.counters, tally))
      continue;
    for (const AtomicRMWInst *addition : tally.additions)
      tally.reach = std::max(tally.reach, reachOf(*addition, tally.counters));
    tallies.push_back(tally);
  }
  return tallies;
}

void Tally::redirect(uint64_t kept,
                     function_ref<void(IRBuilderBase &, Value *, Value *)> addNearby) const {
  for (AtomicRMWInst *addition : additions) {
    IRBuilder<> builder(addition);
    Value *offset =
        builder.CreatePtrDiff(builder.getInt8Ty(), addition->getPointerOperand(), counters);
    // Rotating sends an offset that is not a whole number of counters out of range too.
    Value *index = builder.CreateIntrinsic(Intrinsic::fshr, builder.getInt64Ty(),
                                           {offset, offset, builder.getInt64(Log2_32(bytes()))});
    Value *isNearby =
        reach <= kept ? builder.getTrue() : builder.CreateICmpULT(index, builder.getInt64(kept));
    Instruction *nearby = nullptr;
    Instruction *distant = nullptr;
    SplitBlockAndInsertIfThenElse(isNearby, addition, &nearby, &distant);
    builder.SetInsertPoint(distant);
    skipIfZero(builder, addition->getValOperand());
    addition->moveBefore(builder.GetInsertPoint());
    builder.SetInsertPoint(nearby);
    addNearby(builder, builder.CreateLShr(offset, Log2_32(bytes()), "", /*isExact=*/true),
              addition->getValOperand());
  }
}

Value *Tally::createSum(IRBuilderBase &builder, Value *left, Value *right) const {
  return type->isIntegerTy() ? builder.CreateAdd(left, right) : builder.CreateFAdd(left, right);
}

void Tally::emitAtomicAddition(IRBuilderBase &builder, Value *counter, Value *amount) const {
  builder.CreateAtomicRMW(additions.front()->getOperation(), counter, amount, std::nullopt,
                          AtomicOrdering::Monotonic);
}

void Tally::emitFlush(IRBuilderBase &builder, Value *index, Value *amount) const {
  skipIfZero(builder, amount);
  emitAtomicAddition(builder, builder.CreateGEP(type, counters, index), amount);
}

} // namespace accord::targets
