#include "passes/steps/find_steps.h"

#include "image/abi.h"
#include "ir/calls.h"
#include "ir/maths.h"
#include "ir/straight_code.h"
#include "passes/analysis/accesses.h"

#include <llvm/Analysis/ScalarEvolutionDivision.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::ParallelLoop;

/// For one cell.
constexpr uint64_t mostWork = 200;
/// To both sides together, in a step of one dimension and of two.
constexpr std::array<int64_t, 2> mostReach = {16, 4};

bool isCheap(const Instruction &instruction) {
  const Function *callee = ir::namedCallee(instruction);
  if (const std::optional<StringRef> maths = callee ? ir::mathsFunctionOf(*callee) : std::nullopt)
    return ir::isOneInstruction(*maths);
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return ir::isArithmetic(*call) ||
           (call->isAssumeLikeIntrinsic() && !call->isLifetimeStartOrEnd());
  if (isa<CallBase>(instruction))
    return ir::isMarker(&instruction, ir::Marker::Loop);
  if (isa<LoadInst, StoreInst>(instruction))
    return !instruction.isVolatile() && !instruction.isAtomic();
  return isa<PHINode>(instruction) || ir::isArithmetic(instruction);
}

/// Addresses and loop control cost nothing, since a tile has its own.
uint64_t costOf(const Instruction &instruction) {
  constexpr uint64_t costOfDivision = 16;
  using namespace PatternMatch;
  if (match(&instruction, m_FDiv(m_Value(), m_Value())) || match(&instruction, m_Sqrt(m_Value())) ||
      instruction.getOpcode() == Instruction::FRem ||
      (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))))
    return costOfDivision * (instruction.getType()->getScalarSizeInBits() > 32 ? 2 : 1);
  return isa<LoadInst, StoreInst, FPMathOperator, SelectInst>(instruction) ? 1 : 0;
}

/// Null unless the formula has exactly one.
Value *soleVariableOf(const SCEV *formula) {
  SmallSetVector<Value *, 2> variables;
  SCEVExprContains(formula, [&](const SCEV *part) {
    if (const auto *opaque = dyn_cast<SCEVUnknown>(part))
      variables.insert(opaque->getValue());
    return false;
  });
  return variables.size() == 1 ? variables.front() : nullptr;
}

class Finder {
public:
  explicit Finder(Affine &affine) : affine(affine), evolution(affine.evolution) {}

  /// Returns false if the loop cannot be the step's next stage.
  bool addStage(const ParallelLoop &loop) {
    TimeStep::Stage &stage = step.stages.emplace_back(nestOf(loop), nullptr);
    const Nest &nest = stage.nest;
    if (nest.size() > 2 || nest.size() != step.stages.front().nest.size() ||
        !nest.back().loop().isInnermost() || !all_of(nest, isPlain) ||
        any_of(nest, [](const ParallelLoop &each) { return each.role() > ir::Role::Axis1; }))
      return false;
    for (BasicBlock *block : loop.loop().blocks())
      for (const Instruction &instruction : *block) {
        if (!isCheap(instruction))
          return false;
        work += costOf(instruction);
      }
    const SmallVector<Access> accesses = accessesIn(loop.loop().getBlocks());
    const Access *store = find_if(accesses, [](const Access &each) { return each.writes; });
    const SCEV *own = store != accesses.end() ? cellOf(*store) : nullptr;
    return work <= mostWork && own && findBox(stage, own) &&
           all_of(accesses, [&](const Access &each) { return addAccess(stage, each, own); });
  }

