#include "targets/cpu/schedule.h"

#include "image/abi.h"
#include "ir/kernel.h"
#include "ir/loop_order.h"
#include "ir/markers.h"
#include "targets/cpu/short_rows.h"
#include "targets/cpu/vectorize.h"

#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

using ir::ParallelLoop;

/// An inner loop adds straight to its target. But its maximum starts afresh, since the vectoriser
/// has been promised that it is never a NaN, and the target may be one.
void foldExtremes(const ParallelLoop &loop) {
  using enum ir::ReductionOperator;
  for (const ir::LoopReduction &reduction : loop.reductions())
    if (reduction.scalarType() && is_contained({Max, Min}, reduction.op())) {
      reduction.emitIdentity(reduction.partial(), loop.beforeLoop());
      reduction.emitFold(reduction.target(), reduction.partial(),
                         &*loop.exit()->getFirstInsertionPt());
      reduction.marker()->eraseFromParent();
    }
}

/// Whether the rest of the loop around this one leaves memory alone.
bool onlyComputesAround(const Loop &inner) {
  return all_of(inner.getParentLoop()->blocks(), [&](const BasicBlock *block) {
    return inner.contains(block) || all_of(*block, [](const Instruction &instruction) {
             return ir::isMarker(&instruction, ir::Marker::Loop) ||
                    !instruction.mayReadOrWriteMemory();
           });
  });
}

} // namespace

Chunk chunkAlong(IRBuilderBase &builder, ir::Role axis) {
  const auto load = [&](size_t field) {
    return ir::loadHeader(builder, builder.getInt64Ty(),
                          field + (static_cast<size_t>(axis) * sizeof(uint64_t)));
  };
  return {load(offsetof(abi::Header, first)), load(offsetof(abi::Header, end))};
}

CallInst *outermostMarker(Function &kernel) {
  for (CallInst *marker : ir::markersIn(kernel, ir::Marker::Loop)) {
    bool isOutermost = false;
    ir::withLoopOf(marker,
                   [&](const ParallelLoop &loop) { isOutermost = loop.loop().isOutermost(); });
    if (isOutermost)
      return marker;
  }
  return nullptr;
}

Function *createFinish(Function &kernel) {
  ValueToValueMapTy copies;
  Function *finish = CloneFunction(&kernel, copies);
  finish->setName(kernel.getName() + ".finish");
  ir::withLoopOf(outermostMarker(*finish), [](const ParallelLoop &loop) {
    Instruction *enter = loop.beforeLoop();
    const SmallVector<ir::LoopReduction> reductions = loop.reductions();
    IRBuilder<> builder(enter);
    const SmallVector<Value *> offsets = ir::layOutPartials(builder, reductions);
    Value *partials = ir::loadHeader(builder, builder.getPtrTy(), offsetof(abi::Header, partials));
    for (const ir::LoopReduction &reduction : reductions)
      if (reduction.replacesTarget())
        reduction.emitIdentity(reduction.target(), enter);
    Value *index = ir::emitLoop(builder, chunkAlong(builder, ir::Role::Axis0).end);
    Value *record = builder.CreatePtrAdd(partials, builder.CreateMul(index, offsets.back()));
    Instruction *next = &*builder.GetInsertPoint();
    for (auto [reduction, offset] : zip(reductions, offsets))
      reduction.emitFold(reduction.target(), IRBuilder<>(next).CreatePtrAdd(record, offset), next);
    builder.SetInsertPoint(enter);
    for (const ir::LoopReduction &reduction : reductions)
      if (reduction.mirror())
        builder.CreateStore(builder.CreateLoad(reduction.scalarType(), reduction.target()),
                            reduction.mirror());
    builder.CreateRetVoid();
    enter->eraseFromParent();
  });
  removeUnreachableBlocks(*finish);
  return finish;
}

void keepPartials(const ParallelLoop &loop, Instruction *after) {
  const SmallVector<ir::LoopReduction> reductions = loop.reductions();
  Instruction *before = loop.beforeLoop();
  IRBuilder<> builder(after);
  const SmallVector<Value *> offsets = ir::layOutPartials(builder, reductions);
  Value *record = ir::loadHeader(builder, builder.getPtrTy(), offsetof(abi::Header, partials));
  for (auto [reduction, offset] : zip(reductions, offsets)) {
    builder.CreateMemCpy(builder.CreatePtrAdd(record, offset), Align(16), reduction.partial(),
                         std::nullopt, reduction.bytes());
    reduction.emitIdentity(reduction.partial(), before);
    reduction.marker()->eraseFromParent();
  }
}

void restoreLoopOrder(Function &kernel) {
  for (CallInst *marker : ir::markersIn(kernel, ir::Marker::Loop))
    for (bool hasMoved = true; std::exchange(hasMoved, false);)
      ir::withLoopOf(marker, [&](const ParallelLoop &loop) {
        if ((loop.hints() & ParallelLoop::wasInnermost) == 0 || loop.loop().isInnermost())
          return;
        Loop &steps = *loop.loop().getSubLoops().front();
        hasMoved = onlyComputesAround(steps) && ir::canMoveOutwards(steps, DominatorTree(kernel));
        if (hasMoved)
          ir::moveOutwards(steps);
      });
}

void schedule(Function &kernel) {
  const SmallVector<CallInst *> markers = ir::markersIn(kernel, ir::Marker::Loop);
  SmallVector<SparseRow, 1> rows;
  for (CallInst *marker : markers)
    ir::withLoopOf(marker, [&](const ParallelLoop &loop) {
      allowVectorLanes(loop);
      if (isSparseRow(loop))
        rows.push_back({loop.loop().getHeader(), loop.count()});
      if (loop.role() >= ir::Role::Team)
        return;
      IRBuilder<> builder(kernel.getEntryBlock().getTerminator());
      const auto [first, end] = chunkAlong(builder, loop.role());
      loop.runRange(first, end);
    });
  if (CallInst *outermost = outermostMarker(kernel))
    ir::withLoopOf(outermost, [](const ParallelLoop &loop) {
      keepPartials(loop, &*loop.exit()->getFirstInsertionPt());
    });
  for (CallInst *marker : markers)
    ir::withLoopOf(marker, foldExtremes);
  for (CallInst *marker : reverse(markers))
    ParallelLoop::runInOrder(marker);
  for_each(rows, unrollWhenShort);
}

} // namespace accord::targets::cpu
