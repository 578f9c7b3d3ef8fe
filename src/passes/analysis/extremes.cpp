#include "passes/analysis/extremes.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::passes {
namespace {

Side opposite(Side side) { return side == Side::Least ? Side::Greatest : Side::Least; }

/// The top bits of a product that is meant to wrap round.
bool isHash(Value &value, Affine &affine) {
  constexpr unsigned leastFactorBits = 16;
  OverflowingBinaryOperator *product = nullptr;
  if (match(&value, m_LShr(m_Value(), m_ConstantInt())))
    product = dyn_cast<OverflowingBinaryOperator>(cast<User>(value).getOperand(0));
  if (!product || product->hasNoSignedWrap() || product->hasNoUnsignedWrap())
    return false;
  return SCEVExprContains(affine.of(product), [](const SCEV *part) {
    const SCEV *factor = isa<SCEVMulExpr>(part)      ? part->operands().front()
                         : isa<SCEVAddRecExpr>(part) ? part->operands().back()
                                                     : nullptr;
    const auto *fixed = dyn_cast_or_null<SCEVConstant>(factor);
    return fixed && fixed->getAPInt().getSignificantBits() > leastFactorBits;
  });
}

} // namespace

bool isKnownInPrologue(const SCEV *formula, const ir::Prologue &prologue) {
  return !SCEVExprContains(formula, [&](const SCEV *part) {
    const auto *opaque = dyn_cast<SCEVUnknown>(part);
    return isa<SCEVAddRecExpr>(part) || (opaque && !prologue.knows(opaque->getValue()));
  });
}

Extremes::Extremes(Affine &affine, const ir::Prologue &prologue, BasicBlock *place)
    : affine(affine), evolution(affine.evolution), prologue(prologue), place(place) {
  const DominatorTree &dominators = affine.analyses.dominators;
  const LoopInfo &loops = affine.analyses.loops;
  for (const DomTreeNode *node = dominators.getNode(place); node->getIDom();
       node = node->getIDom()) {
    BasicBlock *above = node->getIDom()->getBlock();
    const Loop *loop = loops.getLoopFor(above);
    if (loop && loop->getHeader() == above && loop->isLoopExiting(above)) {
      const SCEV *last = loop->contains(place) ? affine.lastIterationOf(*loop) : nullptr;
      if (last && isKnownInPrologue(last, prologue))
        knownLimits.push_back(last);
      else if (last)
        notNegative.push_back(last);
      loose |= loop->contains(place) && !loop->getExitingBlock();
      continue;
    }
    auto *branch = dyn_cast<BranchInst>(above->getTerminator());
    if (!branch || !branch->isConditional()) {
      loose |= above->getTerminator()->getNumSuccessors() > 1;
      continue;
    }
    for (const unsigned side : {0, 1})
      if (dominators.dominates(BasicBlockEdge(above, branch->getSuccessor(side)), place))
        assume(branch->getCondition(), side == 0);
    // `a || b` reaches its statement by two edges, neither of which says anything.
    loose |= node->getBlock()->hasNPredecessorsOrMore(2) &&
             any_of(predecessors(node->getBlock()),
                    [](BasicBlock *from) { return from->getTerminator()->getNumSuccessors() > 1; });
  }
}

void Extremes::assume(Value *condition, bool holds) {
  SmallVector<std::pair<Value *, bool>> parts;
  splitCondition(condition, holds, parts);
  for (auto [part, value] : parts) {
    auto *comparison = dyn_cast<ICmpInst>(part);
    if (prologue.knows(part))
      knownConditions.emplace_back(part, value);
    else if (comparison && comparison->getOperand(0)->getType()->isIntegerTy())
      assumeComparison(*comparison, value);
    // Rows that a test skips, or values that it rules out, may be the very ends of the range.
    loose |= !prologue.knows(part);
  }
}

void Extremes::assumeComparison(ICmpInst &comparison, bool holds) {
  const CmpInst::Predicate predicate =
      holds ? comparison.getPredicate() : comparison.getInversePredicate();
  const SCEV *left = affine.of(comparison.getOperand(0));
  const SCEV *right = affine.of(comparison.getOperand(1));
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
    std::swap(left, right);
  if (CmpInst::isUnsigned(predicate) && !isa<Constant>(comparison.getOperand(1)) &&
      isKnownInPrologue(right, prologue))
    right = affine.asLimit(right);
  const SCEV *gap = evolution.getMinusSCEV(right, left);
  if (predicate == CmpInst::ICMP_NE) {
    notZero.push_back(gap);
  } else if (predicate == CmpInst::ICMP_EQ) {
    notNegative.append({gap, evolution.getNegativeSCEV(gap)});
  } else {
    // An unsigned test is a test of a range, provided that its larger side is a true size.
    if (CmpInst::isUnsigned(predicate)) {
      const auto *counting = dyn_cast<SCEVAddRecExpr>(right);
      const SCEV *least = counting ? counting->getStart() : right;
      if (counting ? !evolution.isKnownNonNegative(least) : evolution.isKnownNegative(least))
        return;
      notNegative.push_back(left);
    }
    const int64_t margin = CmpInst::isStrictPredicate(predicate) ? 1 : 0;
    notNegative.push_back(evolution.getMinusSCEV(gap, affine.constant(margin)));
  }
}

