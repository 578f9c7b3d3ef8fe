#include "passes/analysis/affine.h"

#include "ir/parallel_loop.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::passes {
namespace {

std::optional<ir::Induction> inductionOf(Value *value, const LoopInfo &loops) {
  auto *phi = dyn_cast<PHINode>(value);
  const Loop *loop = phi ? loops.getLoopFor(phi->getParent()) : nullptr;
  return loop ? ir::Induction::of(*phi, *loop) : std::nullopt;
}

/// Whether the branch that ends its block depends on the value.
bool reachesTest(const Instruction &value) {
  return value.isTerminator() || any_of(value.users(), [&](const User *user) {
           const auto &next = cast<Instruction>(*user);
           return next.getParent() == value.getParent() && !isa<PHINode, LoadInst>(next) &&
                  reachesTest(next);
         });
}

/// Whether that branch depends on it by way of `==` or `!=`.
bool reachesEquality(const Instruction &value) {
  if (const auto *comparison = dyn_cast<ICmpInst>(&value))
    return comparison->isEquality() && reachesTest(value);
  return any_of(value.users(), [&](const User *user) {
    const auto &next = cast<Instruction>(*user);
    return next.getParent() == value.getParent() && !isa<PHINode, LoadInst>(next) &&
           reachesEquality(next);
  });
}

/// A `char` or `short` that goes by a constant step until it equals a limit.
struct NarrowCounter {
  ir::Induction induction;
  int64_t step;
  Value *limit;

  static std::optional<NarrowCounter> of(Value *test, const LoopInfo &loops) {
    auto *comparison = dyn_cast<ICmpInst>(test);
    if (!comparison || !comparison->isEquality())
      return std::nullopt;
    const Loop *loop = loops.getLoopFor(comparison->getParent());
    for (const unsigned side : {0U, 1U}) {
      Value *counter = comparison->getOperand(side);
      if (isa<ZExtInst, SExtInst>(counter))
        counter = cast<CastInst>(counter)->getOperand(0);
      Value *limit = comparison->getOperand(1 - side);
      const std::optional<ir::Induction> induction = inductionOf(counter, loops);
      if (!induction || !loop || induction->phi->getParent() != loop->getHeader() ||
          !counter->getType()->isIntegerTy() || counter->getType()->getIntegerBitWidth() >= 32 ||
          !loop->isLoopInvariant(limit))
        continue;
      if (const auto *step = dyn_cast<ConstantInt>(induction->step); step && !step->isZero())
        return NarrowCounter{*induction, step->getSExtValue() * induction->scale, limit};
    }
    return std::nullopt;
  }

  /// Whether it is sure to meet the limit before it wraps round.
  [[nodiscard]] bool staysInRange(bool isSigned) const {
    ConstantRange low = computeConstantRange(induction.start, isSigned);
    ConstantRange high = computeConstantRange(limit, isSigned).zextOrTrunc(low.getBitWidth());
    if (step < 0)
      std::swap(low, high);
    const ConstantRange distance = high.sub(low);
    const APInt *exact = distance.getSingleElement();
    return low.icmp(isSigned ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, high) &&
           (std::abs(step) == 1 || (exact && exact->urem(std::abs(step)) == 0));
  }
};

/// A `char` or a `short` may be meant to wrap round, unless the test that ends its loop stops it.
bool mayWrap(Instruction &counter, bool isSigned, const LoopInfo &loops) {
  if (!reachesEquality(counter))
    return !reachesTest(counter);
  auto *branch = dyn_cast<BranchInst>(counter.getParent()->getTerminator());
  if (!branch || !loops.getLoopFor(counter.getParent())->isLoopExiting(counter.getParent()))
    return true;
  const std::optional<NarrowCounter> narrow = NarrowCounter::of(branch->getCondition(), loops);
  return !narrow || !narrow->staysInRange(isSigned);
}

/// The value in the first iteration of every loop.
const SCEV *startOf(const SCEV *formula) {
  while (const auto *recurrence = dyn_cast<SCEVAddRecExpr>(formula))
    formula = recurrence->getStart();
  return formula;
}

} // namespace

const SCEV *Affine::constant(int64_t value) {
  return evolution.getConstant(Type::getInt64Ty(evolution.getContext()), value, /*isSigned=*/true);
}

const SCEV *Affine::asLimit(const SCEV *formula) {
  return evolution.getUMinExpr(formula, constant(int64_t{1} << 44));
}

