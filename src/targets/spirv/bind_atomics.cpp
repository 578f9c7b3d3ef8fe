// Left to itself, the back end makes an atomic load a plain one, and orders all against the host.

#include "ir/optimize.h"
#include "targets/spirv/constants.h"
#include "targets/spirv/lowerings.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

/// OpenCL 3.0 promises no order stronger than acquire and release, and those only as fences.
void fence(IRBuilderBase &builder) {
  Type *number = builder.getInt32Ty();
  builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          "_Z21__spirv_MemoryBarrierii", builder.getVoidTy(), number, number),
      {builder.getInt32(DeviceScope), builder.getInt32(AcquireRelease | CrossWorkgroupMemory)});
}

struct Atomic {
  StringRef operation;
  Value *pointer;
  Type *word;
  AtomicOrdering ordering;
  SmallVector<Value *, 2> values;
};

StringRef nameOf(AtomicRMWInst::BinOp operation) {
  using enum AtomicRMWInst::BinOp;
  static constexpr std::array<std::pair<AtomicRMWInst::BinOp, StringLiteral>, 10> names = {
      {{Xchg, "Exchange"},
       {Add, "IAdd"},
       {Sub, "ISub"},
       {And, "And"},
       {Or, "Or"},
       {Xor, "Xor"},
       {Min, "SMin"},
       {Max, "SMax"},
       {UMin, "UMin"},
       {UMax, "UMax"}}};
  return find_if(names, [&](const auto &each) { return each.first == operation; })->second;
}

Atomic describe(Instruction &instruction) {
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return {"Load", load->getPointerOperand(), load->getType(), load->getOrdering(), {}};
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return {"Exchange",
            store->getPointerOperand(),
            getLoadStoreType(store),
            store->getOrdering(),
            {store->getValueOperand()}};
  if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return {nameOf(update->getOperation()),
            update->getPointerOperand(),
            update->getType(),
            update->getOrdering(),
            {update->getValOperand()}};
  auto &swap = cast<AtomicCmpXchgInst>(instruction);
  return {"CompareExchange",
          swap.getPointerOperand(),
          swap.getCompareOperand()->getType(),
          swap.getMergedOrdering(),
          {swap.getNewValOperand(), swap.getCompareOperand()}};
}

Value *callBuiltIn(IRBuilderBase &builder, const Atomic &atomic) {
  SmallVector<Value *> arguments = {atomic.pointer, builder.getInt32(DeviceScope)};
  // A compare-and-swap has one order for success and one for failure.
  arguments.append(atomic.values.size() == 2 ? 2 : 1, builder.getInt32(Relaxed));
  append_range(arguments, atomic.values);

  const auto letterOf = [](Type *type) { return type->isIntegerTy(64) ? 'l' : 'i'; };
  const std::string name = ("__spirv_Atomic" + atomic.operation).str();
  std::string symbol = "_Z" + std::to_string(name.size()) + name + "PU3AS" +
                       std::to_string(atomic.pointer->getType()->getPointerAddressSpace()) +
                       letterOf(atomic.word);
  const auto types = map_to_vector(arguments, [](Value *each) { return each->getType(); });
  for (Type *type : drop_begin(types))
    symbol += letterOf(type);

  if (isReleaseOrStronger(atomic.ordering))
    fence(builder);
  Value *old = builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                      symbol, FunctionType::get(atomic.word, types, false)),
                                  arguments);
  if (isAcquireOrStronger(atomic.ordering))
    fence(builder);
  return old;
}

/// No other thread can reach private memory, and OpenCL has no atomics for it.
void makePlain(Instruction &instruction) {
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    load->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *store = dyn_cast<StoreInst>(&instruction))
    store->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    lowerAtomicRMWInst(update);
  else
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(&instruction));
}

} // namespace

bool bindAtomics(Function &function) {
  bool isWide = false;
  for (Instruction *instruction : allOf(function)) {
    if (!instruction->isAtomic())
      continue;
    IRBuilder<> builder(instruction);
    if (isa<FenceInst>(instruction)) {
      fence(builder);
      instruction->eraseFromParent();
      continue;
    }
    const Atomic atomic = describe(*instruction);
    if (atomic.pointer->getType()->getPointerAddressSpace() == Private) {
      makePlain(*instruction);
      continue;
    }
    if (!isNativeInteger(atomic.word))
      continue;
    isWide |= atomic.word->isIntegerTy(64);
    Value *result = callBuiltIn(builder, atomic);
    if (isa<AtomicCmpXchgInst>(instruction)) {
      Value *pair = builder.CreateInsertValue(PoisonValue::get(instruction->getType()), result, 0);
      result = builder.CreateInsertValue(pair, builder.CreateICmpEQ(result, atomic.values[1]), 1);
    }
    replace(*instruction, result);
  }
  for (ExtractValueInst *member : allOf<ExtractValueInst>(function))
    if (Value *inserted = FindInsertedValue(member->getAggregateOperand(), member->getIndices()))
      replace(*member, inserted);
  ir::removeDeadCode(function);
  return isWide;
}

} // namespace accord::targets::spirv
