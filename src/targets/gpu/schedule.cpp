#include "targets/gpu/schedule.h"

#include "image/abi.h"
#include "ir/kernel.h"
#include "ir/markers.h"
#include "targets/gpu/early_loads.h"
#include "targets/gpu/library_calls.h"
#include "targets/gpu/teams.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

using ir::ParallelLoop;
using ir::Role;

void spreadOverGrid(const ParallelLoop &loop, uint32_t flags, unsigned unrolling) {
  const auto axis = static_cast<unsigned>(loop.role());
  const bool byTeam = (flags & image::Kernel::Teams) != 0;
  IRBuilder<> builder(loop.marker()->getFunction()->getEntryBlock().getTerminator());
  Type *word = builder.getInt64Ty();
  const auto ask = [&](StringRef name) {
    return callNamed(builder, name, word, builder.getInt32(axis));
  };
  Value *first = ask(byTeam ? "accord_first_of_team" : "accord_first_of_thread");
  Value *end =
      ir::loadHeader(builder, word, offsetof(abi::Header, end) + (axis * sizeof(uint64_t)));
  if ((flags & image::Kernel::Strided) != 0) {
    markEarlyLoads(loop.loop());
    loop.runStrided(first, end, ask(byTeam ? "accord_stride_of_team" : "accord_stride_of_thread"),
                    unrolling);
    return;
  }
  Value *start =
      ir::loadHeader(builder, word, offsetof(abi::Header, first) + (axis * sizeof(uint64_t)));
  loop.runOneIteration(builder.CreateNUWAdd(start, first), end);
}

void lowerPrint(CallInst &marker) {
  IRBuilder<> builder(&marker);
  Type *word = builder.getInt64Ty();
  const unsigned count = marker.arg_size() - 2;
  Value *values = new AllocaInst(ArrayType::get(word, std::max(count, 1U)), 0, "printed",
                                 marker.getFunction()->getEntryBlock().begin());
  for (auto [index, value] : enumerate(drop_begin(marker.args(), 2)))
    builder.CreateStore(value->getType()->isIntegerTy()
                            ? builder.CreateSExtOrTrunc(value, word)
                            : builder.CreateBitOrPointerCast(value, word),
                        builder.CreateConstGEP1_64(word, values, index));
  callNamed(builder, "accord_print", builder.getVoidTy(),
            {marker.getArgOperand(0), marker.getArgOperand(1), values, builder.getInt64(count)});
  marker.eraseFromParent();
}

void lowerStop(CallInst &marker, BasicBlock *stopped) {
  IRBuilder<> builder(&marker);
  callNamed(builder, "accord_request_stop", builder.getVoidTy(), marker.getArgOperand(0));
  BasicBlock *block = marker.getParent();
  block->erase(marker.getIterator(), block->end());
  builder.SetInsertPoint(block);
  Type *result = block->getParent()->getReturnType();
  if (stopped)
    builder.CreateBr(stopped);
  else if (result->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(Constant::getNullValue(result));
}

void lowerPrivateMemory(Function &kernel) {
  for (CallInst *marker : ir::markersIn(kernel, ir::Marker::Memory)) {
    IRBuilder<> builder(marker);
    marker->replaceAllUsesWith(callNamed(
        builder, "accord_private_memory", builder.getPtrTy(),
        {kernel.getArg(0), builder.CreateZExt(marker->getArgOperand(0), builder.getInt32Ty()),
         marker->getArgOperand(1), marker->getArgOperand(2)}));
    marker->eraseFromParent();
  }
}

} // namespace

