#include "passes/loops/tally_reductions.h"

#include "ir/analyses.h"
#include "ir/parallel_loop.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace accord::passes {
namespace {

struct Addition {
  StoreInst *store;
  Value *amount;
};

/// `x = a[i]; a[j]++; a[i] = x + 1` is not two additions.
bool comesStraightAfter(const Instruction &store, const Instruction &load) {
  return store.getParent() == load.getParent() &&
         std::none_of(load.getIterator(), store.getIterator(),
                      std::mem_fn(&Instruction::mayWriteToMemory));
}

/// Whether all that is done with the pointer is `pointer[...] += amount`.
bool findAdditions(Value *pointer, const ir::LoopReduction &reduction,
                   SmallVectorImpl<Addition> &additions) {
  using namespace PatternMatch;
  size_t unpaired = 0;
  for (User *user : pointer->users()) {
    Value *amount = nullptr;
    Instruction *old = nullptr;
    if (isa<LoadInst>(user)) {
      ++unpaired;
    } else if (match(user,
                     m_Store(m_OneUse(m_c_Add(m_CombineAnd(m_OneUse(m_Load(m_Specific(pointer))),
                                                           m_Instruction(old)),
                                              m_Value(amount))),
                             m_Specific(pointer))) &&
               old->getType() == reduction.typeOf(reduction.fields().front()) &&
               comesStraightAfter(*cast<Instruction>(user), *old)) {
      --unpaired;
      additions.push_back({cast<StoreInst>(user), amount});
    } else if (isa<GetElementPtrInst>(user)
                   ? !findAdditions(user, reduction, additions)
                   : user != reduction.marker() && !isa<LifetimeIntrinsic>(user)) {
      return false;
    }
  }
  return unpaired == 0;
}

/// Without the reduction to say how long the target is, its root must. Returns whether it can.
bool keepExtent(const Access &target) {
  const std::optional<ir::Root> root =
      target.objects.size() == 1 ? ir::Root::from(target.objects.front()) : std::nullopt;
  if (!root || root->is(ir::Root::Variable) || root->is(ir::Root::InDataClause))
    return root.has_value();
  if (target.pointer != root->address() || !target.pointer->hasOneUse() ||
      root->is(ir::Root::OnDevice) ||
      !ir::Prologue(*target.instruction->getFunction()).knows(target.bytes))
    return false;
  root->setExtent(target.bytes);
  return true;
}

void tally(const ir::LoopReduction &reduction, const Loop &loop, Assumption &assumption) {
  const SmallVector<ir::Field> fields = reduction.fields();
  const Access target = accessesOf(*reduction.marker()).front();
  SmallVector<Addition> additions;
  if (reduction.scalarType() || reduction.op() != ir::ReductionOperator::Add ||
      fields.size() != 1 || fields.front().bytes < 4 || fields.front().bytes > 8 ||
      !findAdditions(reduction.partial(), reduction, additions) ||
      all_of(additions, [&](const Addition &each) {
        return each.store->getPointerOperand()->stripInBoundsConstantOffsets() ==
               reduction.partial();
      }))
    return;
  // A reduction that stays as it is must not make the region rely on anything.
  Assumption tentative(assumption.isAllowed());
  for (const Access &other : accessesIn(loop.getBlocks()))
    if (other.instruction != reduction.marker() && !tentative.keepsObjectsApart(target, other))
      return;
  if (!keepExtent(target))
    return;
  if (tentative.isUsed())
    assumption.use();

  for (auto [store, amount] : additions) {
    IRBuilder<>(store).CreateAtomicRMW(AtomicRMWInst::Add, store->getPointerOperand(), amount,
                                       store->getAlign(), AtomicOrdering::Monotonic);
    Value *sum = store->getValueOperand();
    store->eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructions(sum);
  }
  reduction.dissolve();
}

} // namespace

void tallyReductions(Function &region, Assumption &assumption) {
  const ir::Analyses analyses(region);
  for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(analyses.loops))
    if (!loop.parent())
      for (const ir::LoopReduction &reduction : loop.reductions())
        tally(reduction, loop.loop(), assumption);
}

} // namespace accord::passes
