// Two accesses of different roots are apart if the roots are, which the runtime can check. Two
// accesses of one array are apart, in different iterations of the loop, if any of these holds:
//
//  - Slices: both move by the same stride, and all that one iteration touches fits within it, as
//    row `i` does in `a[i * n + j]`.
//  - Ranges: what the whole loop touches through one lies below what it touches through the other,
//    as in `a[i] = a[i + n]`.
//  - Columns: inner loops take larger strides, and the loop's own steps fit between those, as for
//    `j` in `a[i * n + j]` with `i` inside.
//  - LLVM's dependence analysis proves it.
//
// The first three are usually inequalities on values like `n`. Those are checked at launch.

#include "passes/analysis/dependence.h"

#include "image/abi.h"
#include "ir/pointer_names.h"
#include "ir/source.h"
#include "passes/runtime_calls.h"

#include <llvm/Analysis/DependenceAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

using namespace llvm;

namespace accord::passes {
namespace {

using explain::Id;

/// An access of one array, as a formula.
struct Subscript {
  const Access *access;
  Affine::Address address;
  const SCEV *bytes;

  /// What a proof about it rests on. The tests on the way to its block narrow its range.
  using Key = std::tuple<const SCEV *, const SCEV *, const BasicBlock *>;
  [[nodiscard]] Key key() const {
    return {address.offset, bytes, access->instruction->getParent()};
  }
};

/// Formulas of the prologue. The claim that they stand for holds if none is negative.
using Margins = SmallVector<const SCEV *, 2>;

/// Gives every unknown the same large value, to tell a check that will pass from one that will not.
struct TypicalValues : SCEVRewriteVisitor<TypicalValues> {
  using SCEVRewriteVisitor::SCEVRewriteVisitor;
  const SCEV *visitUnknown(const SCEVUnknown *unknown) {
    return unknown->getType()->isIntegerTy(1) ? SE.getOne(unknown->getType())
                                              : SE.getConstant(unknown->getType(), 120);
  }
  const SCEV *visitPtrToIntExpr(const SCEVPtrToIntExpr *address) {
    return SE.getZero(address->getType());
  }
};

/// Sets the iteration number of a loop, and of the loops in it, to zero.
struct FirstIteration : SCEVRewriteVisitor<FirstIteration> {
  FirstIteration(ScalarEvolution &evolution, const Loop &loop)
      : SCEVRewriteVisitor(evolution), loop(loop) {}
  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *recurrence) {
    return loop.contains(recurrence->getLoop()) ? visit(recurrence->getStart()) : recurrence;
  }
  const Loop &loop;
};

/// Whether two pointers take turns among some roots, and never have the same one at once.
bool areSwapped(Value *one, Value *other) {
  if (!isa<PHINode>(one))
    return false;
  SmallSetVector<std::pair<Value *, Value *>, 8> pairs;
  pairs.insert({one, other});
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto [left, right] = pairs[i];
    auto *first = dyn_cast<PHINode>(left);
    auto *second = dyn_cast<PHINode>(right);
    if (first && second && first->getParent() == second->getParent())
      for (BasicBlock *from : first->blocks())
        pairs.insert(
            {first->getIncomingValueForBlock(from), second->getIncomingValueForBlock(from)});
    else if (left == right || !ir::Root::from(left) || !ir::Root::from(right))
      return false;
  }
  return true;
}

class DependenceFinder {
public:
  DependenceFinder(const ir::ParallelLoop &parallel, Affine &affine, const ir::Prologue &prologue,
                   Assumption &assumption)
      : parallel(parallel), loop(parallel.loop()), affine(affine), evolution(affine.evolution),
        prologue(prologue), assumption(assumption),
        dependences(loop.getHeader()->getParent(), &affine.analyses.aliases, &evolution,
                    &affine.analyses.loops) {}

