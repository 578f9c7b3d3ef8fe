#include "targets/gpu/early_loads.h"

#include "ir/analyses.h"
#include "ir/straight_code.h"

#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

/// LLVM keeps this metadata through its passes, and drops it rather than let it become untrue.
constexpr unsigned groupKind = LLVMContext::MD_access_group;

struct PassedStore {
  StoreInst *store;
  /// Of the loads that have moved above it, whose values wait in registers.
  uint64_t bytesWaiting = 0;
};

void moveUp(LoadInst &load, MutableArrayRef<PassedStore> stores, BatchAAResults &aliases) {
  constexpr uint64_t mostBytesWaiting = 192;
  // The assembler moves a read-only load by itself.
  if (load.hasMetadata(LLVMContext::MD_invariant_load) ||
      isa<AllocaInst>(getUnderlyingObject(load.getPointerOperand())))
    return;
  const MDNode *group = load.getMetadata(groupKind);
  const uint64_t bytes = load.getDataLayout().getTypeStoreSize(load.getType());
  for (auto &[store, bytesWaiting] : reverse(stores)) {
    const bool isApart = (group && group == store->getMetadata(groupKind)) ||
                         aliases.isNoAlias(MemoryLocation::get(&load), MemoryLocation::get(store));
    const auto isAtHand = [&](const Instruction &each) {
      return each.getParent() != store->getParent() || each.comesBefore(store);
    };
    if (!isApart || bytesWaiting + bytes > mostBytesWaiting ||
        !ir::hoistValue(load.getPointerOperand(), store, isAtHand))
      return;
    load.moveBefore(store->getIterator());
    bytesWaiting += bytes;
  }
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
  ir::Analyses analyses(kernel);
  ScopedNoAliasAAResult scopes;
  analyses.aliases.addAAResult(scopes);
  BatchAAResults aliases(analyses.aliases);
  for (BasicBlock &block : kernel) {
    SmallVector<PassedStore> stores;
    for (Instruction &instruction : make_early_inc_range(block)) {
      if (auto *store = dyn_cast<StoreInst>(&instruction); store && store->isSimple())
        stores.push_back({store});
      else if (instruction.mayHaveSideEffects() && !isa<AssumeInst>(instruction))
        stores.clear();
      else if (auto *load = dyn_cast<LoadInst>(&instruction))
        moveUp(*load, stores, aliases);
    }
  }
}

} // namespace accord::targets::gpu
