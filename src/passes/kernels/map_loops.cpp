#include "passes/kernels/map_loops.h"

#include "image/image.h"
#include "ir/source.h"
#include "passes/analysis/dependence.h"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::ParallelLoop;
using ir::Role;

/// Fewer iterations than this cannot keep a warp busy.
constexpr uint64_t shortLoop = 16;

bool isShort(const ParallelLoop &loop) {
  const auto *count = dyn_cast<ConstantInt>(loop.count());
  return count && count->getZExtValue() < shortLoop;
}

class Mapper {
public:
  Mapper(const ParallelLoop &outermost, ir::Analyses &analyses, Assumption &assumption)
      : grid{outermost}, analyses(analyses), affine(analyses), assumption(assumption) {}

  void run() {
    while (const std::optional<ParallelLoop> inner = nextInGrid())
      grid.push_back(*inner);
    assignAxes();
    if (canRunAsTeam())
      for (Loop *inner : grid.back().loop())
        chooseTeamLoops(*inner);
  }

private:
  std::optional<ParallelLoop> nextInGrid() {
    const ParallelLoop &outer = grid.back();
    if (outer.loop().getSubLoops().size() != 1)
      return std::nullopt;
    const std::optional<ParallelLoop> inner = ParallelLoop::of(*outer.loop().getSubLoops().front());
    if (!inner || !isKnownAtLaunch(inner->count()) || !onlyForwardsReductions(*inner))
      return std::nullopt;

    // Every thread of the inner loop repeats what lies between the two.
    const ir::Blocks inside = ir::blocksOf(inner->loop());
    const SmallVector<Access> innerAccesses = accessesIn(inside.getArrayRef());
    for (BasicBlock *block : ir::blocksOf(outer.loop()))
      for (Instruction &instruction : *block) {
        if (inside.contains(block) || block == outer.loop().getHeader())
          break;
        for (const Access &access : accessesOf(instruction))
          if (access.writes || !isUnchangedBy(access, innerAccesses))
            return std::nullopt;
        if (hasOpaqueEffect(instruction) || ir::isMarker(&instruction, ir::Marker::Stop))
          return std::nullopt;
      }
    for (const ir::LoopReduction &reduction : inner->reductions())
      reduction.dissolve();
    return inner;
  }

  bool isKnownAtLaunch(Value *value) {
    bool hoisted = false;
    return grid.front().loop().makeLoopInvariant(value, hoisted);
  }

  bool onlyForwardsReductions(const ParallelLoop &inner) {
    return all_of(inner.reductions(), [&](const ir::LoopReduction &own) {
      return any_of(grid.front().reductions(), [&](const ir::LoopReduction &whole) {
        return own.target() == whole.partial() && own.op() == whole.op();
      });
    });
  }

  bool isUnchangedBy(const Access &read, ArrayRef<Access> accesses) {
    return all_of(accesses, [&](const Access &write) {
      return !write.writes || assumption.keepsApart(analyses.aliases, write, read);
    });
  }

  /// What it costs, in rough memory transactions, to give consecutive iterations of `along` to
  /// consecutive threads while running the accesses in `within`.
  double costAlong(const Loop &along, const Loop &within) {
    constexpr double broadcast = 0.125;
    constexpr double scattered = 8;
    double cost = 0;
    for (const Access &access : accessesIn(within.getBlocks())) {
      if (all_of(access.objects, isPrivate) || ir::isAnyMarker(access.instruction))
        continue;
      const Affine::Address address = affine.addressOf(access.pointer);
      const SCEV *stride =
          along.isLoopInvariant(address.base) ? affine.strideIn(address.offset, along) : nullptr;
      double own = scattered;
      if (const auto *fixed = dyn_cast_or_null<SCEVConstant>(stride))
        own = std::clamp(std::abs(fixed->getAPInt().signedRoundToDouble()) /
                             static_cast<double>(access.constantBytes().value_or(8)),
                         broadcast, scattered);
      const unsigned depth = analyses.loops.getLoopDepth(access.instruction->getParent());
      // No cache helps a scattered write, and writing to one place is no bargain.
      cost += (access.writes ? 1.25 * std::max(own, 1.0) : own) *
              std::pow(8.0, depth - within.getLoopDepth());
    }
    return cost;
  }

  void assignAxes() {
    SmallVector<ParallelLoop> unplaced = grid;
    for (auto *loop = unplaced.end(); unplaced.size() > 3 && loop != unplaced.begin();)
      if (isShort(*--loop))
        loop = unplaced.erase(loop);

    // Of equally good loops the innermost wins, as its author expects.
    const auto innerFirst = reverse(unplaced);
    const auto contiguous = std::ranges::min_element(innerFirst, {}, [&](const ParallelLoop &loop) {
      return costAlong(loop.loop(), grid.back().loop());
    });
    axis0 = *contiguous;
    axis0->setRole(Role::Axis0);
    unplaced.erase(std::prev(contiguous.base()));
    unplaced.truncate(std::min<size_t>(unplaced.size(), 2));
    for (auto [index, loop] : enumerate(reverse(unplaced)))
      loop.setRole(index == 0 ? Role::Axis1 : Role::Axis2);
    if (!unplaced.empty() && grid.back().loop().isInnermost() &&
        isWalkedAcross(unplaced.back().loop()))
      axis0->addHints(image::Kernel::Transposes);
  }

