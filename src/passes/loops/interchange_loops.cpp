#include "passes/loops/interchange_loops.h"

#include "ir/optimize.h"
#include "ir/source.h"
#include "passes/analysis/dependence.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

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
    if (!hasPlainShape() || !walksAlongMemory() || !keepsToItsPlaces() || !hoistBounds() ||
        !all_of(accesses, [&](const Access &access) { return isOwnIfWritten(access); }))
      return false;
    if (tentative.isUsed())
      assumption.use();
    swap();
    return true;
  }

private:
  /// Each iteration will repeat the rest of the outer loop, so that must leave nothing behind.
  [[nodiscard]] bool hasPlainShape() const {
    if (outer.getSubLoops().size() != 1 || !outer.getLoopPreheader() || !outer.getLoopLatch() ||
        !outer.getExitingBlock() || !inner.getExitingBlock() || !parallel.reductions().empty() ||
        !analyses.dominators.dominates(inner.getHeader(), outer.getLoopLatch()) ||
        !all_of(inner.getHeader()->phis(),
                [&](PHINode &phi) { return ir::Induction::of(phi, inner).has_value(); }))
      return false;
    for (const BasicBlock *block : outer.blocks())
      for (const Instruction &instruction : *block)
        if (hasOpaqueEffect(instruction) || any_of(instruction.users(), [&](const User *user) {
              return !outer.contains(cast<Instruction>(user));
            }))
          return false;
    return true;
  }

  /// Otherwise a CPU, which could vectorise the loop where it is, could not where it would go.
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

  bool hoistBounds() {
    bool hoisted = false;
    const auto hoist = [&](Value *value) { return outer.makeLoopInvariant(value, hoisted); };
    return all_of(*inner.getHeader(), [&](Instruction &instruction) {
      if (auto *phi = dyn_cast<PHINode>(&instruction)) {
        const ir::Induction induction = *ir::Induction::of(*phi, inner);
        return hoist(induction.start) && hoist(induction.step);
      }
      return all_of(instruction.operand_values(), [&](Value *operand) {
        return !inner.isLoopInvariant(operand) || hoist(operand);
      });
    });
  }

  /// A counted loop's header holds all that makes it a loop, so it is the one block that moves.
  void swap() {
    BasicBlock *header = inner.getHeader();
    BasicBlock *before = inner.getLoopPreheader();
    BasicBlock *latch = inner.getLoopLatch();
    BasicBlock *body = parallel.body();
    BasicBlock *exit = parallel.exit();
    BasicBlock *newBefore = outer.getLoopPreheader();
    BasicBlock *newLatch =
        SplitBlockPredecessors(outer.getExitBlock(), outer.getExitingBlock(), ".next");
    BasicBlock *newExit = newLatch->splitBasicBlock(newLatch->getTerminator());
    BasicBlock *newBody = newBefore->splitBasicBlock(newBefore->getTerminator());

    for (PHINode &phi : header->phis()) {
      Instruction *next = cast<Instruction>(phi.getIncomingValueForBlock(latch))->clone();
      next->insertBefore(newLatch->getTerminator()->getIterator());
      phi.setIncomingValueForBlock(latch, next);
    }
    newLatch->getTerminator()->copyMetadata(*latch->getTerminator(), LLVMContext::MD_loop);
    latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);

    before->getTerminator()->replaceSuccessorWith(header, body);
    latch->getTerminator()->replaceSuccessorWith(header, exit);
    body->replacePhiUsesWith(header, before);
    exit->replacePhiUsesWith(header, latch);

    newBefore->getTerminator()->setSuccessor(0, header);
    newLatch->getTerminator()->setSuccessor(0, header);
    header->replacePhiUsesWith(before, newBefore);
    header->replacePhiUsesWith(latch, newLatch);
    header->getTerminator()->setSuccessor(0, newBody);
    header->getTerminator()->setSuccessor(1, newExit);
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