const SCEV *Affine::of(Value *value, bool isSigned) {
  if (const SCEV *formula = formulas.lookup({value, isSigned}))
    return formula;
  const SCEV *formula = compute(value, isSigned);
  formulas[{value, isSigned}] = formula;
  return formula;
}

const SCEV *Affine::compute(Value *value, bool isSigned) {
  Type *wide = Type::getInt64Ty(value->getContext());
  if (value->getType()->isPointerTy()) {
    const Address address = addressOf(value);
    return evolution.getAddExpr(evolution.getPtrToIntExpr(evolution.getUnknown(address.base), wide),
                                address.offset);
  }
  auto *instruction = dyn_cast<Instruction>(value);
  if (instruction && (!exactIn || exactIn->contains(instruction)))
    if (const SCEV *formula = expand(*instruction, isSigned))
      return formula;
  const SCEV *opaque = isa<ConstantInt>(value) ? evolution.getConstant(cast<ConstantInt>(value))
                                               : evolution.getUnknown(value);
  return isSigned ? evolution.getTruncateOrSignExtend(opaque, wide)
                  : evolution.getTruncateOrZeroExtend(opaque, wide);
}

const SCEV *Affine::expand(Instruction &instruction, bool isSigned) {
  const unsigned bits = instruction.getType()->getIntegerBitWidth();
  if (const std::optional<ir::Induction> induction = inductionOf(&instruction, analyses.loops);
      induction && (bits >= 32 || !mayWrap(instruction, isSigned, analyses.loops)))
    return recurrenceOf(*induction->phi, of(induction->start, isSigned));
  if (bits < 32 || bits > 64)
    return nullptr;

  Value *a = nullptr;
  Value *b = nullptr;
  uint64_t shift = 0;
  const auto term = [&](Value *value) {
    return isSigned || bits == 64 ? of(value, isSigned) : unsignedTerm(value, instruction);
  };
  const auto sum = [&](const SCEV *formula) {
    return isSigned || bits == 64 ? formula : unsignedSum(formula, instruction.getType());
  };
  if (match(&instruction, m_AddLike(m_Value(a), m_Value(b))))
    return sum(evolution.getAddExpr(term(a), term(b)));
  if (match(&instruction, m_Sub(m_Value(a), m_Value(b))))
    return sum(evolution.getMinusSCEV(term(a), term(b)));
  if (match(&instruction, m_Mul(m_Value(a), m_Value(b))))
    return evolution.getMulExpr(term(a), term(b));
  if (match(&instruction, m_Not(m_Value(a))))
    return sum(evolution.getMinusSCEV(constant(-1), term(a)));
  // These are how InstCombine writes a 64-bit index that passed through an `int` or an `unsigned`.
  if (bits == 64 &&
      match(&instruction, m_AShr(m_Shl(m_Value(a), m_SpecificInt(32)), m_SpecificInt(32))))
    return lowHalf(of(a), /*isSigned=*/true);
  if (bits == 64 && match(&instruction, m_And(m_Value(a), m_SpecificInt(0xffffffff))))
    return lowHalf(of(a), /*isSigned=*/false);
  if (match(&instruction, m_Shl(m_Value(a), m_ConstantInt(shift))) && shift < 32)
    return evolution.getMulExpr(term(a), constant(int64_t{1} << shift));
  if (match(&instruction, m_SExtLike(m_Value(a))) || match(&instruction, m_PtrToInt(m_Value(a))))
    return of(a, true);
  if (match(&instruction, m_ZExt(m_Value(a))))
    return of(a, false);
  if (match(&instruction, m_Trunc(m_Value(a))) && isa<Instruction>(a) &&
      analyses.loops.getLoopFor(cast<Instruction>(a)->getParent()))
    return bits == 32 ? lowHalf(of(a, isSigned), isSigned) : of(a, isSigned);
  if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&instruction);
      extreme && (extreme->isSigned() || bits < 64)) {
    const SCEV *left = of(extreme->getLHS(), extreme->isSigned());
    const SCEV *right = of(extreme->getRHS(), extreme->isSigned());
    // In `min(i - 1, n)`, an unsigned -1 is the largest number.
    if (!extreme->isSigned() &&
        (evolution.isKnownNegative(startOf(left)) || evolution.isKnownNegative(startOf(right))))
      return nullptr;
    return extreme->isMin() ? evolution.getSMinExpr(left, right)
                            : evolution.getSMaxExpr(left, right);
  }
  return nullptr;
}

