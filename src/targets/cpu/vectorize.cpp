#include "targets/cpu/vectorize.h"

#include "ir/markers.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

void allowReordering(const ir::LoopReduction &reduction) {
  SmallSetVector<Value *, 8> running;
  running.insert(reduction.partial());
  for (size_t i = 0; i < running.size(); ++i)
    for (User *user : running[i]->users()) {
      auto *step = cast<Instruction>(user);
      const auto *call = dyn_cast<IntrinsicInst>(step);
      const bool isArithmetic = (isa<BinaryOperator>(step) && isa<FPMathOperator>(step)) ||
                                (call && call->getIntrinsicID() == Intrinsic::fmuladd);
      if (isArithmetic)
        step->setHasAllowReassoc(true);
      if (isArithmetic || isa<LoadInst, GetElementPtrInst, PHINode, SelectInst>(step))
        running.insert(step);
    }
}

/// One iteration's private memory is the next one's too.
bool touchesOnlySharedMemory(const Instruction &instruction) {
  const Value *pointer = getLoadStorePointerOperand(&instruction);
  if (!pointer || instruction.isAtomic())
    return false;
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return none_of(objects, [](const Value *object) {
    return isa<AllocaInst>(object) || isNoAliasCall(object);
  });
}

} // namespace

void allowVectorLanes(const ir::ParallelLoop &loop) {
  for (const ir::LoopReduction &reduction : loop.reductions())
    allowReordering(reduction);

  LLVMContext &context = loop.marker()->getContext();
  MDNode *group = MDNode::getDistinct(context, {});
  for (BasicBlock *block : loop.loop().blocks())
    for (Instruction &instruction : *block)
      if (touchesOnlySharedMemory(instruction))
        instruction.setMetadata(
            LLVMContext::MD_access_group,
            uniteAccessGroups(instruction.getMetadata(LLVMContext::MD_access_group), group));
  MDNode *promise =
      MDNode::get(context, {MDString::get(context, "llvm.loop.parallel_accesses"), group});
  loop.loop().setLoopID(
      makePostTransformationMetadata(context, loop.loop().getLoopID(), {}, promise));
}

} // namespace accord::targets::cpu
