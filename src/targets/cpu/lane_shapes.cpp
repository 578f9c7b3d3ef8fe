#include "targets/cpu/lane_shapes.h"

#include "ir/instructions.h"
#include "ir/optimize.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/CheckedArithmetic.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::targets::cpu {
namespace {

using Stride = std::optional<int64_t>;

Stride sum(Stride left, Stride right) {
  return left && right ? checkedAdd(*left, *right) : std::nullopt;
}

Stride product(Stride stride, int64_t factor) {
  return stride ? checkedMul(*stride, factor) : std::nullopt;
}

/// An address is worked out for the first lane, which may be one that skips the access. So these
/// must be the plain arithmetic that they stand for.
void spellOutArithmetic(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    IRBuilder<> builder(&instruction);
    Value *left = nullptr;
    Value *right = nullptr;
    Value *plain = nullptr;
    if (match(&instruction, m_DisjointOr(m_Value(left), m_Value(right))))
      plain = builder.CreateAdd(left, right);
    else if (match(&instruction, m_NNegZExt(m_Value(left))))
      plain = builder.CreateSExt(left, instruction.getType());
    if (plain)
      ir::replace(instruction, plain);
  }
}

} // namespace

LaneShapes::LaneShapes(Function &function, Instruction &lane) : function(function), lane(lane) {
  ir::runPasses(function, "lower-switch,fix-irreducible,unify-loop-exits,structurizecfg,"
                          "instsimplify,loop-simplify,lcssa");
  spellOutArithmetic(function);
  dominators.recalculate(function);
  loops.analyze(dominators);
  hasOnlyForks = findForks();
  if (hasOnlyForks)
    findStrides();
}

bool LaneShapes::findForks() {
  for (BasicBlock *block : to_vector(post_order(&function))) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    if (!branch && !isa<ReturnInst>(block->getTerminator()))
      return false;
    if (!branch || branch->isUnconditional())
      continue;
    Loop *loop = loops.getLoopFor(block);
    if (loop && (loop->isLoopLatch(block) || loop->isLoopExiting(block))) {
      if (!loop->isLoopSimplifyForm() || loop->getLoopLatch() != block ||
          loop->getExitingBlock() != block)
        return false;
      forks[block] = {branch, branch->getSuccessor(0) == loop->getHeader() ? 0U : 1U, loop};
    } else {
      forks[block] = {branch, 0, nullptr};
    }
  }

  const PostDominatorTree afterwards(function);
  for (auto &[block, fork] : forks) {
    if (fork.loop)
      continue;
    fork.onwards = afterwards.dominates(fork.branch->getSuccessor(0), block) ? 1 : 0;
    if (!afterwards.dominates(fork.join(), block) || !fork.inside()->getSinglePredecessor())
      return false;
  }
  // Forks that share a join get one each, the inner ones first.
  for (BasicBlock *block : to_vector(post_order(&function))) {
    const auto found = forks.find(block);
    if (found == forks.end() || found->second.loop)
      continue;
    const Fork &fork = found->second;
    SmallSetVector<BasicBlock *, 4> ends;
    for (BasicBlock *from : predecessors(fork.join()))
      if (dominators.dominates(fork.inside(), from))
        ends.insert(from);
    if (ends.empty())
      return false;
    BasicBlock *end = SplitBlockPredecessors(fork.join(), ends.getArrayRef(), ".end", &dominators,
                                             &loops, nullptr, /*PreserveLCSSA=*/true);
    BasicBlock *join =
        SplitBlockPredecessors(fork.join(), {block, end}, ".join", &dominators, &loops, nullptr,
                               /*PreserveLCSSA=*/true);
    // The lanes that skip must get their value even when others bring none.
    for (PHINode &phi : join->phis())
      if (isa<UndefValue>(phi.getIncomingValueForBlock(end)))
        phi.setIncomingValueForBlock(end, phi.getIncomingValueForBlock(block));
  }
  return true;
}

const Fork *LaneShapes::partingAt(const BasicBlock *block) const {
  const auto fork = forks.find(block);
  return fork != forks.end() && !isUniform(fork->second.branch->getCondition()) ? &fork->second
                                                                                : nullptr;
}

