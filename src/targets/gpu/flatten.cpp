#include "targets/gpu/flatten.h"

#include "ir/instructions.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

constexpr size_t mostGuarded = 120;
constexpr unsigned spareBytes = 8;

bool isHint(const Instruction &instruction) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return intrinsic && intrinsic->isAssumeLikeIntrinsic() && intrinsic->getType()->isVoidTy();
}

bool canBeGuarded(const Instruction &instruction) {
  if (isa<LoadInst, StoreInst>(instruction))
    return !instruction.isAtomic() && !instruction.isVolatile() &&
           getLoadStoreAlignment(&instruction) <= spareBytes &&
           instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction)) <=
               spareBytes;
  return isa<BranchInst, PHINode>(instruction) || isHint(instruction) ||
         isSafeToSpeculativelyExecute(&instruction);
}

class Flattener {
public:
  explicit Flattener(Function &kernel)
      : kernel(kernel), afterwards(kernel), builder(kernel.getContext()) {}

  [[nodiscard]] bool suits() const {
    size_t guarded = 0;
    for (const BasicBlock &block : kernel) {
      if (!isa<BranchInst, ReturnInst>(block.getTerminator()))
        return false;
      if (alwaysRuns(block))
        continue;
      guarded += block.size();
      if (!all_of(block, canBeGuarded))
        return false;
    }
    return guarded != 0 && guarded <= mostGuarded;
  }

  void run() {
    const auto order = to_vector(ReversePostOrderTraversal<Function *>(&kernel));
    for (BasicBlock *block : order) {
      builder.SetInsertPoint(block, block->getFirstInsertionPt());
      Value *runs = alwaysRuns(*block) ? builder.getTrue() : anyWayInto(*block);
      conditions[block] = runs;
      for (PHINode &phi : make_early_inc_range(block->phis()))
        choose(phi);
      if (!alwaysRuns(*block))
        for (Instruction &instruction :
             make_early_inc_range(make_range(builder.GetInsertPoint(), std::prev(block->end()))))
          guard(instruction, runs);
    }
    for (auto [block, next] : zip(order, drop_begin(order)))
      ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(next));
    for (BasicBlock *block : drop_begin(order))
      MergeBlockIntoPredecessor(block);
  }

private:
  [[nodiscard]] bool alwaysRuns(const BasicBlock &block) const {
    return afterwards.dominates(&block, &kernel.getEntryBlock());
  }

  Value *wayFrom(BasicBlock *from, BasicBlock *to) {
    const auto *branch = cast<BranchInst>(from->getTerminator());
    if (from->getUniqueSuccessor())
      return conditions.at(from);
    Value *test = branch->getCondition();
    return builder.CreateLogicalAnd(conditions.at(from),
                                    branch->getSuccessor(0) == to ? test : builder.CreateNot(test));
  }

  Value *anyWayInto(BasicBlock &block) {
    Value *any = builder.getFalse();
    for (BasicBlock *from : predecessors(&block))
      any = builder.CreateOr(any, wayFrom(from, &block));
    return any;
  }

  void choose(PHINode &phi) {
    Value *chosen = phi.getIncomingValue(0);
    for (auto [from, value] : drop_begin(zip(phi.blocks(), phi.incoming_values())))
      chosen = builder.CreateSelect(wayFrom(from, phi.getParent()), value, chosen);
    ir::replace(phi, chosen);
  }

  void guard(Instruction &instruction, Value *runs) {
    if (isHint(instruction)) {
      instruction.eraseFromParent();
      return;
    }
    builder.SetInsertPoint(&instruction);
    Value *pointer = getLoadStorePointerOperand(&instruction);
    instruction.dropUBImplyingAttrsAndMetadata({LLVMContext::MD_invariant_load});
    if (!pointer)
      return;
    const auto unless = [&](unsigned operand, Value *skipped) {
      instruction.setOperand(operand,
                             builder.CreateSelect(runs, instruction.getOperand(operand), skipped));
    };
    if (isa<LoadInst>(instruction)) {
      if (!isa<AllocaInst>(pointer))
        unless(LoadInst::getPointerOperandIndex(), spareWord());
    } else if (isa<AllocaInst>(pointer)) {
      unless(0, builder.CreateLoad(instruction.getOperand(0)->getType(), pointer));
    } else {
      unless(StoreInst::getPointerOperandIndex(), Constant::getNullValue(pointer->getType()));
    }
  }

  Constant *spareWord() {
    Type *word = builder.getIntNTy(8 * spareBytes);
    return ConstantExpr::getAddrSpaceCast(
        kernel.getParent()->getOrInsertGlobal(
            "accord_spare", word,
            [&] {
              auto *spare =
                  new GlobalVariable(*kernel.getParent(), word, /*isConstant=*/false,
                                     GlobalValue::InternalLinkage, Constant::getNullValue(word),
                                     "accord_spare", nullptr, GlobalValue::NotThreadLocal,
                                     /*AddressSpace=*/1, /*isExternallyInitialized=*/true);
              spare->setAlignment(Align(spareBytes));
              return spare;
            }),
        builder.getPtrTy());
  }

  Function &kernel;
  const PostDominatorTree afterwards;
  IRBuilder<> builder;
  /// Whether the program would have run each block.
  DenseMap<const BasicBlock *, Value *> conditions;
};

} // namespace

void flattenBranches(Function &kernel) {
  if (Flattener flattener(kernel); flattener.suits())
    flattener.run();
}

// Until then, a store that is not to happen has a null address.
bool isStoreCondition(const User &user, const Value &value) {
  using namespace PatternMatch;
  return match(&user, m_OneUse(m_Select(m_Specific(&value), m_Value(), m_Zero()))) &&
         match(user.user_back(), m_Store(m_Value(), m_Specific(&user)));
}

Value *takeCondition(StoreInst &store) {
  using namespace PatternMatch;
  Value *condition = nullptr;
  Value *address = nullptr;
  if (!match(store.getPointerOperand(), m_Select(m_Value(condition), m_Value(address), m_Zero())))
    return nullptr;
  store.setOperand(StoreInst::getPointerOperandIndex(), address);
  return condition;
}

} // namespace accord::targets::gpu