  std::optional<explain::Message> run() {
    const ir::Blocks blocks = ir::blocksOf(loop);
    for (BasicBlock *block : blocks)
      if (const auto effect = find_if(*block, hasOpaqueEffect); effect != block->end()) {
        explain::Message why = explain::message(Id::LoopHasEffects);
        ir::pointAt(why, *effect, explain::phrase(Id::EffectIsHere));
        return why;
      }

    SmallVector<Access> accesses = accessesIn(blocks.getArrayRef());
    erase_if(accesses, [&](const Access &access) {
      return access.instruction->getParent() == loop.getHeader() ||
             all_of(access.objects,
                    [&](Value *object) { return belongsToIteration(object, loop); });
    });
    for (const Access &write : accesses)
      for (const Access &other : accesses)
        if (write.writes && (!other.writes || &write <= &other))
          if (std::optional<explain::Message> why = compare(write, other))
            return pointAtBoth(std::move(*why), write, other);
    // A reduction's result may be what the loop reads, through another name.
    for (const ir::LoopReduction &reduction : parallel.reductions())
      for (const Access &other : accesses)
        if (std::optional<explain::Message> why =
                compareObjects(accessesOf(*reduction.marker()).front(), other))
          return why;
    commit();
    return std::nullopt;
  }

  bool hasOwnPlaces(const Access &access) {
    const Subscript subscript = subscriptOf(access);
    if (!loop.isLoopInvariant(subscript.address.base) || !areApartInOneArray(subscript, subscript))
      return false;
    commit();
    return true;
  }

private:
  static explain::Message pointAtBoth(explain::Message why, const Access &write,
                                      const Access &other) {
    ir::pointAt(why, *write.instruction,
                explain::phrase(Id::StepWritesHere, nameOf(write.pointer)));
    if (&other != &write)
      ir::pointAt(why, *other.instruction,
                  explain::phrase(other.writes ? Id::StepAlsoWritesHere : Id::StepReadsHere));
    return why;
  }

  std::optional<explain::Message> compare(const Access &write, const Access &other) {
    const Subscript a = subscriptOf(write);
    const Subscript b = subscriptOf(other);
    if (loop.isLoopInvariant(a.address.base) && loop.isLoopInvariant(b.address.base) &&
        areSwapped(a.address.base, b.address.base) && tentative.use())
      return std::nullopt;
    if (a.address.base != b.address.base || !loop.isLoopInvariant(a.address.base))
      return compareObjects(write, other);
    if (!compared.insert({a.key(), b.key()}).second || areApartInOneArray(a, b))
      return std::nullopt;
    return explain::message(Id::LoopDependsOnItself, nameOf(a.address.base));
  }

  std::optional<explain::Message> compareObjects(const Access &write, const Access &other) {
    if (tentative.keepsApart(affine.analyses.aliases, write, other))
      return std::nullopt;
    const std::string written = nameOf(write.pointer);
    const std::string touched = nameOf(other.pointer);
    return written == touched ? explain::message(Id::LoopDependsOnItself, written)
                              : explain::message(Id::LoopMayOverlap, written, touched);
  }

  Subscript subscriptOf(const Access &access) {
    return {&access, affine.addressOf(access.pointer),
            access.bytes ? affine.of(access.bytes) : nullptr};
  }

  bool areApartInOneArray(const Subscript &a, const Subscript &b) {
    if (!a.bytes || !b.bytes)
      return false;
    SmallVector<Margins> checks;
    for (const std::optional<Margins> &margins : {slices(a, b), ranges(a, b), ranges(b, a)}) {
      if (!margins)
        continue;
      if (all_of(*margins, [&](const SCEV *each) { return evolution.isKnownNonNegative(each); }))
        return true;
      if (all_of(*margins, [&](const SCEV *each) {
            return !evolution.isKnownNegative(TypicalValues(evolution).visit(each));
          }))
        checks.push_back(*margins);
    }
    if (isProvedByLlvm(*a.access, *b.access))
      return true;
    const std::optional<Margins> strides = columns(a, b);
    if (!assumption.isAllowed() || (checks.empty() && !strides))
      return false;
    launchChecks.insert({{checks.begin(), checks.end()}, strides.value_or(Margins())});
    return true;
  }

  bool isProvedByLlvm(const Access &a, const Access &b) {
    if (!isa<StoreInst>(a.instruction) || !isa<LoadInst, StoreInst>(b.instruction))
      return false;
    const std::unique_ptr<Dependence> found = dependences.depends(a.instruction, b.instruction);
    const unsigned depth = loop.getLoopDepth();
    return !found || (!found->isConfused() && found->getLevels() >= depth &&
                      found->getRuntimeAssumptions().isAlwaysTrue() &&
                      found->getDirection(depth) == Dependence::DVEntry::EQ);
  }

