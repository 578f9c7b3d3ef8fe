#include "ir/loop_order.h"

#include "ir/markers.h"
#include "ir/parallel_loop.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::ir {
namespace {

/// Whether the header holds all that makes it a loop, and that can be worked out outside `outer`.
bool hoistBounds(Loop &inner, const Loop &outer) {
  bool hoisted = false;
  const auto hoist = [&](Value *value) { return outer.makeLoopInvariant(value, hoisted); };
  return all_of(*inner.getHeader(), [&](Instruction &instruction) {
    if (auto *phi = dyn_cast<PHINode>(&instruction)) {
      const std::optional<Induction> induction = Induction::of(*phi, inner);
      return induction && hoist(induction->start) && hoist(induction->step);
    }
    return (isMarker(&instruction, Marker::Loop) || !instruction.mayReadOrWriteMemory()) &&
           all_of(instruction.operand_values(), [&](Value *operand) {
             return !inner.isLoopInvariant(operand) || hoist(operand);
           });
  });
}

bool leavesValues(const Loop &loop) {
  return any_of(loop.blocks(), [&](const BasicBlock *block) {
    return any_of(*block, [&](const Instruction &instruction) {
      return any_of(instruction.users(),
                    [&](const User *user) { return !loop.contains(cast<Instruction>(user)); });
    });
  });
}

} // namespace

bool canMoveOutwards(Loop &inner, const DominatorTree &dominators) {
  const Loop &outer = *inner.getParentLoop();
  return outer.getSubLoops().size() == 1 && outer.isLoopSimplifyForm() && outer.getExitingBlock() &&
         inner.isLoopSimplifyForm() && inner.getExitingBlock() == inner.getHeader() &&
         inner.getLoopLatch() != inner.getHeader() &&
         isa<BranchInst>(inner.getHeader()->getTerminator()) &&
         dominators.dominates(inner.getHeader(), outer.getLoopLatch()) && !leavesValues(inner) &&
         !leavesValues(outer) && hoistBounds(inner, outer);
}

// The header is the one block that moves.
void moveOutwards(Loop &inner) {
  const Loop &outer = *inner.getParentLoop();
  BasicBlock *header = inner.getHeader();
  BasicBlock *before = inner.getLoopPreheader();
  BasicBlock *latch = inner.getLoopLatch();
  BasicBlock *exit = inner.getExitBlock();
  BasicBlock *body = *find_if(successors(header), [&](BasicBlock *each) { return each != exit; });
  BasicBlock *newBefore = outer.getLoopPreheader();
  BasicBlock *newLatch =
      SplitBlockPredecessors(outer.getExitBlock(), outer.getExitingBlock(), ".next");
  BasicBlock *newExit = newLatch->splitBasicBlock(newLatch->getTerminator());
  BasicBlock *newBody = newBefore->splitBasicBlock(newBefore->getTerminator());

  for (PHINode &phi : header->phis()) {
    Instruction *next = cast<Instruction>(phi.getIncomingValueForBlock(latch))->clone();
    next->insertBefore(newLatch->getTerminator()->getIterator());
    phi.setIncomingValueForBlock(latch, next);
  }
  newLatch->getTerminator()->copyMetadata(*latch->getTerminator(), LLVMContext::MD_loop);
  latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);

  before->getTerminator()->replaceSuccessorWith(header, body);
  latch->getTerminator()->replaceSuccessorWith(header, exit);
  body->replacePhiUsesWith(header, before);
  exit->replacePhiUsesWith(header, latch);

  newBefore->getTerminator()->setSuccessor(0, header);
  newLatch->getTerminator()->setSuccessor(0, header);
  header->replacePhiUsesWith(before, newBefore);
  header->replacePhiUsesWith(latch, newLatch);
  header->getTerminator()->replaceSuccessorWith(body, newBody);
  header->getTerminator()->replaceSuccessorWith(exit, newExit);
}

} // namespace accord::ir
