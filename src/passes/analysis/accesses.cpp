#include "passes/analysis/accesses.h"

#include "ir/reduction.h"
#include "ir/threads.h"
#include "passes/runtime_calls.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Marker;

bool isBookkeeping(const Instruction &instruction) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return (intrinsic && intrinsic->isAssumeLikeIntrinsic()) ||
         (ir::isAnyMarker(&instruction) && !ir::isMarker(&instruction, Marker::Print) &&
          !ir::isMarker(&instruction, Marker::Reduction)) ||
         isRuntimeCall(instruction);
}

/// Nothing can follow it but the end of the program, so its order among iterations is of no
/// interest.
bool isLastWords(const Instruction &instruction) {
  return isa<UnreachableInst>(instruction.getParent()->getTerminator());
}

} // namespace

std::optional<int64_t> Access::constantBytes() const {
  const auto *constant = dyn_cast_or_null<ConstantInt>(bytes);
  return constant ? std::optional(constant->getSExtValue()) : std::nullopt;
}

SmallVector<Access> accessesOf(Instruction &instruction) {
  SmallVector<Access> accesses;
  if (!instruction.mayReadOrWriteMemory() || isBookkeeping(instruction))
    return accesses;
  const auto add = [&](Value *pointer, Value *bytes, bool reads, bool writes) {
    accesses.push_back({&instruction, pointer, bytes, reads, writes, objectsOf(pointer)});
  };

  if (ir::isMarker(&instruction, Marker::Reduction)) {
    const ir::LoopReduction reduction(cast<CallInst>(&instruction));
    add(reduction.target(), reduction.bytes(), true, true);
    if (reduction.mirror())
      add(reduction.mirror(), reduction.bytes(), false, true);
  } else if (auto *block = dyn_cast<MemIntrinsic>(&instruction)) {
    add(block->getRawDest(), block->getLength(), false, true);
    if (auto *copy = dyn_cast<MemTransferInst>(block))
      add(copy->getRawSource(), copy->getLength(), true, false);
  } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
    const bool onlyReads = !isModSet(call->getMemoryEffects().getModRef(IRMemLocation::ArgMem));
    for (auto [index, argument] : enumerate(call->args()))
      if (argument->getType()->isPointerTy())
        add(argument, nullptr, true, !onlyReads && !call->onlyReadsMemory(index));
  } else if (const std::optional<MemoryLocation> place = MemoryLocation::getOrNone(&instruction)) {
    Value *bytes =
        ConstantInt::get(Type::getInt64Ty(instruction.getContext()), place->Size.getValue());
    add(const_cast<Value *>(place->Ptr), bytes, !isa<StoreInst>(instruction),
        !isa<LoadInst>(instruction));
  }
  return accesses;
}

SmallVector<Access> accessesIn(ArrayRef<BasicBlock *> blocks) {
  SmallVector<Access> accesses;
  for (BasicBlock *block : blocks)
    for (Instruction &instruction : *block)
      append_range(accesses, accessesOf(instruction));
  return accesses;
}

SmallVector<Access> accessesIn(Function &region) {
  const ir::Prologue prologue(region);
  SmallVector<Access> accesses;
  for (Instruction &instruction : instructions(region))
    if (!prologue.knows(&instruction))
      append_range(accesses, accessesOf(instruction));
  return accesses;
}

SmallVector<Value *, 2> objectsOf(Value *pointer) {
  SmallVector<const Value *, 2> found;
  getUnderlyingObjects(pointer, found, nullptr, /*MaxLookup=*/0);
  SmallVector<Value *, 2> objects;
  for (const Value *object : found)
    if (ir::primitiveOf(object) == ir::Primitive::ClusterShared)
      append_range(objects, objectsOf(cast<CallInst>(object)->getArgOperand(0)));
    else if (!isa<ConstantData>(object))
      objects.push_back(const_cast<Value *>(object));
  return objects;
}

bool isPrivate(const Value *object) { return isa<AllocaInst>(object) || isNoAliasCall(object); }

Value *sizeOf(IRBuilderBase &builder, AllocaInst &memory) {
  return builder.CreateMul(
      builder.CreateZExtOrTrunc(memory.getArraySize(), builder.getInt64Ty()),
      builder.getInt64(memory.getDataLayout().getTypeAllocSize(memory.getAllocatedType())));
}

bool areApart(Value *one, Value *other) {
  const std::optional<ir::Root> first = ir::Root::from(one);
  const std::optional<ir::Root> second = ir::Root::from(other);
  if (first && second)
    return first->isApartFrom(*second);
  const auto isKnown = [](Value *object) {
    return isPrivate(object) || isa<GlobalVariable>(object) || ir::Root::from(object);
  };
  const auto isSole = [](std::optional<ir::Root> root) {
    return root && (root->is(ir::Root::Unaliased) || root->is(ir::Root::Snapshot));
  };
  const auto isHidden = [](Value *object) {
    return isPrivate(object) && !PointerMayBeCaptured(object, /*ReturnCaptures=*/false);
  };
  return one != other && ((isKnown(one) && isKnown(other)) || isSole(first) || isSole(second) ||
                          isHidden(one) || isHidden(other));
}

bool typesDiffer(AAResults &aliases, const Instruction &one, const Instruction &other) {
  const auto anywhere = [](const Instruction &access) {
    return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(&access),
                                            access.getAAMetadata());
  };
  return isa<LoadInst, StoreInst>(one) && isa<LoadInst, StoreInst>(other) &&
         aliases.isNoAlias(anywhere(one), anywhere(other));
}

bool readsUnseenMemory(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && !isa<IntrinsicInst>(call) && !ir::isAnyMarker(call) && !isRuntimeCall(*call) &&
         !ir::primitiveOf(call) && !isLastWords(*call) &&
         isRefSet(call->getMemoryEffects().getModRef(IRMemLocation::Other));
}

bool hasOpaqueEffect(const Instruction &instruction) {
  if (isBookkeeping(instruction) || isLastWords(instruction) ||
      ir::isMarker(&instruction, Marker::Reduction))
    return false;
  if (instruction.isAtomic() || instruction.isVolatile() || readsUnseenMemory(instruction))
    return true;
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return false;
  const MemoryEffects effects = call->getMemoryEffects().getWithoutLoc(IRMemLocation::ArgMem);
  return !effects.getWithoutLoc(IRMemLocation::ErrnoMem).onlyReadsMemory();
}

bool Assumption::keepsApart(AAResults &aliases, const Access &one, const Access &other) {
  return typesDiffer(aliases, *one.instruction, *other.instruction) ||
         keepsObjectsApart(one, other);
}

bool Assumption::keepsObjectsApart(const Access &one, const Access &other) {
  bool isNeeded = false;
  for (Value *a : one.objects)
    for (Value *b : other.objects) {
      if (areApart(a, b))
        continue;
      if (a == b || !ir::Root::from(a) || !ir::Root::from(b))
        return false;
      isNeeded = true;
    }
  return !isNeeded || use();
}

void Assumption::noteRead(ir::Root root, int64_t offset, int64_t bytes) {
  auto &[first, last] = readRanges.try_emplace(root.address(), offset, offset).first->second;
  first = std::min(first, offset);
  last = std::max(last, offset + bytes);
}

} // namespace accord::passes