bool Extremes::isSettled(const SCEV *formula, const Loop *scope) {
  return scope ? evolution.isLoopInvariant(formula, scope) : isKnownInPrologue(formula, prologue);
}

const SCEV *Extremes::outermost(ArrayRef<const SCEV *> candidates, Side side) {
  if (is_contained(candidates, nullptr))
    return nullptr;
  SmallVector<const SCEV *> operands(candidates);
  return side == Side::Least ? evolution.getSMinExpr(operands) : evolution.getSMaxExpr(operands);
}

/// The first or last iteration of `loop` that reaches the place.
const SCEV *Extremes::iteration(const Loop &loop, Side side) {
  const SCEV *limit = side == Side::Least ? affine.constant(0) : affine.lastIterationOf(loop);
  if (!limit)
    return nullptr;
  if (side == Side::Greatest && (!loop.contains(place) || place == loop.getHeader())) {
    loose = true;
    return evolution.getSMaxExpr(evolution.getAddExpr(limit, affine.constant(1)),
                                 affine.constant(0));
  }
  const auto inThisLoop = [&](const SCEV *formula) {
    const auto *recurrence = dyn_cast<SCEVAddRecExpr>(formula);
    return recurrence && recurrence->getLoop() == &loop && recurrence->isAffine() ? recurrence
                                                                                  : nullptr;
  };
  const SCEV *inwards = affine.constant(side == Side::Least ? 1 : -1);
  for (const SCEV *formula : notZero)
    if (const SCEVAddRecExpr *recurrence = inThisLoop(formula);
        recurrence && recurrence->evaluateAtIteration(limit, evolution)->isZero())
      limit = evolution.getAddExpr(limit, inwards);
  for (const SCEV *formula : notNegative) {
    const SCEVAddRecExpr *recurrence = inThisLoop(formula);
    if (!recurrence || recurrence->getStepRecurrence(evolution) != inwards)
      continue;
    const SCEV *start = recurrence->getStart();
    const SCEV *tighter = side == Side::Least ? evolution.getNegativeSCEV(start) : start;
    // A limit that depends on data would spoil the one that is known.
    if (!SCEVExprContains(tighter, [&](const SCEV *part) {
          return isa<SCEVUnknown>(part) && !isKnownInPrologue(part, prologue);
        }))
      limit = outermost({limit, tighter}, opposite(side));
  }
  return limit;
}

const SCEV *Extremes::ofRecurrence(const SCEVAddRecExpr &recurrence, Side side, const Loop *scope) {
  const auto at = [&](Side end) -> const SCEV * {
    const SCEV *number = iteration(*recurrence.getLoop(), end);
    return number ? of(recurrence.evaluateAtIteration(number, evolution), side, scope) : nullptr;
  };
  if (!recurrence.isAffine())
    return nullptr;
  const SCEV *step = recurrence.getStepRecurrence(evolution);
  if (evolution.isKnownNonNegative(step))
    return at(side);
  if (evolution.isKnownNegative(step))
    return at(opposite(side));
  return outermost({at(Side::Least), at(Side::Greatest)}, side);
}

const SCEV *Extremes::ofProduct(const SCEVMulExpr &product, Side side, const Loop *scope) {
  const SCEV *left = product.getOperand(0);
  SmallVector<const SCEV *> others(drop_begin(product.operands()));
  const SCEV *right = evolution.getMulExpr(others);
  const auto times = [&](Side leftSide, Side rightSide) -> const SCEV * {
    const SCEV *a = of(left, leftSide, scope);
    const SCEV *b = of(right, rightSide, scope);
    return a && b ? evolution.getMulExpr(a, b) : nullptr;
  };
  if (isa<SCEVConstant>(left))
    return times(side, evolution.isKnownNegative(left) ? opposite(side) : side);
  using enum Side;
  return outermost({times(Least, Least), times(Least, Greatest), times(Greatest, Least),
                    times(Greatest, Greatest)},
                   side);
}

/// 1 if it is, and otherwise 0.
const SCEV *Extremes::isNegative(const SCEV *formula) {
  return evolution.getSMinExpr(
      affine.constant(1),
      evolution.getSMaxExpr(affine.constant(0), evolution.getNegativeSCEV(formula)));
}