const Fork *LaneShapes::joiningAt(const BasicBlock *block) const {
  for (const BasicBlock *from : predecessors(block))
    if (const Fork *fork = partingAt(from); fork && fork->join() == block)
      return fork;
  return nullptr;
}

Stride LaneShapes::strideOf(const Value *value) const {
  const auto known = strides.find(value);
  return known != strides.end() ? known->second : 0;
}

bool LaneShapes::isContiguous(const Instruction &access) const {
  Type *type = getLoadStoreType(&access);
  const DataLayout &layout = access.getDataLayout();
  return layout.getTypeSizeInBits(type) == layout.getTypeAllocSizeInBits(type) &&
         strideOf(getLoadStorePointerOperand(&access)) ==
             static_cast<int64_t>(layout.getTypeAllocSize(type));
}

// A value keeps the first stride that is found for it, or else has none.
void LaneShapes::findStrides() {
  const ReversePostOrderTraversal<Function *> order(&function);
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (BasicBlock *block : order)
      for (const Instruction &instruction : *block) {
        const Stride stride = computeStride(instruction);
        const auto [known, isNew] = strides.try_emplace(&instruction, stride);
        if (known->second && known->second != stride) {
          known->second.reset();
          hasChanged = true;
        }
        hasChanged |= isNew;
      }
}

Stride LaneShapes::strideOfPhi(const PHINode &phi) const {
  SmallSetVector<const Value *, 2> choices;
  for (const Value *value : phi.incoming_values())
    if (!isa<UndefValue>(value) && (!isa<Instruction>(value) || strides.contains(value)))
      choices.insert(value);
  if (choices.empty())
    return 0;
  // Lanes that came different ways, or left a loop at different times, bring different values.
  if (const Fork *fork = joiningAt(phi.getParent());
      fork && (fork->loop ? !fork->loop->isLoopInvariant(choices.front()) : choices.size() > 1))
    return std::nullopt;
  const Stride first = strideOf(choices.front());
  return all_of(choices, [&](const Value *each) { return strideOf(each) == first; }) ? first
                                                                                     : std::nullopt;
}

Stride LaneShapes::computeStride(const Instruction &instruction) const {
  if (&instruction == &lane)
    return 1;
  if (const auto *phi = dyn_cast<PHINode>(&instruction))
    return strideOfPhi(*phi);
  if (all_of(instruction.operand_values(), [&](const Value *each) { return isUniform(each); }))
    return 0;

  // Like the other analyses, this trusts that an index of 32 bits or more does not wrap round.
  const auto isIndex = [](const Value *value) {
    return value->getType()->isIntegerTy(32) || value->getType()->isIntegerTy(64);
  };
  const Stride left = strideOf(instruction.getOperand(0));
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
    Stride stride = left;
    for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step)
      if (!isUniform(step.getOperand()))
        stride = sum(stride, product(strideOf(step.getOperand()),
                                     static_cast<int64_t>(step.getSequentialElementStride(
                                         instruction.getDataLayout()))));
    return stride != 0 ? stride : std::nullopt;
  }
  if (!isIndex(&instruction) || !isIndex(instruction.getOperand(0)))
    return std::nullopt;
  const APInt *constant = nullptr;
  Stride stride;
  if (isa<SExtInst, TruncInst>(instruction))
    stride = left;
  else if (instruction.getOpcode() == Instruction::Add)
    stride = sum(left, strideOf(instruction.getOperand(1)));
  else if (instruction.getOpcode() == Instruction::Sub)
    stride = sum(left, product(strideOf(instruction.getOperand(1)), -1));
  else if (match(&instruction, m_Mul(m_Value(), m_APInt(constant))))
    stride = product(left, constant->getSExtValue());
  else if (match(&instruction, m_Shl(m_Value(), m_APInt(constant))) && constant->ult(31))
    stride = product(left, int64_t{1} << constant->getZExtValue());
  // Only what is made of uniform values alone is sure to be the same, to the last bit.
  return stride != 0 ? stride : std::nullopt;
}

} // namespace accord::targets::cpu