  /// The first byte that `formula` reaches, or the one past the last, in a run of the loop.
  const SCEV *reach(const Subscript &subscript, const SCEV *formula, Side side) {
    if (side == Side::Greatest)
      formula = evolution.getAddExpr(formula, subscript.bytes);
    return Extremes(affine, prologue, subscript.access->instruction->getParent())
        .of(formula, side, &loop);
  }

  /// The least that `high - low` is in any run of the loop.
  const SCEV *margin(const SCEV *high, const SCEV *low) {
    return high && low ? overRegion(evolution.getMinusSCEV(high, low), Side::Least) : nullptr;
  }

  const SCEV *overRegion(const SCEV *formula, Side side) {
    return Extremes(affine, prologue, loop.getLoopPreheader()).of(formula, side);
  }

  const SCEV *sharedStride(const Subscript &a, const Subscript &b) {
    const SCEV *stride = affine.strideIn(a.address.offset, loop);
    return stride && !stride->isZero() && stride == affine.strideIn(b.address.offset, loop)
               ? stride
               : nullptr;
  }

  std::optional<Margins> slices(const Subscript &a, const Subscript &b) {
    const SCEV *stride = sharedStride(a, b);
    if (!stride)
      return std::nullopt;
    const SCEV *width = evolution.getAbsExpr(stride, /*IsNSW=*/true);
    const SCEV *row = evolution.getAddRecExpr(affine.constant(0), stride, &loop, SCEV::FlagAnyWrap);
    Margins margins;
    for (auto [low, high] : {std::pair(&a, &b), std::pair(&b, &a)}) {
      const SCEV *first =
          reach(*low, evolution.getMinusSCEV(low->address.offset, row), Side::Least);
      const SCEV *past =
          reach(*high, evolution.getMinusSCEV(high->address.offset, row), Side::Greatest);
      margins.push_back(margin(first ? evolution.getAddExpr(first, width) : nullptr, past));
    }
    return is_contained(margins, nullptr) ? std::nullopt : std::optional(margins);
  }

  std::optional<Margins> ranges(const Subscript &low, const Subscript &high) {
    const SCEV *gap = margin(reach(high, high.address.offset, Side::Least),
                             reach(low, low.address.offset, Side::Greatest));
    return gap ? std::optional(Margins{gap}) : std::nullopt;
  }

  /// The arguments of accord_independent: the distance, the size, then each stride and its count.
  std::optional<Margins> columns(const Subscript &a, const Subscript &b) {
    if (!sharedStride(a, b))
      return std::nullopt;
    SmallMapVector<const SCEV *, const SCEV *, 4> counts;
    const auto add = [&](const SCEV *stride, const Loop &which) {
      const SCEV *last = affine.lastIterationOf(which);
      last = last ? Extremes(affine, prologue, which.getLoopPreheader()).of(last, Side::Greatest)
                  : nullptr;
      if (!last)
        return false;
      const SCEV *count = evolution.getAddExpr(last, affine.constant(1));
      auto [entry, isNew] = counts.try_emplace(stride, count);
      entry->second = evolution.getSMaxExpr(entry->second, count);
      return true;
    };
    if (!add(sharedStride(a, b), loop))
      return std::nullopt;
    for (const Subscript *each : {&a, &b}) {
      SmallPtrSet<const SCEV *, 4> strides = {sharedStride(a, b)};
      for (const auto *inner = dyn_cast<SCEVAddRecExpr>(each->address.offset);
           inner && inner->getLoop() != &loop;
           inner = dyn_cast<SCEVAddRecExpr>(inner->getStart())) {
        const SCEV *stride = inner->getStepRecurrence(evolution);
        if (!strides.insert(stride).second || !add(stride, *inner->getLoop()))
          return std::nullopt;
      }
    }

    FirstIteration first(evolution, loop);
    const SCEV *distance =
        evolution.getMinusSCEV(first.visit(a.address.offset), first.visit(b.address.offset));
    Margins arguments = {distance, evolution.getSMaxExpr(a.bytes, b.bytes)};
    for (auto [stride, count] : counts)
      arguments.append({stride, count});
    if (!all_of(arguments, [&](const SCEV *each) { return isKnownInPrologue(each, prologue); }) ||
        !isLikelyColumn(arguments))
      return std::nullopt;
    return arguments;
  }