/// The furthest that a signed number gets from zero.
const SCEV *Extremes::magnitudeOf(Value *value, const Loop *scope) {
  const SCEV *least = of(affine.of(value), Side::Least, scope);
  return outermost({least ? evolution.getNegativeSCEV(least) : nullptr,
                    of(affine.of(value), Side::Greatest, scope)},
                   Side::Greatest);
}

const SCEV *Extremes::ofRemainder(Instruction &remainder, Side side, const Loop *scope) {
  const bool isSigned = remainder.getOpcode() == Instruction::SRem;
  Value *divisor = remainder.getOperand(1);
  const SCEV *size = isSigned ? magnitudeOf(divisor, scope)
                              : of(affine.of(divisor, /*isSigned=*/false), Side::Greatest, scope);
  if (!size)
    return nullptr;
  const SCEV *zero = affine.constant(0);
  const SCEV *below = evolution.getMinusSCEV(size, affine.constant(1));
  if (!isSigned)
    return side == Side::Least ? zero : below;
  // A remainder has its dividend's sign, and is no further from zero.
  const SCEV *limit = side == Side::Least ? evolution.getNegativeSCEV(below) : below;
  const SCEV *dividend = of(affine.of(remainder.getOperand(0)), side, scope);
  return dividend ? outermost({outermost({limit, dividend}, opposite(side)), zero}, side) : limit;
}

/// A mask is mostly a size less one. A negative one rounds down, and leaves the number's own range.
const SCEV *Extremes::ofMasked(Value *number, Value *mask, Side side, const Loop *scope) {
  const SCEV *zero = affine.constant(0);
  const SCEV *own = of(affine.of(number), side, scope);
  if (!own)
    return side == Side::Least ? zero : affine.of(mask, /*isSigned=*/false);
  const SCEV *bits = affine.of(mask);
  const SCEV *rounded = side == Side::Least ? evolution.getAddExpr(own, bits) : own;
  return outermost(
      {side == Side::Least ? zero : bits, evolution.getMulExpr(isNegative(bits), rounded)}, side);
}

const SCEV *Extremes::ofQuotient(Instruction &division, bool isSigned, Side side,
                                 const Loop *scope) {
  const SCEV *zero = affine.constant(0);
  const SCEV *one = affine.constant(1);
  Value *by = division.getOperand(1);
  const auto divisorAt = [&](Side which) {
    return division.isShift() ? affine.constant(int64_t{1} << cast<ConstantInt>(by)->getZExtValue())
                              : of(affine.of(by, isSigned), which, scope);
  };
  const SCEV *dividend = of(affine.of(division.getOperand(0), isSigned), side, scope);
  const SCEV *forPositive = divisorAt(opposite(side));
  const SCEV *forNegative = divisorAt(Side::Least);
  if (!dividend || !forPositive || !forNegative)
    return nullptr;
  const SCEV *quotient = evolution.getUDivExpr(evolution.getSMaxExpr(dividend, zero),
                                               evolution.getSMaxExpr(forPositive, one));
  if (side == Side::Least)
    quotient = evolution.getMinusSCEV(
        quotient,
        evolution.getUDivCeilSCEV(evolution.getSMaxExpr(evolution.getNegativeSCEV(dividend), zero),
                                  evolution.getSMaxExpr(forNegative, one)));
  if (division.getOpcode() != Instruction::SDiv)
    return quotient;

  // A divisor that may be negative turns the range round. Only the dividend's size bounds it then.
  const SCEV *leastDivisor = of(affine.of(by), Side::Least, scope);
  if (leastDivisor && evolution.isKnownNonNegative(leastDivisor))
    return quotient;
  const SCEV *size = magnitudeOf(division.getOperand(0), scope);
  if (!leastDivisor || !size)
    return nullptr;
  return evolution.getAddExpr(quotient,
                              evolution.getMulExpr(isNegative(leastDivisor), size,
                                                   affine.constant(side == Side::Least ? -2 : 2)));
}

