#include "passes/loops/fuse_loops.h"

#include "ir/analyses.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"
#include "ir/source.h"
#include "ir/straight_code.h"
#include "passes/analysis/affine.h"
#include "passes/analysis/dependence.h"
#include "passes/loops/nests.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::ParallelLoop;

/// Of the code between two loops, what must go before the first; the rest will follow the second.
/// Nothing if some of it can do neither.
std::optional<SmallVector<Instruction *>> planMoves(const ParallelLoop &first,
                                                    const ParallelLoop &second) {
  const auto touchedBy = [](const ParallelLoop &loop) {
    SmallPtrSet<const Value *, 8> objects;
    for (const Access &access : accessesIn(loop.loop().getBlocks()))
      objects.insert_range(access.objects);
    return objects;
  };
  SmallPtrSet<const Value *, 8> tiedToFirst = touchedBy(first);
  const SmallPtrSet<const Value *, 8> tiedToSecond = touchedBy(second);
  SmallVector<Instruction *> early;
  SmallPtrSet<Value *, 8> late;
  for (BasicBlock *block : ir::straightBlocksFrom(first.exit()))
    for (Instruction &instruction : drop_end(*block)) {
      const Value *memory = localMemoryOf(instruction);
      if (!memory && !ir::isArithmetic(instruction))
        return std::nullopt;
      if (!tiedToFirst.contains(memory) &&
          none_of(instruction.operand_values(), [&](Value *each) { return late.contains(each); })) {
        early.push_back(&instruction);
        continue;
      }
      if (tiedToSecond.contains(memory) || any_of(instruction.users(), [&](User *user) {
            return second.loop().contains(cast<Instruction>(user));
          }))
        return std::nullopt;
      late.insert(&instruction);
      if (memory)
        tiedToFirst.insert(memory);
    }
  return early;
}

void fuseLevel(const ParallelLoop &first, const ParallelLoop &second,
               ArrayRef<Instruction *> early) {
  BasicBlock *header = first.loop().getHeader();
  BasicBlock *firstLatch = first.loop().getLoopLatch();
  BasicBlock *oldHeader = second.loop().getHeader();
  BasicBlock *latch = second.loop().getLoopLatch();
  BasicBlock *oldPreheader = second.loop().getLoopPreheader();
  BasicBlock *body = second.body();
  BasicBlock *exit = second.exit();
  Instruction *before = first.beforeLoop();
  for (Instruction *instruction : early)
    instruction->moveBefore(before->getIterator());

  header->replacePhiUsesWith(firstLatch, latch);
  oldHeader->replacePhiUsesWith(oldPreheader, before->getParent());
  PHINode *counter = second.counter();
  for (PHINode &phi : make_early_inc_range(oldHeader->phis()))
    phi.moveBefore(header->getFirstNonPHIIt());
  for (const ir::LoopReduction &reduction : second.reductions())
    reduction.marker()->moveBefore(header->getTerminator()->getIterator());
  second.marker()->replaceAllUsesWith(first.marker());
  second.marker()->eraseFromParent();
  counter->replaceAllUsesWith(first.counter());

  ReplaceInstWithInst(firstLatch->getTerminator(), BranchInst::Create(body));
  latch->getTerminator()->replaceSuccessorWith(oldHeader, header);
  ReplaceInstWithInst(oldHeader->getTerminator(), BranchInst::Create(exit));
}

class Fuser {
public:
  Fuser(const ParallelLoop &first, const ParallelLoop &second, ir::Analyses &analyses,
        Assumption &assumption)
      : nests{nestOf(first), nestOf(second)}, analyses(analyses), affine(analyses),
        assumption(assumption) {}

