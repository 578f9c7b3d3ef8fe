#include "passes/loops/choose_parallel_loops.h"

#include "ir/optimize.h"
#include "ir/source.h"
#include "passes/analysis/dependence.h"
#include "passes/loops/carried_scalars.h"

using namespace llvm;

namespace accord::passes {
namespace {

/// A few steps over the components of a vector, say, are better unrolled than shared out.
bool isTooShortToShare(const ir::ParallelLoop &loop) {
  constexpr uint64_t shortLoop = 8;
  const auto *count = dyn_cast<ConstantInt>(loop.count());
  return loop.mode() == ir::LoopMode::Unmarked && count && count->getZExtValue() <= shortLoop &&
         (loop.parent() || loop.loop().isInnermost());
}

/// `y[i] += a[i][j]` under a `loop` directive on `j`: every iteration reads and writes one place,
/// so the promise that they are independent cannot be true, and keeping to it would lose updates.
std::optional<explain::Message> findCertainRace(const ir::ParallelLoop &parallel, Affine &affine) {
  const Loop &loop = parallel.loop();
  SmallDenseSet<std::pair<Value *, const SCEV *>> placesRead;
  for (const Access &access : accessesIn(loop.getBlocks())) {
    const Instruction *instruction = access.instruction;
    if (!isa<LoadInst, StoreInst>(instruction) || instruction->isAtomic() ||
        any_of(access.objects, isPrivate) ||
        !affine.analyses.dominators.dominates(instruction->getParent(), loop.getLoopLatch()))
      continue;
    const Affine::Address address = affine.addressOf(access.pointer);
    const SCEV *stride = affine.strideIn(address.offset, loop);
    if (!loop.isLoopInvariant(address.base) || !stride || !stride->isZero())
      continue;
    if (access.reads)
      placesRead.insert({address.base, address.offset});
    else if (placesRead.contains({address.base, address.offset}))
      return explain::message(explain::Id::LoopUpdatesOnePlace, nameOf(address.base));
  }
  return std::nullopt;
}

/// Returns whether it left dead code, which would make other loops seem to carry values.
bool decide(CallInst *marker, Assumption &assumption, ir::Reporter &reporter) {
  ir::Analyses analyses(*marker->getFunction());
  const ir::ParallelLoop loop = *ir::ParallelLoop::of(marker, analyses.loops);
  if (isTooShortToShare(loop)) {
    ir::ParallelLoop::runInOrder(marker);
    return false;
  }
  std::optional<explain::Message> obstacle;
  Affine affine(analyses);
  if (!canCutCarriedScalars(loop))
    obstacle = explain::message(explain::Id::LoopCarriesValue);
  else if (loop.mode() == ir::LoopMode::Independent)
    obstacle = findCertainRace(loop, affine);
  else
    obstacle = findDependence(loop, affine, ir::Prologue(*marker->getFunction()), assumption);
  if (!obstacle)
    return cutCarriedScalars(loop);
  reporter.report(ir::locationOf(*marker), *obstacle);
  ir::ParallelLoop::runInOrder(marker);
  return false;
}

} // namespace

void chooseParallelLoops(Function &region, Assumption &assumption, ir::Reporter &reporter) {
  SmallVector<CallInst *> outerFirst;
  const ir::Analyses analyses(region);
  for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(analyses.loops))
    outerFirst.push_back(loop.marker());
  for (CallInst *marker : outerFirst)
    if (decide(marker, assumption, reporter))
      ir::removeDeadCode(region);
}

} // namespace accord::passes