void reduceOverGrid(ArrayRef<ir::LoopReduction> reductions, Instruction *before, Instruction *after,
                    bool hasTeams) {
  IRBuilder<> builder(after);
  Value *header = after->getFunction()->getArg(0);
  const SmallVector<Value *> offsets = ir::layOutPartials(builder, reductions);
  const auto forEachColumn = [&](StringRef step, Value *(ir::LoopReduction::*memory)() const) {
    for (auto [reduction, offset] : zip(reductions, offsets))
      for (const ir::Field &field : reduction.fields()) {
        Value *start = builder.getInt64(field.offset);
        callNamed(builder, step, builder.getVoidTy(),
                  {header, offsets.back(), builder.CreateAdd(offset, start),
                   builder.CreatePtrAdd((reduction.*memory)(), start),
                   describeColumn(builder, reduction, field)});
      }
  };

  for (const ir::LoopReduction &reduction : reductions)
    reduction.emitIdentity(reduction.partial(), before);
  // A scalar may be in the host's memory. Read now, its long way here is hidden behind the loops.
  builder.SetInsertPoint(before);
  Value *isFirst = callNamed(builder, "accord_is_first_thread", builder.getInt32Ty());
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateIsNotNull(isFirst), before, false));
  for (const ir::LoopReduction &reduction : reductions)
    if (Type *type = reduction.scalarType(); type && !reduction.replacesTarget())
      builder.CreateStore(builder.CreateLoad(type, reduction.target()), reduction.partial());
  builder.SetInsertPoint(after);
  if (hasTeams) {
    // Each thread of a team holds the whole team's part, which must count once.
    Value *isSpare =
        builder.CreateIsNotNull(callNamed(builder, "accord_lane", builder.getInt64Ty()));
    Instruction *spare = SplitBlockAndInsertIfThen(isSpare, after, /*Unreachable=*/false);
    for (const ir::LoopReduction &reduction : reductions)
      reduction.emitIdentity(reduction.partial(), spare);
  }
  builder.SetInsertPoint(after);
  forEachColumn("accord_publish", &ir::LoopReduction::partial);
  Value *isLast = callNamed(builder, "accord_is_last_block", builder.getInt32Ty(), header);
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateIsNotNull(isLast), after, /*Unreachable=*/false));
  forEachColumn("accord_gather", &ir::LoopReduction::target);
  for (const ir::LoopReduction &reduction : reductions)
    if (reduction.mirror())
      callNamed(builder, "accord_mirror", builder.getVoidTy(),
                {reduction.mirror(), reduction.target(),
                 builder.getInt32(reduction.fields().front().bytes)});
  callNamed(builder, "accord_report_finished", builder.getVoidTy(), header);
  for (const ir::LoopReduction &reduction : reductions)
    reduction.marker()->eraseFromParent();
}

void schedule(Function &kernel, const image::Kernel &description) {
  // A thread that strides has this many iterations in flight, which hides the memory's delay. It
  // needs more if there are few threads.
  const unsigned unrolling = (description.flags & image::Kernel::PrefersThreads) != 0 ? 8 : 4;
  SmallVector<CallInst *> grid;
  SmallVector<ir::LoopReduction> reductions;
  Instruction *before = nullptr;
  BasicBlock *exit = nullptr;
  for (CallInst *marker : ir::markersIn(kernel, ir::Marker::Loop)) {
    bool isOutermost = false;
    ir::withLoopOf(marker, [&](const ParallelLoop &loop) {
      isOutermost = loop.loop().isOutermost();
      if (isOutermost) {
        reductions = loop.reductions();
        before = loop.beforeLoop();
        exit = loop.exit();
      }
    });
    if (isOutermost || ir::roleOf(*marker) < Role::Team)
      grid.push_back(marker);
    else if (ir::roleOf(*marker) == Role::Thread)
      ParallelLoop::runInOrder(marker);
  }

  const bool hasTeams = (description.flags & image::Kernel::Teams) != 0;
  if (hasTeams)
    scheduleTeams(kernel, unrolling);
  for (CallInst *marker : grid)
    if (ir::roleOf(*marker) < Role::Team)
      ir::withLoopOf(marker, [&](const ParallelLoop &loop) {
        spreadOverGrid(loop, description.flags, unrolling);
      });
  if (!reductions.empty())
    reduceOverGrid(reductions, before, &*exit->getFirstInsertionPt(), hasTeams);
  for (CallInst *marker : grid)
    marker->eraseFromParent();
  lowerPrivateMemory(kernel);
  // A thread that stops still joins its block in what follows the loops, or the others would hang.
  lowerServices(kernel, exit);
}

void lowerServices(Function &function, BasicBlock *stopped) {
  for (CallInst *marker : ir::markersIn(function, ir::Marker::Print))
    lowerPrint(*marker);
  for (CallInst *marker : ir::markersIn(function, ir::Marker::Stop))
    lowerStop(*marker, stopped);
}

} // namespace accord::targets::gpu