  bool run() {
    const auto &[first, second] = nests;
    const auto areAlike = [&](const ParallelLoop &one, const ParallelLoop &other) {
      return isPlain(one) && isPlain(other) &&
             analyses.evolution.getSCEV(one.count()) == analyses.evolution.getSCEV(other.count());
    };
    if (!std::ranges::equal(first, second, areAlike) || !isLight())
      return false;
    const std::optional<SmallVector<Instruction *>> early =
        planMoves(first.front(), second.front());
    if (!early || !meetOnlyWithinIterations())
      return false;
    BasicBlock *seam = second.back().body();
    fuseLevel(first.front(), second.front(), *early);
    // Inner loops are neighbours only now, and `nestOf` has left nothing between them that is
    // stuck.
    for (auto [one, other] : drop_begin(zip(first, second)))
      fuseLevel(one, other, planMoves(one, other).value());
    MergeBlockIntoPredecessor(seam);
    return true;
  }

private:
  /// A long inner loop dwarfs what fusion saves, and has ways of running that more code would
  /// spoil. One whose length is in the data, as a sparse row's is, has no such ways.
  bool isLight() {
    constexpr size_t mostInstructions = 600;
    constexpr int64_t shortLoop = 16;
    size_t size = 0;
    for (const Nest &nest : nests) {
      for (BasicBlock *block : nest.front().loop().blocks()) {
        size += block->size();
        if (any_of(*block, hasOpaqueEffect) || any_of(*block, IsaPred<AllocaInst>))
          return false;
      }
      for (const Loop *inner : drop_begin(nest.back().loop().getLoopsInPreorder())) {
        const SCEV *last = affine.lastIterationOf(*inner);
        const auto *fixed = dyn_cast_or_null<SCEVConstant>(last);
        if (fixed ? fixed->getAPInt().sge(shortLoop)
                  : last && analyses.evolution.isLoopInvariant(last, &nest.front().loop()))
          return false;
      }
    }
    return size <= mostInstructions;
  }

  /// Whether the address is another in each iteration, also in those that skip the access.
  bool movesOn(const Access &access, const Nest &nest) {
    const auto *stride = dyn_cast_or_null<SCEVConstant>(
        affine.strideIn(affine.addressOf(access.pointer).offset, nest.front().loop()));
    if (nest.size() == 1 && stride)
      return stride->getAPInt().abs().uge(*access.constantBytes());
    const ir::Prologue prologue(*access.instruction->getFunction());
    return access.instruction->getParent() != nest.back().loop().getHeader() &&
           analyses.dominators.dominates(access.instruction->getParent(),
                                         nest.back().loop().getLoopLatch()) &&
           all_of(nest, [&](const ParallelLoop &level) {
             return hasOwnPlaces(access, level, affine, prologue, assumption);
           });
  }

  bool meetOnlyWithinIterations() {
    const SmallVector<Access> earlier = accessesIn(nests[0].front().loop().getBlocks());
    const SmallVector<Access> later = accessesIn(nests[1].front().loop().getBlocks());
    Assumption tentative(assumption.isAllowed());
    SmallVector<std::pair<const Access *, const Access *>> meetings;
    bool shareData = false;
    for (const Access &one : earlier)
      for (const Access &other : later) {
        const bool isOnePlace = areOnePlace(one, other, nests, affine);
        shareData |= isOnePlace;
        if (!one.writes && !other.writes)
          continue;
        if (isOnePlace)
          meetings.emplace_back(&one, &other);
        // A store may give memory a new type, so types say nothing about one that comes later.
        else if (other.writes ? !tentative.keepsObjectsApart(one, other)
                              : !tentative.keepsApart(analyses.aliases, one, other))
          return false;
      }
    // Nests that have nothing in common may want their axes in different orders.
    if ((nests[0].size() > 1 && !shareData) || !all_of(meetings, [&](const auto &meeting) {
          return movesOn(*meeting.first, nests[0]) || movesOn(*meeting.second, nests[1]);
        }))
      return false;
    return !tentative.isUsed() || assumption.use();
  }

  std::array<Nest, 2> nests;
  ir::Analyses &analyses;
  Affine affine;
  Assumption &assumption;
};

/// Tries the loop that follows the marker's.
bool fuseWithNext(CallInst *marker, Assumption &assumption, ir::Reporter &reporter) {
  ir::Analyses analyses(*marker->getFunction());
  const ParallelLoop first = *ParallelLoop::of(marker, analyses.loops);
  const std::optional<ParallelLoop> second = loopAfter(first, analyses.loops);
  if (!second)
    return false;
  const ir::Location location = ir::locationOf(*second->marker());
  if (!Fuser(first, *second, analyses, assumption).run())
    return false;
  reporter.report(location,
                  explain::message(explain::Id::LoopIsFused, ir::locationOf(*marker).line));
  ir::removeDeadCode(*marker->getFunction());
  return true;
}

} // namespace

bool fuseLoops(Function &region, Assumption &assumption, ir::Reporter &reporter) {
  SmallVector<WeakVH> outermost;
  {
    const ir::Analyses analyses(region);
    for (const ParallelLoop &loop : ParallelLoop::allIn(analyses.loops))
      if (!loop.parent())
        outermost.emplace_back(loop.marker());
  }
  bool hasFused = false;
  for (Value *marker : drop_end(outermost, outermost.empty() ? 0 : 1))
    while (marker && fuseWithNext(cast<CallInst>(marker), assumption, reporter))
      hasFused = true;
  return hasFused;
}

} // namespace accord::passes
