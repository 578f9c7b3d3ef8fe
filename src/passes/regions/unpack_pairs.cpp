#include "passes/regions/unpack_pairs.h"

#include "ir/instructions.h"
#include "ir/optimize.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <array>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::passes {
namespace {

constexpr unsigned halfBits = 32;

bool isMerge(const Value *value) {
  return isa<PHINode, SelectInst>(value) && value->getType()->isIntegerTy(2 * halfBits);
}

/// `test ? a : b` on structs chooses between their addresses.
bool choosesVariable(const Instruction &instruction) {
  return isa<PHINode, SelectInst>(instruction) &&
         any_of(instruction.operand_values(), IsaPred<AllocaInst>);
}

/// Whether the load reads the whole of a struct that was chosen just before.
bool readsChosenPair(const LoadInst *load) {
  const auto *choice = dyn_cast<Instruction>(load->getPointerOperand());
  return load->isSimple() && load->getType()->isIntegerTy(2 * halfBits) && choice &&
         choosesVariable(*choice) && choice->hasOneUse() &&
         choice->getParent() == load->getParent() &&
         none_of(make_range(choice->getIterator(), load->getIterator()),
                 std::mem_fn(&Instruction::mayHaveSideEffects));
}

/// Chooses between the values and not the addresses. SROA does that only for a lone number.
void loadBeforeChoosing(LoadInst &load) {
  auto *choice = cast<Instruction>(load.getPointerOperand());
  SmallVector<std::pair<Value *, BasicBlock *>> ways;
  if (auto *phi = dyn_cast<PHINode>(choice)) {
    for (BasicBlock *from : SmallSetVector<BasicBlock *, 4>(from_range, phi->blocks())) {
      BasicBlock *edge = SplitBlockPredecessors(phi->getParent(), from, ".chosen");
      ways.emplace_back(phi->getIncomingValueForBlock(edge), edge);
    }
  } else {
    Instruction *ifTrue = nullptr;
    Instruction *ifFalse = nullptr;
    SplitBlockAndInsertIfThenElse(choice->getOperand(0), &load, &ifTrue, &ifFalse);
    ways = {{choice->getOperand(1), ifTrue->getParent()},
            {choice->getOperand(2), ifFalse->getParent()}};
  }
  PHINode *value = PHINode::Create(load.getType(), ways.size(), "", load.getParent()->begin());
  for (auto [address, block] : ways) {
    Instruction *copy = load.clone();
    copy->setOperand(0, address);
    copy->insertBefore(block->getTerminator()->getIterator());
    value->addIncoming(copy, block);
  }
  ir::replace(load, value);
  choice->eraseFromParent();
}

bool isPacked(Value *value) {
  return match(value, m_c_DisjointOr(m_Shl(m_Value(), m_SpecificInt(halfBits)), m_ZExt(m_Value())));
}

/// The merges that a packed value flows into, and those that meet them.
SmallSetVector<Instruction *, 16> mergesOfPairs(Function &function) {
  SmallSetVector<Instruction *, 16> merges;
  for (Instruction &instruction : instructions(function))
    if (isMerge(&instruction) && any_of(instruction.operand_values(), isPacked))
      merges.insert(&instruction);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows
  for (size_t i = 0; i < merges.size(); ++i) {
    SmallVector<Value *> neighbours(merges[i]->operand_values());
    append_range(neighbours, merges[i]->users());
    for (Value *neighbour : make_filter_range(neighbours, isMerge))
      merges.insert(cast<Instruction>(neighbour));
  }
  return merges;
}

/// A merge of the bits from `shift` on, whose inputs are still cut out of the whole values.
Value *halfOf(Instruction &merge, unsigned shift) {
  IRBuilder<> builder(&merge);
  const auto cut = [&](Value *whole) {
    return builder.CreateTrunc(shift ? builder.CreateLShr(whole, shift) : whole,
                               builder.getIntNTy(halfBits));
  };
  auto *phi = dyn_cast<PHINode>(&merge);
  if (!phi)
    return builder.CreateSelect(merge.getOperand(0), cut(merge.getOperand(1)),
                                cut(merge.getOperand(2)));
  PHINode *half = builder.CreatePHI(builder.getIntNTy(halfBits), phi->getNumIncomingValues());
  for (auto [whole, from] : zip(phi->incoming_values(), phi->blocks())) {
    builder.SetInsertPoint(from->getTerminator());
    // A switch may come here twice, and must bring the same value both times.
    const int earlier = half->getBasicBlockIndex(from);
    half->addIncoming(earlier >= 0 ? half->getIncomingValue(earlier) : cut(whole), from);
  }
  return half;
}

/// What cuts a half out gets it at once. InstCombine would join halves that are only ever joined.
void replaceByHalves(Instruction &merge, Value *low, Value *high) {
  IRBuilder<> builder(merge.getParent(), *merge.getInsertionPointAfterDef());
  Value *wideHigh = builder.CreateZExt(high, merge.getType());
  for (User *user : merge.users()) {
    if (isa<TruncInst>(user) && user->getType() == low->getType())
      user->replaceAllUsesWith(low);
    else if (match(user, m_LShr(m_Specific(&merge), m_SpecificInt(halfBits))))
      user->replaceAllUsesWith(wideHigh);
  }
  Value *wideLow = builder.CreateZExt(low, merge.getType());
  merge.replaceAllUsesWith(
      builder.CreateOr(builder.CreateShl(wideHigh, halfBits), wideLow, "", /*IsDisjoint=*/true));
  merge.eraseFromParent();
}

} // namespace

void unpackPairs(Function &function) {
  // Such a struct leaves memory only once its stores have been forwarded to its fields' loads.
  if (any_of(instructions(function), choosesVariable)) {
    ir::runPasses(function,
                  "gvn<no-pre;no-load-pre>,simplifycfg,sroa,instcombine<no-verify-fixpoint>");
    ir::simplify(function);
  }
  if (const SmallVector<LoadInst *> loads = ir::allOf<LoadInst>(function, readsChosenPair);
      !loads.empty()) {
    for (LoadInst *load : loads)
      if (readsChosenPair(load))
        loadBeforeChoosing(*load);
    ir::simplify(function);
  }
  const SmallSetVector<Instruction *, 16> merges = mergesOfPairs(function);
  if (merges.empty())
    return;
  const auto halves = map_to_vector(merges, [](Instruction *merge) {
    return std::array{halfOf(*merge, 0), halfOf(*merge, halfBits)};
  });
  for (auto [merge, half] : zip(merges, halves))
    replaceByHalves(*merge, half[0], half[1]);
  ir::runPasses(function, "instsimplify");
  ir::simplify(function);
}

} // namespace accord::passes