bool Affine::varies(const Value *value) const {
  const auto *instruction = dyn_cast<Instruction>(value);
  return instruction && analyses.loops.getLoopFor(instruction->getParent()) &&
         (!exactIn || exactIn->contains(instruction));
}

bool Affine::varies(const SCEV *formula) const {
  return SCEVExprContains(formula, [&](const SCEV *part) {
    const auto *opaque = dyn_cast<SCEVUnknown>(part);
    return isa<SCEVAddRecExpr>(part) || (opaque && varies(opaque->getValue()));
  });
}

/// `i + offset` on an unsigned `i` adds -1 when `offset` is -1, and not 4294967295. So a number in
/// the top sixteenth of its range counts as negative.
const SCEV *Affine::asOffset(const SCEV *formula, Type *type) {
  const SCEV *margin = constant(int64_t{1} << (type->getIntegerBitWidth() - 4));
  const SCEV *shifted = evolution.getTruncateExpr(evolution.getAddExpr(formula, margin), type);
  return evolution.getMinusSCEV(evolution.getZeroExtendExpr(shifted, margin->getType()), margin);
}

/// The low 32 bits of a formula. Its steps are trusted not to wrap round, but its first value may
/// hold a whole 64-bit number, such as a key that packs two indices.
const SCEV *Affine::lowHalf(const SCEV *formula, bool isSigned) {
  const SCEV *start = startOf(formula);
  if (varies(start) || !SCEVExprContains(start, [&](const SCEV *part) {
        return isa<SCEVUnknown>(part) && evolution.getTypeSizeInBits(part->getType()) > 32;
      }))
    return formula;
  Type *half = Type::getInt32Ty(evolution.getContext());
  const SCEV *narrow = evolution.getTruncateExpr(start, half);
  const SCEV *wrapped = isSigned ? evolution.getSignExtendExpr(narrow, start->getType())
                                 : evolution.getZeroExtendExpr(narrow, start->getType());
  if (!isSigned && formula != start)
    wrapped = asOffset(wrapped, half);
  return evolution.getAddExpr(evolution.getMinusSCEV(formula, start), wrapped);
}

/// `i - first` starts at 0 however large the two are, so a sum's first value is wrapped as a whole.
const SCEV *Affine::unsignedSum(const SCEV *formula, Type *type) {
  const SCEV *start = startOf(formula);
  if (varies(start))
    return formula;

  const SCEV *narrow = evolution.getTruncateExpr(start, type);
  const SCEV *leading = isa<SCEVAddExpr>(narrow) ? narrow->operands().front() : narrow;
  // The constant stays outside, so that `a[i + k]` and `a[i + k + 1]` are seen to be neighbours.
  const SCEV *fixed = isa<SCEVConstant>(leading) ? leading : evolution.getZero(type);
  const SCEV *rest = evolution.getMinusSCEV(narrow, fixed);
  const auto *known = dyn_cast<SCEVConstant>(start);
  if (isa<SCEVUnknown>(rest) || (known && known->getAPInt().isIntN(type->getIntegerBitWidth())))
    return formula;
  const auto offset = [&](const SCEV *part) {
    return asOffset(evolution.getZeroExtendExpr(part, start->getType()), type);
  };
  return evolution.getAddExpr(evolution.getMinusSCEV(formula, start), offset(fixed), offset(rest));
}

const SCEV *Affine::unsignedTerm(Value *term, const Instruction &operation) {
  const SCEV *formula = of(term, /*isSigned=*/false);
  const auto *checked = dyn_cast<OverflowingBinaryOperator>(&operation);
  if (checked && checked->hasNoUnsignedWrap())
    return formula;
  if (varies(term))
    return isa<SCEVZeroExtendExpr>(formula) ? of(term, /*isSigned=*/true) : formula;
  return isa<SCEVZeroExtendExpr, SCEVConstant>(formula) ? asOffset(formula, term->getType())
                                                        : formula;
}

const SCEV *Affine::recurrenceOf(PHINode &phi, const SCEV *start) {
  const Loop *loop = analyses.loops.getLoopFor(phi.getParent());
  const ir::Induction induction = *ir::Induction::of(phi, *loop);
  const SCEV *step = evolution.getMulExpr(of(induction.step), constant(induction.scale));
  // The value that an earlier loop left behind cannot start a formula of this one.
  const auto isUsable = [&](const SCEV *part) {
    return !SCEVExprContains(part, [&](const SCEV *each) {
      const auto *recurrence = dyn_cast<SCEVAddRecExpr>(each);
      return recurrence && !recurrence->getLoop()->contains(loop);
    });
  };
  if (!isUsable(start) || !isUsable(step))
    return nullptr;
  return evolution.getAddRecExpr(start, step, loop, SCEV::FlagAnyWrap);
}

