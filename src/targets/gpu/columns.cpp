#include "targets/gpu/columns.h"

#include "image/abi.h"
#include "ir/kernel.h"
#include "ir/markers.h"
#include "ir/parallel_loop.h"
#include "targets/gpu/library_calls.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

using ir::ParallelLoop;

bool hasEffect(const Instruction &instruction) {
  const auto *store = dyn_cast<StoreInst>(&instruction);
  return instruction.mayHaveSideEffects() && !ir::isAnyMarker(&instruction) &&
         !instruction.isLifetimeStartOrEnd() &&
         !(store && isa<AllocaInst>(store->getPointerOperand()));
}

Value *threadAlong(IRBuilderBase &builder, unsigned axis) {
  return builder.CreateZExt(
      callNamed(builder, "accord_thread_in_block", builder.getInt32Ty(), builder.getInt32(axis)),
      builder.getInt64Ty());
}

void shareAmongRows(const ParallelLoop &loop) {
  Instruction *before = loop.beforeLoop();
  Instruction *after = &*loop.exit()->getFirstInsertionPt();
  const SmallVector<ir::LoopReduction> reductions = loop.reductions();
  IRBuilder<> builder(before);
  Value *column = threadAlong(builder, 0);
  Value *row = threadAlong(builder, 1);
  loop.runStrided(row, loop.count(), builder.getInt64(columnBlockSide), /*unrolling=*/8);

  builder.SetInsertPoint(after);
  SmallVector<Value *> parts;
  const auto partOf = [&](Value *all, Type *type, Value *whose) {
    return builder.CreateInBoundsGEP(
        type, all,
        builder.CreateAdd(builder.CreateMul(whose, builder.getInt64(columnBlockSide)), column));
  };
  for (const ir::LoopReduction &reduction : reductions) {
    Type *type = reduction.scalarType();
    reduction.emitIdentity(reduction.partial(), before);
    parts.push_back(createBlockArray(*after->getModule(), type, abi::maxBlockThreads));
    builder.CreateStore(builder.CreateLoad(type, reduction.partial()),
                        partOf(parts.back(), type, row));
  }
  // A column past the last has left already, and a barrier does not wait for threads that have.
  callNamed(builder, "accord_block_barrier", builder.getVoidTy());
  Instruction *leave =
      SplitBlockAndInsertIfThen(builder.CreateIsNotNull(row), after, /*Unreachable=*/true);
  ReplaceInstWithInst(leave, ReturnInst::Create(after->getContext()));

  builder.SetInsertPoint(after);
  for (auto [reduction, all] : zip(reductions, parts)) {
    for (unsigned other = 0; other < columnBlockSide; ++other)
      reduction.emitFold(reduction.target(),
                         partOf(all, reduction.scalarType(), builder.getInt64(other)), after);
    reduction.marker()->eraseFromParent();
  }
}

} // namespace

bool sumsColumns(Function &kernel) {
  constexpr size_t mostSums = 8;
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  const SmallVector<ParallelLoop> nest = ParallelLoop::allIn(loops);
  if (nest.size() != 2 || nest[1].role() != ir::Role::Team || nest[1].loop().getLoopDepth() != 2 ||
      !nest[0].reductions().empty() || nest[1].reductions().size() > mostSums ||
      !dominators.dominates(nest[1].exit(), nest[0].loop().getLoopLatch()))
    return false;
  return all_of(nest[1].reductions(),
                [](const ir::LoopReduction &each) { return each.scalarType(); }) &&
         none_of(nest[0].loop().blocks(), [&](BasicBlock *block) {
           return !dominators.dominates(nest[1].exit(), block) && any_of(*block, hasEffect);
         });
}

void scheduleColumns(Function &kernel) {
  SmallVector<CallInst *> markers = ir::markersIn(kernel, ir::Marker::Loop);
  if (ir::roleOf(*markers.front()) != ir::Role::Team)
    std::swap(markers.front(), markers.back());
  ir::withLoopOf(markers.front(), shareAmongRows);
  ir::withLoopOf(markers.back(), [](const ParallelLoop &loop) {
    IRBuilder<> builder(loop.beforeLoop());
    Type *word = builder.getInt64Ty();
    loop.runOneIteration(callNamed(builder, "accord_first_of_thread", word, builder.getInt32(0)),
                         ir::loadHeader(builder, word, offsetof(abi::Header, end)));
  });
  for (CallInst *marker : markers)
    marker->eraseFromParent();
}

} // namespace accord::targets::gpu