const SCEV *Extremes::ofOpaque(Value *value, bool isSigned, Side side, const Loop *scope) {
  loose = true;
  Value *a = nullptr;
  Value *b = nullptr;
  Value *condition = nullptr;
  if (match(value, m_Select(m_Value(condition), m_Value(a), m_Value(b)))) {
    const auto arm = [&](Value *part, bool holds) {
      Extremes inside = *this;
      inside.assume(condition, holds);
      return inside.of(affine.of(part, isSigned), side, scope);
    };
    return outermost({arm(a, true), arm(b, false)}, side);
  }
  if (auto *phi = dyn_cast<PHINode>(value);
      phi && !affine.analyses.loops.isLoopHeader(phi->getParent()))
    return outermost(map_to_vector(phi->incoming_values(),
                                   [&](Value *incoming) {
                                     return of(affine.of(incoming, isSigned), side, scope);
                                   }),
                     side);
  if (match(value, m_IRem(m_Value(), m_Value())))
    return ofRemainder(cast<Instruction>(*value), side, scope);

  // A small range, such as a byte's or a mask's, is likely to be the size of a table.
  const unsigned largestTableBits = isHash(*value, affine) ? 32 : 20;
  const ConstantRange range = computeConstantRange(value, isSigned);
  if (range.getActiveBits() <= largestTableBits && (!isSigned || range.isAllNonNegative())) {
    const APInt end = side == Side::Least ? range.getUnsignedMin() : range.getUnsignedMax();
    return affine.constant(static_cast<int64_t>(end.getZExtValue()));
  }
  if (match(value, m_UMin(m_Value(a), m_Value(b))) && (prologue.knows(a) || prologue.knows(b)))
    return side == Side::Least
               ? affine.constant(0)
               : affine.asLimit(affine.of(prologue.knows(a) ? a : b, /*isSigned=*/false));
  if (match(value, m_And(m_Value(a), m_Value(b))) && (prologue.knows(a) || prologue.knows(b)) &&
      !isa<Constant>(b))
    return prologue.knows(a) ? ofMasked(b, a, side, scope) : ofMasked(a, b, side, scope);
  const APInt *amount = nullptr;
  if ((match(value, m_Shr(m_Value(), m_APInt(amount))) && amount->ult(63)) ||
      match(value, m_IDiv(m_Value(), m_Value())))
    return ofQuotient(cast<Instruction>(*value), isSigned, side, scope);
  return nullptr;
}

const SCEV *Extremes::of(const SCEV *formula, Side side, const Loop *scope) {
  if (isSettled(formula, scope))
    return formula;
  if (budget == 0)
    return nullptr;
  --budget;
  if (const auto *recurrence = dyn_cast<SCEVAddRecExpr>(formula))
    return ofRecurrence(*recurrence, side, scope);
  if (const auto *product = dyn_cast<SCEVMulExpr>(formula))
    return ofProduct(*product, side, scope);
  if (const auto *opaque = dyn_cast<SCEVUnknown>(formula))
    return ofOpaque(opaque->getValue(), true, side, scope);
  if (isa<SCEVSignExtendExpr, SCEVZeroExtendExpr>(formula)) {
    const auto *opaque = dyn_cast<SCEVUnknown>(formula->operands().front());
    return opaque ? ofOpaque(opaque->getValue(), isa<SCEVSignExtendExpr>(formula), side, scope)
                  : nullptr;
  }
  if (const auto *quotient = dyn_cast<SCEVUDivExpr>(formula)) {
    const SCEV *dividend = of(quotient->getLHS(), side, scope);
    return dividend && isSettled(quotient->getRHS(), scope)
               ? evolution.getUDivExpr(dividend, quotient->getRHS())
               : nullptr;
  }
  if (!isa<SCEVAddExpr, SCEVMinMaxExpr>(formula))
    return nullptr;

  // These grow with each operand, but the operands need not be at their extremes together.
  loose |= count_if(formula->operands(), [&](auto *part) { return !isSettled(part, scope); }) > 1;
  auto operands =
      map_to_vector(formula->operands(), [&](const SCEV *part) { return of(part, side, scope); });
  if (formula->getSCEVType() == (side == Side::Greatest ? scSMinExpr : scSMaxExpr)) {
    loose |= is_contained(operands, nullptr);
    erase(operands, nullptr);
  }
  if (operands.empty() || is_contained(operands, nullptr))
    return nullptr;
  return isa<SCEVAddExpr>(formula) ? evolution.getAddExpr(operands)
                                   : evolution.getMinMaxExpr(formula->getSCEVType(), operands);
}

PrologueWriter::PrologueWriter(ScalarEvolution &evolution, const ir::Prologue &prologue)
    : builder(prologue.end()), expander(evolution, "known", /*PreserveLCSSA=*/false) {}

Value *PrologueWriter::write(const SCEV *formula) {
  return expander.expandCodeFor(formula, formula->getType(), builder.GetInsertPoint());
}

Value *PrologueWriter::isReached(ArrayRef<std::pair<Value *, bool>> conditions,
                                 ArrayRef<const SCEV *> limits) {
  Value *reached = builder.getTrue();
  for (auto [condition, holds] : conditions)
    reached = builder.CreateLogicalAnd(holds ? condition : builder.CreateNot(condition), reached);
  for (const SCEV *limit : limits)
    reached = builder.CreateLogicalAnd(builder.CreateIsNotNeg(write(limit)), reached);
  return builder.CreateFreeze(reached);
}

} // namespace accord::passes
