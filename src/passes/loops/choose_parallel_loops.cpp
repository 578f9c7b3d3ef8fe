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

/// Returns whether it left dead code, which would make other loops seem to carry values.
bool decide(CallInst *marker, Assumption &assumption, ir::Reporter &reporter) {
  ir::Analyses analyses(*marker->getFunction());
  const ir::ParallelLoop loop = *ir::ParallelLoop::of(marker, analyses.loops);
  if (isTooShortToShare(loop)) {
    ir::ParallelLoop::runInOrder(marker);
    return false;
  }
  std::optional<explain::Message> obstacle;
  if (!canCutCarriedScalars(loop)) {
    obstacle = explain::message(explain::Id::LoopCarriesValue);
  } else if (loop.mode() != ir::LoopMode::Independent) {
    Affine affine(analyses);
    obstacle = findDependence(loop, affine, ir::Prologue(*marker->getFunction()), assumption);
  }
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
