#include "targets/cpu/reductions.h"

#include "ir/instructions.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

using Accesses = SmallVector<Instruction *>;

/// The instructions that run, or choose their value, according to which way a branch goes.
SmallVector<const Instruction *> steeredBy(const Instruction &branch,
                                           const PostDominatorTree &afterwards) {
  const BasicBlock *join = afterwards[branch.getParent()]->getIDom()->getBlock();
  SmallVector<const Instruction *> steered;
  df_iterator_default_set<const BasicBlock *> seen;
  if (join) {
    seen.insert(join);
    append_range(steered, make_pointer_range(join->phis()));
  }
  for (const BasicBlock *block : drop_begin(depth_first_ext(branch.getParent(), seen)))
    append_range(steered, make_pointer_range(*block));
  return steered;
}

/// Everything that the running value has a say in.
ir::Dependents followersOf(const Accesses &accesses, const PostDominatorTree &afterwards) {
  ir::Dependents found(from_range, make_filter_range(accesses, IsaPred<LoadInst>));
  for (size_t i = 0; i < found.size(); ++i) {
    const auto &step = cast<Instruction>(*found[i]);
    found.insert_range(step.users());
    if (step.isTerminator() && step.getNumSuccessors() > 1)
      found.insert_range(steeredBy(step, afterwards));
  }
  return found;
}

bool isIrregular(const ir::LoopReduction &reduction, const ir::Dependents &followers,
                 const Loop &loop, const DominatorTree &dominators) {
  using enum ir::ReductionOperator;
  return any_of(followers, [&](const Value *value) {
    return is_contained({And, Or}, reduction.op()) ||
           (reduction.scalarType()->isFloatingPointTy() &&
            (isa<FPExtInst>(value) ||
             !dominators.dominates(cast<Instruction>(value)->getParent(), loop.getLoopLatch())));
  });
}

/// A program that looks at the running value, to store it or to note where it grew, must see it.
bool staysUnseen(const Accesses &accesses, const ir::Dependents &followers, const Loop &loop) {
  return all_of(followers, [&](const Value *value) {
    const auto *step = cast<Instruction>(value);
    return loop.contains(step) && step->getParent() != loop.getHeader() &&
           (!step->mayHaveSideEffects() || is_contained(accesses, step));
  });
}

void giveEachIterationItsOwn(const ir::LoopReduction &reduction, const Loop &loop) {
  Accesses accesses;
  for (User *user : reduction.partial()->users())
    if (auto *access = cast<Instruction>(user);
        loop.contains(access) && access != reduction.marker())
      accesses.push_back(access);
  BasicBlock *header = loop.getHeader();
  if (accesses.empty() || loop.getExitingBlock() != header || !loop.getLoopLatch() ||
      any_of(accesses, [&](Instruction *access) {
        return access->getParent() == header ||
               getLoadStorePointerOperand(access) != reduction.partial() ||
               getLoadStoreType(access) != reduction.scalarType();
      }))
    return;
  Function &kernel = *header->getParent();
  const ir::Dependents followers = followersOf(accesses, PostDominatorTree(kernel));
  if (!isIrregular(reduction, followers, loop, DominatorTree(kernel)) ||
      !staysUnseen(accesses, followers, loop))
    return;
  auto *own = new AllocaInst(reduction.scalarType(), 0, "own", kernel.getEntryBlock().begin());
  for (Instruction *access : accesses)
    access->replaceUsesOfWith(reduction.partial(), own);
  const ir::Field field = reduction.fields().front();
  IRBuilder<> builder(header->getTerminator());
  builder.CreateStore(reduction.identityOf(field), own);
  builder.SetInsertPoint(loop.getLoopLatch()->getTerminator());
  Value *running = builder.CreateLoad(own->getAllocatedType(), reduction.partial());
  Value *share = builder.CreateLoad(own->getAllocatedType(), own);
  builder.CreateStore(reduction.combine(builder, field, running, share), reduction.partial());
}

/// If `step` keeps the larger or the smaller of the running value and another, that other one.
Value *candidateOf(Instruction &step, ArrayRef<Value *> running) {
  using namespace PatternMatch;
  Value *a = nullptr;
  Value *b = nullptr;
  const bool isChoice = match(&step, m_FMaxNum(m_Value(a), m_Value(b))) ||
                        match(&step, m_FMinNum(m_Value(a), m_Value(b))) ||
                        match(&step, m_OrdOrUnordFMax(m_Value(a), m_Value(b))) ||
                        match(&step, m_OrdOrUnordFMin(m_Value(a), m_Value(b)));
  if (!isChoice || is_contained(running, a) == is_contained(running, b))
    return nullptr;
  return is_contained(running, a) ? b : a;
}

/// The vectoriser takes a maximum only if it cannot meet a NaN. A partial result is never one, and
/// a candidate that is one changes nothing, just as the identity would not.
void ruleOutNaNs(const ir::LoopReduction &reduction) {
  const bool isMax = reduction.op() == ir::ReductionOperator::Max;
  Type *type = reduction.scalarType();
  if (!type || !type->isFloatingPointTy() ||
      !(isMax || reduction.op() == ir::ReductionOperator::Min))
    return;
  SmallVector<Value *> running;
  copy_if(reduction.partial()->users(), std::back_inserter(running), IsaPred<LoadInst>);
  for (size_t i = 0; i < running.size(); ++i) {
    Value *sofar = running[i];
    for (User *user : to_vector(sofar->users())) {
      auto &step = cast<Instruction>(*user);
      Value *candidate = candidateOf(step, running);
      if (!candidate || is_contained(running, &step) || step.use_empty())
        continue;
      IRBuilder<> builder(&step);
      Value *identity = reduction.identityOf(reduction.fields().front());
      candidate = builder.CreateSelect(
          builder.CreateFCmp(isMax ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT, candidate, identity),
          candidate, identity);
      Instruction *choice = builder.CreateIntrinsic(isMax ? Intrinsic::maxnum : Intrinsic::minnum,
                                                    type, {sofar, candidate});
      choice->setHasNoNaNs(true);
      choice->setHasNoSignedZeros(true);
      step.replaceAllUsesWith(choice);
      running.push_back(choice);
    }
  }
}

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

} // namespace

void prepareForLanes(const ir::LoopReduction &reduction, const Loop &loop) {
  for (const Loop *each : loop.getLoopsInPreorder())
    if (each->isInnermost() && reduction.scalarType())
      giveEachIterationItsOwn(reduction, *each);
  ruleOutNaNs(reduction);
  allowReordering(reduction);
}

} // namespace accord::targets::cpu