  std::optional<TimeStep> finish() {
    std::ranges::partition(step.arrays, &TimeStep::Array::cellBytes);
    for (TimeStep::Stage &stage : step.stages) {
      erase_if(stage.touches, [&](const auto &each) { return arrayAt(each.base).cellBytes == 0; });
      for (const TimeStep::Touch &touch : stage.touches) {
        arrayAt(touch.base).isReadAround |= touch.offset != Cells{};
        for (const unsigned axis : {0, 1}) {
          stage.before[axis] = std::max(stage.before[axis], -touch.offset[axis]);
          stage.after[axis] = std::max(stage.after[axis], touch.offset[axis]);
        }
      }
    }
    const Cells before = step.reach(&TimeStep::Stage::before);
    const Cells after = step.reach(&TimeStep::Stage::after);
    const auto isWrittenTable = [](const TimeStep::Array &each) {
      return each.isWritten && each.cellBytes == 0;
    };
    // An array that this step only reads may change places with one that it writes.
    const auto mayCarryState = [&](const TimeStep::Array &read) {
      return read.isReadAround && any_of(step.arrays, [&](const TimeStep::Array &each) {
               return each.isWritten && each.cellBytes == read.cellBytes;
             });
    };
    if (std::max(before[0] + after[0], before[1] + after[1]) > reachLimit() ||
        step.arrays.size() > abi::Step::mostFields || any_of(step.arrays, isWrittenTable) ||
        none_of(step.arrays, mayCarryState) || (step.hasColumns() && !waitsForMemory()))
      return std::nullopt;
    return std::move(step);
  }

private:
  [[nodiscard]] int64_t reachLimit() const { return mostReach[step.hasColumns() ? 1 : 0]; }

  /// Tiles in a plane repeat much of their neighbours' work, which pays only if that costs little.
  [[nodiscard]] bool waitsForMemory() const {
    constexpr uint64_t workOfThreadStart = 24;
    constexpr uint64_t workOfByte = 2;
    uint64_t hidden = workOfThreadStart * step.stages.size();
    for (const TimeStep::Array &array : step.arrays)
      hidden += workOfByte * array.cellBytes;
    return work <= hidden;
  }

  TimeStep::Array &arrayAt(Value *base) {
    return *find_if(step.arrays, [&](const TimeStep::Array &each) { return each.base == base; });
  }

  /// Null unless the access is to one aligned element of an array.
  const SCEV *cellOf(const Access &access) {
    const auto bytes = static_cast<uint64_t>(access.constantBytes().value_or(0));
    if (!is_contained({1U, 2U, 4U, 8U}, bytes) || getLoadStoreAlignment(access.instruction) < bytes)
      return nullptr;
    const SCEV *cell = nullptr;
    const SCEV *rest = nullptr;
    SCEVDivision::divide(evolution, affine.addressOf(access.pointer).offset,
                         affine.of(access.bytes), &cell, &rest);
    return rest->isZero() ? withCommonPitch(cell) : nullptr;
  }

  const SCEV *withCommonPitch(const SCEV *cell) {
    const Nest &nest = step.stages.back().nest;
    const auto *rows =
        find_if(nest, [](const ParallelLoop &each) { return each.role() == ir::Role::Axis1; });
    const SCEV *pitch =
        step.pitch && rows != nest.end() ? affine.strideIn(cell, rows->loop()) : nullptr;
    Value *own = pitch ? soleVariableOf(pitch) : nullptr;
    Value *common = own ? soleVariableOf(step.pitch) : nullptr;
    if (!common || own == common || own->getType() != common->getType() ||
        !isFixed(step.stages.back(), pitch))
      return cell;
    step.equalities.insert({own, common});
    ValueToSCEVMapTy same = {{own, evolution.getUnknown(common)}};
    return SCEVParameterRewriter::rewrite(cell, evolution, same);
  }

  /// The nest must walk `cell` along rows, and from one row to the next.
  bool findBox(TimeStep::Stage &stage, const SCEV *cell) {
    const SCEV *pitch = affine.constant(1);
    for (const ParallelLoop &loop : stage.nest) {
      const SCEV *stride = affine.strideIn(cell, loop.loop());
      if (!stride || (loop.role() == ir::Role::Axis0 && !stride->isOne()))
        return false;
      pitch = loop.role() == ir::Role::Axis0 ? pitch : stride;
    }
    stage.start = cell;
    for (const ParallelLoop &loop : reverse(stage.nest))
      if (const auto *walk = dyn_cast<SCEVAddRecExpr>(stage.start);
          walk && walk->getLoop() == &loop.loop())
        stage.start = walk->getStart();
    return isFixed(stage, pitch) && isFixed(stage, stage.start) &&
           pitch == (step.pitch = step.pitch ? step.pitch : pitch);
  }

