#include "targets/gpu/teams.h"

#include "ir/markers.h"
#include "targets/gpu/early_loads.h"
#include "targets/gpu/library_calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

using ir::ParallelLoop;

/// Whether each thread has its own copy of what `pointer` points to.
bool isPerThread(const Value *pointer) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return all_of(objects, [](const Value *object) {
    return isa<AllocaInst>(object) || (ir::isMarker(object, ir::Marker::Memory) &&
                                       ir::constantArgument(*cast<CallInst>(object), 0) == 0);
  });
}

bool changesSharedState(const Instruction &instruction) {
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return !isPerThread(store->getPointerOperand());
  if (const auto *block = dyn_cast<MemIntrinsic>(&instruction))
    return !isPerThread(block->getRawDest());
  if (ir::isAnyMarker(&instruction))
    return ir::isMarker(&instruction, ir::Marker::Print);
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.mayWriteToMemory() && !(intrinsic && intrinsic->isAssumeLikeIntrinsic());
}

void emitBarrier(Instruction *before) {
  IRBuilder<> builder(before);
  callNamed(builder, "accord_team_barrier", builder.getVoidTy());
}

/// Returns a place where only the team's first thread runs.
Instruction *emitFirstThreadOnly(Instruction *before) {
  IRBuilder<> builder(before);
  Value *isFirst = builder.CreateIsNull(callNamed(builder, "accord_lane", builder.getInt64Ty()));
  emitBarrier(before);
  Instruction *guarded = SplitBlockAndInsertIfThen(isFirst, before, /*Unreachable=*/false);
  emitBarrier(before);
  return guarded;
}

Value *broadcast(IRBuilderBase &builder, Value *value) {
  Type *type = value->getType();
  if (auto *record = dyn_cast<StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      value = builder.CreateInsertValue(
          value, broadcast(builder, builder.CreateExtractValue(value, i)), i);
    return value;
  }
  Type *bits = builder.getIntNTy(builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type));
  Value *word =
      builder.CreateZExt(builder.CreateBitOrPointerCast(value, bits), builder.getInt64Ty());
  word = callNamed(builder, "accord_team_broadcast", builder.getInt64Ty(), word);
  return builder.CreateBitOrPointerCast(builder.CreateTrunc(word, bits), type);
}

void leaveToFirstThread(Instruction &instruction) {
  Instruction *next = instruction.getNextNode();
  BasicBlock *before = instruction.getParent();
  instruction.moveBefore(emitFirstThreadOnly(&instruction)->getIterator());
  if (instruction.use_empty())
    return;
  IRBuilder<> builder(next->getParent(), next->getParent()->begin());
  PHINode *result = builder.CreatePHI(instruction.getType(), 2);
  builder.SetInsertPoint(next);
  instruction.replaceAllUsesWith(broadcast(builder, result));
  result->addIncoming(&instruction, instruction.getParent());
  result->addIncoming(Constant::getNullValue(instruction.getType()), before);
}

void share(const ParallelLoop &loop, unsigned unrolling) {
  Instruction *before = loop.beforeLoop();
  Instruction *after = &*loop.exit()->getFirstInsertionPt();
  const bool writes = any_of(loop.loop().blocks(),
                             [](BasicBlock *block) { return any_of(*block, changesSharedState); });
  markEarlyLoads(loop.loop());
  IRBuilder<> builder(before);
  Value *lane = callNamed(builder, "accord_lane", builder.getInt64Ty());
  loop.runStrided(lane, loop.count(), callNamed(builder, "accord_lanes", builder.getInt64Ty()),
                  unrolling);
  if (writes) {
    emitBarrier(before);
    emitBarrier(after);
  }
  for (const ir::LoopReduction &reduction : loop.reductions()) {
    reduction.emitIdentity(reduction.partial(), before);
    builder.SetInsertPoint(after);
    for (const ir::Field &field : reduction.fields())
      callNamed(builder, "accord_team_combine", builder.getVoidTy(),
                {builder.CreatePtrAdd(reduction.partial(), builder.getInt64(field.offset)),
                 describeColumn(builder, reduction, field)});
    reduction.emitFold(reduction.target(), reduction.partial(),
                       isPerThread(reduction.target()) ? after : emitFirstThreadOnly(after));
    reduction.marker()->eraseFromParent();
  }
  loop.marker()->eraseFromParent();
}

} // namespace

void scheduleTeams(Function &kernel, unsigned unrolling) {
  SmallVector<CallInst *> markers;
  SmallVector<Instruction *> effects;
  {
    const DominatorTree dominators(kernel);
    const LoopInfo loops(dominators);
    ir::Blocks shared;
    for (const ParallelLoop &loop : ParallelLoop::allIn(loops))
      if (loop.role() == ir::Role::Team) {
        markers.push_back(loop.marker());
        shared.insert_range(loop.loop().blocks());
      }
    for (BasicBlock &block : kernel)
      for (Instruction &instruction : block)
        if (loops.getLoopFor(&block) && !shared.contains(&block) && changesSharedState(instruction))
          effects.push_back(&instruction);
  }
  for (CallInst *marker : markers)
    ir::withLoopOf(marker, [&](const ParallelLoop &loop) { share(loop, unrolling); });
  for (Instruction *effect : effects)
    leaveToFirstThread(*effect);
}

} // namespace accord::targets::gpu
