#include "targets/gpu/early_loads.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

/// LLVM keeps this metadata through its passes, and drops it rather than let it become untrue.
constexpr unsigned groupKind = LLVMContext::MD_access_group;

/// Moves the arithmetic that `value` needs to before `place`, which is in the same block.
bool hoistArithmetic(Value *value, Instruction *place) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || instruction->getParent() != place->getParent() ||
      instruction->comesBefore(place))
    return true;
  if (instruction->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(instruction) ||
      !all_of(instruction->operand_values(),
              [&](Value *each) { return hoistArithmetic(each, place); }))
    return false;
  instruction->moveBefore(place->getIterator());
  return true;
}

} // namespace

void markEarlyLoads(const Loop &parallel) {
  // With a header and one more block, the order of the instructions is the order in which they run.
  if (parallel.getNumBlocks() != 2)
    return;
  MDNode *group = MDNode::getDistinct(parallel.getHeader()->getContext(), {});
  bool hasWritten = false;
  for (Instruction &instruction : *parallel.getLoopLatch()) {
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    if (pointer && isa<AllocaInst>(getUnderlyingObject(pointer)))
      continue;
    const bool isShared = pointer && isa<LoadInst>(getUnderlyingObject(pointer));
    if (isShared && (isa<StoreInst>(instruction) || !hasWritten))
      instruction.setMetadata(groupKind, group);
    hasWritten |= instruction.mayWriteToMemory();
  }
}

void moveEarlyLoads(Function &kernel) {
  for (BasicBlock &block : kernel) {
    Instruction *firstStore = nullptr;
    for (Instruction &instruction : make_early_inc_range(block)) {
      const MDNode *group = instruction.isAtomic() || instruction.isVolatile()
                                ? nullptr
                                : instruction.getMetadata(groupKind);
      const bool continues = group && firstStore && group == firstStore->getMetadata(groupKind);
      auto *load = dyn_cast<LoadInst>(&instruction);
      if (load && continues && hoistArithmetic(load->getPointerOperand(), firstStore))
        load->moveBefore(firstStore->getIterator());
      else if (instruction.mayHaveSideEffects() && !continues)
        firstStore = group && isa<StoreInst>(instruction) ? &instruction : nullptr;
    }
  }
}

} // namespace accord::targets::gpu