  /// Whether some access has its neighbours along `other`, and jumps along axis 0.
  bool isWalkedAcross(const Loop &other) {
    return any_of(accessesIn(grid.back().loop().getBlocks()), [&](const Access &access) {
      const SCEV *offset = affine.addressOf(access.pointer).offset;
      const SCEV *across = affine.strideIn(offset, axis0->loop());
      return access.bytes && affine.strideIn(offset, other) == affine.of(access.bytes) && across &&
             !across->isZero();
    });
  }

  /// A team runs the code between its loops in every thread, each with its own copy of private
  /// memory, and lets one thread do the rest. Nothing may do both at once, or leave early.
  bool canRunAsTeam() {
    for (BasicBlock *block : ir::blocksOf(grid.back().loop()))
      for (Instruction &instruction : *block) {
        if (ir::isMarker(&instruction, ir::Marker::Stop))
          return false;
        for (const Access &access : accessesOf(instruction)) {
          const auto isOnStack = IsaPred<AllocaInst>;
          if (none_of(access.objects, isOnStack))
            continue;
          if (any_of(access.objects, [&](Value *object) {
                return isOnStack(object) && PointerMayBeCaptured(object, /*ReturnCaptures=*/false);
              }))
            return false;
          if (access.writes && (access.objects.size() > 1 || !access.bytes))
            return false;
        }
      }
    return true;
  }

  /// Returns whether a team shares this loop, or one in it.
  bool chooseTeamLoops(Loop &loop) {
    bool hasTeamLoop = false;
    for (Loop *inner : loop)
      hasTeamLoop |= chooseTeamLoops(*inner);
    const std::optional<ParallelLoop> parallel = ParallelLoop::of(loop);
    if (hasTeamLoop || !parallel || !isWorthSharing(*parallel) || !writesOwnElements(loop))
      return hasTeamLoop;
    parallel->setRole(Role::Team);
    if (!readsBetterShared(*parallel))
      parallel->addHints(image::Kernel::PrefersThreads);
    return true;
  }

  bool readsBetterShared(const ParallelLoop &loop) {
    return costAlong(loop.loop(), loop.loop()) * 1.5 < costAlong(axis0->loop(), loop.loop());
  }

  /// A loop that reads better in one thread is still shared when the grid alone could not fill a
  /// GPU, which the launch decides.
  bool isWorthSharing(const ParallelLoop &loop) {
    if (isShort(loop))
      return false;
    const bool gridHasLanes =
        any_of(grid, [](const ParallelLoop &each) { return (each.levels() & ir::Vector) != 0; });
    const bool isAsked = !gridHasLanes && loop.levels() != 0;
    const bool mayBeNeeded = !gridHasLanes && grid.size() == 1 && !isa<Constant>(loop.count()) &&
                             loop.loop().getParentLoop() == &grid.back().loop();
    return isAsked || mayBeNeeded || all_of(grid, isShort) || readsBetterShared(loop);
  }

  /// An array of the code around the loop can be shared out only if the iterations take turns in
  /// it.
  bool writesOwnElements(const Loop &loop) {
    return all_of(accessesIn(loop.getBlocks()), [&](const Access &access) {
      if (!access.writes || access.instruction->getParent() == loop.getHeader() ||
          access.objects.empty() || !isa<AllocaInst>(access.objects.front()) ||
          belongsToIteration(access.objects.front(), loop))
        return true;
      const bool isPartial = any_of(access.objects.front()->users(), [&](User *user) {
        return ir::isMarker(user, ir::Marker::Reduction) &&
               ir::LoopReduction(cast<CallInst>(user)).partial() == access.objects.front();
      });
      const SCEV *stride = affine.strideIn(affine.addressOf(access.pointer).offset, loop);
      return !isPartial && stride && !stride->isZero();
    });
  }

  SmallVector<ParallelLoop> grid;
  std::optional<ParallelLoop> axis0;
  ir::Analyses &analyses;
  Affine affine;
  Assumption &assumption;
};

explain::Id remarkFor(Role role) {
  if (role == Role::Thread)
    return explain::Id::LoopRunsInThread;
  return role == Role::Team ? explain::Id::LoopRunsOnTeam : explain::Id::LoopRunsOnGrid;
}

} // namespace

void mapLoops(Function &region, Assumption &assumption, ir::Reporter &reporter) {
  ir::Analyses analyses(region);
  const SmallVector<ParallelLoop> loops = ParallelLoop::allIn(analyses.loops);
  for (const ParallelLoop &loop : loops)
    if (!loop.parent())
      Mapper(loop, analyses, assumption).run();

  SmallVector<CallInst *> unneeded;
  for (const ParallelLoop &loop : loops) {
    reporter.report(ir::locationOf(*loop.marker()), explain::message(remarkFor(loop.role())));
    // A loop in one thread keeps its marker only where a CPU could vectorise it.
    if (loop.role() == Role::Thread && loop.parent() && !loop.loop().isInnermost() &&
        (loop.hints() & ParallelLoop::wasInnermost) == 0)
      unneeded.push_back(loop.marker());
  }
  for (CallInst *marker : reverse(unneeded))
    ParallelLoop::runInOrder(marker);
}

} // namespace accord::passes