  /// Whether an inner stride is the larger, and the accesses are whole rows apart.
  bool isLikelyColumn(ArrayRef<const SCEV *> arguments) {
    const auto typical = [&](const SCEV *formula) {
      const auto *value = dyn_cast<SCEVConstant>(TypicalValues(evolution).visit(formula));
      return value ? std::abs(value->getAPInt().getSExtValue()) : 0;
    };
    const int64_t own = typical(arguments[2]);
    int64_t row = 0;
    for (size_t i = 4; i < arguments.size(); i += 2)
      if (typical(arguments[i]) > own)
        row = std::gcd(row, typical(arguments[i]));
    return row != 0 && typical(arguments[0]) % row < own;
  }

  Value *writeColumnCheck(PrologueWriter &writer, ArrayRef<const SCEV *> arguments) {
    const size_t count = (arguments.size() / 2) - 1;
    Records strides(writer.builder, sizeof(abi::Stride), count);
    for (size_t i = 0; i < count; ++i) {
      strides.set(offsetof(abi::Stride, bytes), writer.write(arguments[2 + (2 * i)]), i);
      strides.set(offsetof(abi::Stride, count), writer.write(arguments[3 + (2 * i)]), i);
    }
    IRBuilder<> &builder = writer.builder;
    return builder.CreateIsNotNull(
        callRuntime(builder, "accord_independent", builder.getInt64Ty(),
                    {strides.address(), builder.getInt64(count), writer.write(arguments[0]),
                     writer.write(arguments[1])}));
  }

  void commit() {
    if (tentative.isUsed() || !launchChecks.empty())
      assumption.use();
    PrologueWriter writer(evolution, prologue);
    IRBuilder<> &builder = writer.builder;
    for (const auto &[alternatives, strides] : launchChecks) {
      Value *any = strides.empty() ? builder.getFalse() : writeColumnCheck(writer, strides);
      for (const Margins &margins : alternatives) {
        Value *all = builder.getTrue();
        for (const SCEV *each : margins)
          all = builder.CreateAnd(all, builder.CreateIsNotNeg(writer.write(each)));
        any = builder.CreateOr(any, all);
      }
      prologue.require(any);
    }
  }

  const ir::ParallelLoop &parallel;
  const Loop &loop;
  Affine &affine;
  ScalarEvolution &evolution;
  const ir::Prologue &prologue;
  Assumption &assumption;
  /// A loop that stays in order must not make the region rely on anything.
  Assumption tentative{assumption.isAllowed()};
  DependenceInfo dependences;
  DenseSet<std::pair<Subscript::Key, Subscript::Key>> compared;
  using LaunchCheck = std::pair<std::vector<Margins>, Margins>;
  SetVector<LaunchCheck, std::vector<LaunchCheck>, std::set<LaunchCheck>> launchChecks;
};

} // namespace

std::optional<explain::Message> findDependence(const ir::ParallelLoop &loop, Affine &affine,
                                               const ir::Prologue &prologue,
                                               Assumption &assumption) {
  return DependenceFinder(loop, affine, prologue, assumption).run();
}

bool hasOwnPlaces(const Access &access, const ir::ParallelLoop &loop, Affine &affine,
                  const ir::Prologue &prologue, Assumption &assumption) {
  return DependenceFinder(loop, affine, prologue, assumption).hasOwnPlaces(access);
}

bool belongsToIteration(Value *object, const Loop &loop) {
  if (!isPrivate(object))
    return false;
  return loop.contains(cast<Instruction>(object)) || any_of(object->users(), [&](User *user) {
           auto *call = dyn_cast<CallInst>(user);
           if (!call || !loop.contains(call))
             return false;
           return call->getIntrinsicID() == Intrinsic::lifetime_start ||
                  (ir::isMarker(call, ir::Marker::Reduction) &&
                   ir::LoopReduction(call).partial() == object);
         });
}

std::string nameOf(Value *object) {
  for (Value *origin : objectsOf(object)) {
    if (const std::optional<ir::Root> root = ir::Root::from(origin))
      return root->name().str();
    auto *load = dyn_cast<LoadInst>(origin);
    if (!load)
      continue;
    int64_t offset = 0;
    const Value *base =
        GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
    for (Value *holder : objectsOf(load->getPointerOperand()))
      if (const std::optional<ir::Root> root = ir::Root::from(holder))
        return holder == base ? ir::nameOfPointerIn(*root, offset)
                              : explain::phrase(Id::PointerInside, root->name().str());
  }
  return explain::phrase(Id::LocalArray);
}

} // namespace accord::passes