  bool isFixed(const TimeStep::Stage &stage, const SCEV *formula) {
    return evolution.isLoopInvariant(formula, &stage.nest.front().loop()) &&
           !evolution.containsAddRecurrence(formula);
  }

  /// Any way to split a distance into rows and columns is right, and the shortest is the best.
  std::optional<Cells> split(const SCEV *distance) {
    std::optional<Cells> best;
    for (int64_t rows = -reachLimit(); rows <= reachLimit(); ++rows) {
      const auto *rest = dyn_cast<SCEVConstant>(evolution.getMinusSCEV(
          distance, evolution.getMulExpr(step.pitch, affine.constant(rows))));
      if (rest && rest->getAPInt().abs().ule(step.hasColumns() ? reachLimit() : 0) &&
          (!best || rest->getAPInt().abs().ult(std::abs((*best)[0]))))
        best = {rest->getAPInt().getSExtValue(), rows};
    }
    return best;
  }

  bool addAccess(TimeStep::Stage &stage, const Access &access, const SCEV *own) {
    Value *base = affine.addressOf(access.pointer).base;
    if (isa<Constant>(base))
      return !access.writes;
    if (!stage.nest.front().loop().isLoopInvariant(base) || any_of(access.objects, isPrivate))
      return false;
    const SCEV *cell = cellOf(access);
    const std::optional<Cells> offset =
        cell ? split(evolution.getMinusSCEV(cell, own)) : std::nullopt;
    const uint64_t bytes = offset ? *access.constantBytes() : 0;
    const size_t number = step.stages.size() - 1;
    if (none_of(step.arrays, [&](const TimeStep::Array &each) { return each.base == base; })) {
      step.arrays.push_back({base, bytes});
      if (affine.analyses.dominators.dominates(access.instruction->getParent(),
                                               stage.nest.back().loop().getLoopLatch()))
        step.arrays.back().replacedBy = number;
    }
    TimeStep::Array &array = arrayAt(base);
    if (!access.writes && array.replacedBy == number)
      array.replacedBy.reset();
    array.cellBytes = array.cellBytes == bytes ? bytes : 0;
    array.isWritten |= access.writes;
    if (offset)
      stage.touches.push_back({access.instruction, base, *offset});
    return !access.writes || offset == Cells{};
  }

  Affine &affine;
  ScalarEvolution &evolution;
  TimeStep step;
  uint64_t work = 0;
};

} // namespace

Cells TimeStep::reach(Cells Stage::*side) const {
  Cells sum{};
  for (const Stage &stage : stages)
    sum = {sum[0] + (stage.*side)[0], sum[1] + (stage.*side)[1]};
  return sum;
}

std::optional<TimeStep> findTimeStep(const Loop *loop, Affine &affine) {
  const LoopInfo &loops = affine.analyses.loops;
  const std::vector<Loop *> &inside = loop ? loop->getSubLoops() : loops.getTopLevelLoops();
  const auto first = find_if(inside, [&](const Loop *one) {
    return all_of(inside, [&](const Loop *other) {
      return affine.analyses.dominators.dominates(one->getHeader(), other->getHeader());
    });
  });
  std::optional<ParallelLoop> stage =
      first != inside.end() ? ParallelLoop::of(**first) : std::nullopt;
  if (!stage || stage->parent())
    return std::nullopt;
  Finder finder(affine);
  for (size_t count = 1; stage && finder.addStage(*stage); ++count) {
    if (count == inside.size())
      return finder.finish();
    stage = allAfter(*stage, ir::isArithmetic) ? loopAfter(*stage, loops) : std::nullopt;
  }
  return std::nullopt;
}

bool isTimeStep(Function &region) {
  ir::Analyses analyses(region);
  Affine affine(analyses);
  return findTimeStep(nullptr, affine).has_value();
}

} // namespace accord::passes
