#include "passes/loops/interchange_loops.h"

#include "ir/loop_order.h"
#include "ir/optimize.h"
#include "ir/source.h"
#include "passes/analysis/dependence.h"

using namespace llvm;

namespace accord::passes {
namespace {

using ir::ParallelLoop;

class Interchange {
public:
  Interchange(const ParallelLoop &parallel, ir::Analyses &analyses, Assumption &assumption)
      : parallel(parallel), inner(parallel.loop()), outer(*inner.getParentLoop()),
        analyses(analyses), affine(analyses), assumption(assumption),
        accesses(accessesIn(outer.getBlocks())) {
    erase_if(accesses, [&](const Access &access) {
      return all_of(access.objects, [&](Value *each) { return belongsToIteration(each, inner); });
    });
  }

  bool run() {
    const auto hasEffects = [](const BasicBlock *block) { return any_of(*block, hasOpaqueEffect); };
    if (!parallel.reductions().empty() || any_of(outer.blocks(), hasEffects) ||
        !walksAlongMemory() || !keepsToItsPlaces() ||
        !ir::canMoveOutwards(inner, analyses.dominators) ||
        !all_of(accesses, [&](const Access &access) { return isOwnIfWritten(access); }))
      return false;
    if (tentative.isUsed())
      assumption.use();
    if (inner.isInnermost())
      parallel.addHints(ParallelLoop::wasInnermost);
    ir::moveOutwards(inner);
    return true;
  }

private:
  /// Only then are its iterations a good choice for neighbouring threads.
  bool walksAlongMemory() {
    return all_of(accesses, [&](const Access &access) {
      const Loop *loop = analyses.loops.getLoopFor(access.instruction->getParent());
      const SCEV *stride = affine.strideIn(affine.addressOf(access.pointer).offset, *loop);
      return !inner.contains(loop) || !loop->isInnermost() || (stride && stride->isZero()) ||
             (access.constantBytes() >= 4 && stride == affine.of(access.bytes));
    });
  }

  /// Whatever touches a written array touches just what the write does, at every step.
  bool keepsToItsPlaces() {
    return all_of(accesses, [&](const Access &write) {
      if (!write.writes)
        return true;
      const Affine::Address place = affine.addressOf(write.pointer);
      const SCEV *drift = affine.strideIn(place.offset, outer);
      if (!inner.contains(write.instruction) || any_of(write.objects, isPrivate) ||
          !outer.isLoopInvariant(place.base) || !drift || !drift->isZero())
        return false;
      return all_of(accesses, [&](const Access &other) {
        const Affine::Address touched = affine.addressOf(other.pointer);
        return touched.base == place.base
                   ? touched.offset == place.offset && other.bytes == write.bytes
                   : tentative.keepsApart(analyses.aliases, write, other);
      });
    });
  }

  bool isOwnIfWritten(const Access &access) {
    return !access.writes || hasOwnPlaces(access, parallel, affine,
                                          ir::Prologue(*inner.getHeader()->getParent()), tentative);
  }

  const ParallelLoop &parallel;
  Loop &inner;
  Loop &outer;
  ir::Analyses &analyses;
  Affine affine;
  Assumption &assumption;
  /// Loops that stay as they are must not make the region rely on anything.
  Assumption tentative{assumption.isAllowed()};
  SmallVector<Access> accesses;
};

unsigned depthAmongParallel(const ParallelLoop &loop) {
  const std::optional<ParallelLoop> parent = loop.parent();
  return parent ? 1 + depthAmongParallel(*parent) : 1;
}

bool moveOutOnce(CallInst *marker, Assumption &assumption) {
  ir::Analyses analyses(*marker->getFunction());
  const ParallelLoop parallel = *ParallelLoop::of(marker, analyses.loops);
  Loop *outer = parallel.loop().getParentLoop();
  return outer && !ParallelLoop::of(*outer) && Interchange(parallel, analyses, assumption).run();
}

} // namespace

void interchangeLoops(Function &region, Assumption &assumption, ir::Reporter &reporter) {
  SmallVector<CallInst *> outerFirst;
  const ir::Analyses analyses(region);
  for (const ParallelLoop &loop : ParallelLoop::allIn(analyses.loops))
    if (loop.loop().getLoopDepth() > depthAmongParallel(loop))
      outerFirst.push_back(loop.marker());
  for (CallInst *marker : outerFirst) {
    if (!moveOutOnce(marker, assumption))
      continue;
    while (moveOutOnce(marker, assumption)) {
    }
    reporter.report(ir::locationOf(*marker), explain::message(explain::Id::LoopMovesOutwards));
    ir::removeDeadCode(region);
  }
}

} // namespace accord::passes