Affine::Address Affine::addressOf(Value *pointer) {
  auto *instruction = dyn_cast<Instruction>(pointer);
  if (instruction && exactIn && !exactIn->contains(instruction))
    return {pointer, constant(0)};
  if (auto *element = dyn_cast<GEPOperator>(pointer)) {
    SmallMapVector<Value *, APInt, 4> scaled;
    APInt fixed(64, 0);
    if (element->collectOffset(evolution.getDataLayout(), 64, scaled, fixed)) {
      const Address inner = addressOf(element->getPointerOperand());
      SmallVector<const SCEV *> terms = {inner.offset, evolution.getConstant(fixed)};
      for (auto &[index, scale] : scaled)
        terms.push_back(evolution.getMulExpr(of(index), evolution.getConstant(scale)));
      return {inner.base, evolution.getAddExpr(terms)};
    }
  }
  if (const std::optional<ir::Induction> induction = inductionOf(pointer, analyses.loops)) {
    const Address start = addressOf(induction->start);
    if (const SCEV *offset = recurrenceOf(*induction->phi, start.offset))
      return {start.base, offset};
  }
  return {pointer, constant(0)};
}

const SCEV *Affine::strideIn(const SCEV *formula, const Loop &loop) {
  if (evolution.isLoopInvariant(formula, &loop))
    return constant(0);
  const auto *recurrence = dyn_cast<SCEVAddRecExpr>(formula);
  if (!recurrence || !recurrence->isAffine())
    return nullptr;
  const SCEV *step = recurrence->getStepRecurrence(evolution);
  if (recurrence->getLoop() == &loop)
    return step;
  return loop.contains(recurrence->getLoop()) && evolution.isLoopInvariant(step, &loop)
             ? strideIn(recurrence->getStart(), loop)
             : nullptr;
}

std::optional<LoopTest> Affine::testOf(ICmpInst &comparison, bool staysIfTrue, const Loop &loop) {
  CmpInst::Predicate predicate =
      staysIfTrue ? comparison.getPredicate() : comparison.getInversePredicate();
  if (const std::optional<NarrowCounter> counter = NarrowCounter::of(&comparison, analyses.loops);
      counter && predicate == CmpInst::ICMP_NE) {
    // A longer step may pass the limit, and meet it some rounds later.
    if (std::abs(counter->step) != 1 && !counter->staysInRange(/*isSigned=*/true) &&
        !counter->staysInRange(/*isSigned=*/false))
      return std::nullopt;
    Type *narrow = counter->induction.phi->getType();
    const SCEV *distance = evolution.getMulExpr(
        evolution.getMinusSCEV(of(counter->limit), of(counter->induction.start)),
        constant(counter->step < 0 ? -1 : 1));
    distance = evolution.getZeroExtendExpr(evolution.getTruncateExpr(distance, narrow),
                                           distance->getType());
    return LoopTest{constant(0), distance, constant(std::abs(counter->step)), true, false, narrow};
  }
  const bool isSigned = !CmpInst::isUnsigned(predicate);
  const SCEV *low = of(comparison.getOperand(0), isSigned);
  const SCEV *high = of(comparison.getOperand(1), isSigned);
  Type *type = comparison.getOperand(0)->getType();
  // A sum may have been read as negative. The other side must then be read in the same way.
  if (!isSigned && !exactIn && type->isIntegerTy(32) &&
      any_of(ArrayRef{low, high}, [](const SCEV *side) {
        return !isa<SCEVConstant, SCEVZeroExtendExpr>(startOf(side));
      }))
    for (const SCEV **side : {&low, &high})
      if (const SCEV *start = startOf(*side); !varies(start))
        *side = evolution.getAddExpr(evolution.getMinusSCEV(*side, start), asOffset(start, type));
  const SCEV *rise = strideIn(low, loop);
  const SCEV *fall = strideIn(high, loop);
  if (!rise || !fall || predicate == CmpInst::ICMP_EQ)
    return std::nullopt;

  const SCEV *step = evolution.getMinusSCEV(rise, fall);
  const bool isInequality = predicate == CmpInst::ICMP_NE;
  const auto first = [&](const SCEV *side) {
    const auto *recurrence = dyn_cast<SCEVAddRecExpr>(side);
    return recurrence && recurrence->getLoop() == &loop ? recurrence->getStart() : side;
  };
  const bool isFullWidth = evolution.getTypeSizeInBits(type) == 64;
  if (isInequality && !isa<SCEVConstant>(step)) {
    const SCEV *direction =
        evolution.getSMaxExpr(constant(-1), evolution.getSMinExpr(constant(1), step));
    const SCEV *distance = evolution.getMinusSCEV(first(high), first(low));
    return LoopTest{constant(0),
                    evolution.getMulExpr(distance, direction),
                    evolution.getMulExpr(step, direction),
                    isSigned,
                    isFullWidth,
                    type};
  }
  if (isInequality ? evolution.isKnownNegative(step)
                   : ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate)) {
    std::swap(low, high);
    step = evolution.getNegativeSCEV(step);
  }
  if (evolution.isKnownNonPositive(step))
    return std::nullopt;

  const SCEV *past = constant(CmpInst::isNonStrictPredicate(predicate) ? 1 : 0);
  return LoopTest{first(low),  evolution.getAddExpr(first(high), past),
                  step,        isSigned,
                  isFullWidth, isInequality ? type : nullptr};
}

