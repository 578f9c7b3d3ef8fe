#include "targets/spirv/take_turns.h"

#include "ir/optimize.h"
#include "ir/threads.h"
#include "targets/gpu/library_calls.h"
#include "targets/meetings.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

void takeTurns(Function &kernel, const Stretches &stretches) {
  const auto addBlock = [&](StringRef name) {
    return BasicBlock::Create(kernel.getContext(), name, &kernel);
  };
  BasicBlock *choose = addBlock("choose");
  BasicBlock *check = addBlock("check");
  BasicBlock *run = addBlock("run");
  BasicBlock *done = addBlock("done");

  IRBuilder<> builder(&kernel.getEntryBlock());
  builder.CreateStore(builder.getInt32(0), stretches.next);
  builder.CreateBr(choose);
  builder.SetInsertPoint(stretches.pause);
  builder.CreateBr(choose);

  builder.SetInsertPoint(choose);
  Value *own = builder.CreateLoad(builder.getInt32Ty(), stretches.next);
  CallInst *turn = gpu::callNamed(builder, "accord_least_in_block", own->getType(), own);
  turn->setConvergent();
  builder.CreateCondBr(builder.CreateICmpEQ(turn, builder.getInt32(stretches.finished())), done,
                       check);
  builder.SetInsertPoint(check);
  builder.CreateCondBr(builder.CreateICmpEQ(turn, own), run, stretches.pause);
  builder.SetInsertPoint(run);
  SwitchInst *choice = builder.CreateSwitch(own, stretches.pause);
  for (auto [number, stretch] : enumerate(stretches.all))
    choice->addCase(builder.getInt32(number), stretch.start);
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
}

void addBarrier(Instruction *before) {
  IRBuilder<> builder(before);
  gpu::callNamed(builder, "accord_block_barrier", builder.getVoidTy())->setConvergent();
}

/// PoCL loses stores where threads part after a barrier, and meet again only where the branch
/// around that barrier ends. So each such branch gets an end of its own.
void closeBranches(Function &kernel) {
  SmallSetVector<BasicBlock *, 8> arms;
  const DominatorTree before(kernel);
  for (const CallInst *barrier : barriersIn(kernel))
    for (const DomTreeNode *node = before[barrier->getParent()]; node; node = node->getIDom())
      if (const BasicBlock *choice = node->getBlock()->getSinglePredecessor();
          choice && succ_size(choice) > 1)
        arms.insert(node->getBlock());

  for (BasicBlock *arm : arms) {
    const DominatorTree earlier(kernel);
    const auto isInside = [&](const BasicBlock *block) { return earlier.dominates(arm, block); };
    SmallSetVector<BasicBlock *, 4> ends;
    SmallSetVector<BasicBlock *, 2> next;
    for (BasicBlock &block : kernel)
      for (BasicBlock *successor : successors(&block))
        if (isInside(&block) && !isInside(successor)) {
          ends.insert(&block);
          next.insert(successor);
        }
    if (next.size() == 1 && ends.size() > 1)
      addBarrier(SplitBlockPredecessors(next.front(), ends.getArrayRef(), ".end")->getTerminator());
  }
}

} // namespace

void makeBarriersUniform(Function &kernel) {
  if (barriersIn(kernel).empty())
    return;
  ir::simplify(kernel);
  ir::runPasses(kernel, "mergereturn,lcssa");
  separateEntry(kernel);
  const Agreement agreement(kernel);
  if (!staysInLockstep(kernel, agreement)) {
    takeTurns(kernel, cutAtMeetings(kernel, agreement));
    return;
  }
  for (CallInst *barrier : ir::callsOf(kernel, ir::Primitive::WarpBarrier)) {
    addBarrier(barrier);
    barrier->eraseFromParent();
  }
  closeBranches(kernel);
}

} // namespace accord::targets::spirv
