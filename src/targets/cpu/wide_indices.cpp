#include "targets/cpu/wide_indices.h"

#include "ir/instructions.h"
#include "ir/parallel_loop.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::targets::cpu {
namespace {

class IndexWidener {
public:
  explicit IndexWidener(Function &kernel) : dominators(kernel), loops(dominators) {}

  /// Null if no counter is in it, since nothing would be gained.
  Value *widen(Value *narrow) {
    auto *instruction = dyn_cast<Instruction>(narrow);
    if (!instruction)
      return nullptr;
    if (const auto found = known.find(narrow); found != known.end())
      return found->second;
    known[narrow] = nullptr;
    auto *phi = dyn_cast<PHINode>(narrow);
    Value *wide = phi ? widenCounter(*phi) : widenArithmetic(*instruction);
    return known[narrow] = wide;
  }

  /// A counter that is widened should not have to live on for the sake of its loop's test.
  void widenTest(ICmpInst &test) {
    if (test.isUnsigned() && !test.hasSameSign())
      return;
    if (none_of(test.operand_values(),
                [&](Value *side) { return isa<PHINode>(side) && known.lookup(side); }))
      return;
    IRBuilder<> builder(&test);
    Value *left = extend(builder, test.getOperand(0));
    ir::replace(test, builder.CreateICmp(test.getSignedPredicate(), left,
                                         extend(builder, test.getOperand(1))));
  }

private:
  Value *extend(IRBuilderBase &builder, Value *narrow) {
    Value *wide = widen(narrow);
    return wide ? wide : builder.CreateSExt(narrow, builder.getInt64Ty());
  }

  Value *widenCounter(PHINode &phi) {
    const Loop *loop = loops.getLoopFor(phi.getParent());
    const auto induction = loop ? ir::Induction::of(phi, *loop) : std::nullopt;
    if (!induction)
      return nullptr;
    auto *next = cast<BinaryOperator>(phi.getIncomingValueForBlock(loop->getLoopLatch()));
    if (!next->hasNoSignedWrap())
      return nullptr;
    IRBuilder<> builder(loop->getLoopPreheader()->getTerminator());
    Value *start = extend(builder, induction->start);
    Value *step = extend(builder, induction->step);
    PHINode *wide = IRBuilder<>(&phi).CreatePHI(start->getType(), 2);
    wide->addIncoming(start, loop->getLoopPreheader());
    builder.SetInsertPoint(next);
    wide->addIncoming(induction->scale < 0 ? builder.CreateNSWSub(wide, step)
                                           : builder.CreateNSWAdd(wide, step),
                      loop->getLoopLatch());
    return wide;
  }

  Value *widenArithmetic(Instruction &narrow) {
    const bool isSum = match(&narrow, m_NSWAddLike(m_Value(), m_Value()));
    if (!isSum && !match(&narrow, m_NSWSub(m_Value(), m_Value())) &&
        !match(&narrow, m_NSWMul(m_Value(), m_Value())) &&
        !match(&narrow, m_NSWShl(m_Value(), m_ConstantInt())))
      return nullptr;
    if (none_of(narrow.operand_values(), [&](Value *operand) { return widen(operand); }))
      return nullptr;
    IRBuilder<> builder(&narrow);
    Value *left = extend(builder, narrow.getOperand(0));
    Value *right = extend(builder, narrow.getOperand(1));
    BinaryOperator *wide = BinaryOperator::Create(
        isSum ? Instruction::Add : cast<BinaryOperator>(narrow).getOpcode(), left, right);
    wide->setHasNoSignedWrap();
    return builder.Insert(wide);
  }

  DominatorTree dominators;
  LoopInfo loops;
  DenseMap<Value *, Value *> known;
};

} // namespace

void widenIndices(Function &kernel) {
  IndexWidener widener(kernel);
  const auto isIndex = [](CastInst *cast) {
    return match(cast, m_SExtLike(m_Value())) && cast->getSrcTy()->isIntegerTy(32) &&
           cast->getDestTy()->isIntegerTy(64) && any_of(cast->users(), IsaPred<GetElementPtrInst>);
  };
  for (CastInst *index : ir::allOf<CastInst>(kernel, isIndex))
    if (Value *wide = widener.widen(index->getOperand(0)))
      ir::replace(*index, wide);
  for (ICmpInst *test : ir::allOf<ICmpInst>(kernel))
    widener.widenTest(*test);
}

} // namespace accord::targets::cpu