SmallVector<LoopTest, 1> Affine::testsOf(const Loop &loop) {
  auto *branch = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  if (!branch || !loop.isLoopExiting(loop.getHeader()) || loop.isLoopLatch(loop.getHeader()))
    return {};
  SmallVector<std::pair<Value *, bool>> parts;
  splitCondition(branch->getCondition(), loop.contains(branch->getSuccessor(0)), parts);
  SmallVector<LoopTest, 1> tests;
  for (auto [condition, holds] : parts) {
    // A part that the loop does not change allows no iterations, or any number.
    if (parts.size() > 1 && loop.isLoopInvariant(condition)) {
      const SCEV *truth = of(condition, /*isSigned=*/false);
      truth = holds ? truth : evolution.getMinusSCEV(constant(1), truth);
      tests.push_back({constant(0), evolution.getMulExpr(truth, constant(int64_t{1} << 62)),
                       constant(1), true, true, nullptr});
      continue;
    }
    auto *comparison = dyn_cast<ICmpInst>(condition);
    const std::optional<LoopTest> test =
        comparison ? testOf(*comparison, holds, loop) : std::nullopt;
    if (!test)
      return {};
    tests.push_back(*test);
  }
  return tests;
}

const SCEV *Affine::lastIterationOf(const Loop &loop) {
  const SCEV *last = nullptr;
  const SmallVector<LoopTest, 1> tests = testsOf(loop);
  for (const LoopTest &test : tests) {
    // With another way to end, the loop may be given a limit that it never reaches.
    const bool mayBeHuge = !test.isSigned && (tests.size() > 1 || !loop.getExitingBlock()) &&
                           !varies(test.high) &&
                           (test.isFullWidth || evolution.isKnownNonNegative(test.low));
    const SCEV *distance =
        evolution.getMinusSCEV(mayBeHuge ? asLimit(test.high) : test.high, test.low);
    // `!=` does not say whether its sides are signed, and a counter may pass the middle of its
    // range.
    const uint64_t bits =
        test.inequalityType ? evolution.getTypeSizeInBits(test.inequalityType) : 64;
    if (bits < 32 || (bits == 32 && !varies(distance)))
      distance = evolution.getZeroExtendExpr(
          evolution.getTruncateExpr(distance, test.inequalityType), distance->getType());
    if (!test.step->isOne())
      distance = evolution.getUDivCeilSCEV(evolution.getSMaxExpr(distance, constant(0)),
                                           evolution.getSMaxExpr(test.step, constant(1)));
    const SCEV *own = evolution.getMinusSCEV(distance, constant(1));
    last = last ? evolution.getSMinExpr(last, own) : own;
  }
  return last;
}

void splitCondition(Value *condition, bool holds,
                    SmallVectorImpl<std::pair<Value *, bool>> &parts) {
  Value *left = nullptr;
  Value *right = nullptr;
  if (match(condition, m_Not(m_Value(left)))) {
    splitCondition(left, !holds, parts);
  } else if (holds ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                   : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    splitCondition(left, holds, parts);
    splitCondition(right, holds, parts);
  } else {
    parts.emplace_back(condition, holds);
  }
}

} // namespace accord::passes
