#include "passes/loops/nests.h"

#include "ir/straight_code.h"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

using namespace llvm;

namespace accord::passes {

using ir::ParallelLoop;

const Value *localMemoryOf(const Instruction &instruction) {
  const Value *memory = instruction.isLifetimeStartOrEnd()
                            ? instruction.getOperand(0)
                            : getLoadStorePointerOperand(&instruction);
  return isa_and_present<AllocaInst>(memory) && !instruction.isVolatile() &&
                 !PointerMayBeCaptured(memory, /*ReturnCaptures=*/false)
             ? memory
             : nullptr;
}

bool isPlain(const ParallelLoop &parallel) {
  const Loop &loop = parallel.loop();
  const auto staysInside = [&](const Instruction &instruction) {
    return all_of(instruction.users(),
                  [&](const User *user) { return loop.contains(cast<Instruction>(user)); });
  };
  return loop.getExitingBlock() == loop.getHeader() && loop.getLoopLatch()->getSingleSuccessor() &&
         all_of(loop.getHeader()->phis(),
                [&](PHINode &phi) { return ir::Induction::of(phi, loop).has_value(); }) &&
         all_of(loop.blocks(), [&](BasicBlock *block) { return all_of(*block, staysInside); });
}

Nest nestOf(const ParallelLoop &outermost) {
  for (Nest nest = {outermost};;) {
    const Loop &outer = nest.back().loop();
    const std::optional<ParallelLoop> inner = outer.getSubLoops().size() == 1
                                                  ? ParallelLoop::of(*outer.getSubLoops().front())
                                                  : std::nullopt;
    const auto onlyLeadsInwards = [&](BasicBlock *block) {
      return block == outer.getHeader() || inner->loop().contains(block) ||
             (block->getSingleSuccessor() && all_of(*block, [](const Instruction &each) {
                return ir::isArithmetic(each) ||
                       (each.isLifetimeStartOrEnd() && localMemoryOf(each));
              }));
    };
    if (!inner || !outermost.loop().isLoopInvariant(inner->count()) ||
        !all_of(outer.blocks(), onlyLeadsInwards))
      return nest;
    nest.push_back(*inner);
  }
}

std::optional<ParallelLoop> loopAfter(const ParallelLoop &first, const LoopInfo &loops) {
  BasicBlock *header = ir::straightBlocksFrom(first.exit()).back()->getSingleSuccessor();
  Loop *next = loops.getLoopFor(header);
  return next && next->getHeader() == header &&
                 next->getParentLoop() == first.loop().getParentLoop()
             ? ParallelLoop::of(*next)
             : std::nullopt;
}

bool allAfter(const ParallelLoop &loop, function_ref<bool(const Instruction &)> wanted) {
  return all_of(ir::straightBlocksFrom(loop.exit()),
                [&](const BasicBlock *block) { return all_of(*block, wanted); });
}

bool agree(const SCEV *one, const SCEV *other, const std::array<Nest, 2> &nests) {
  const auto *left = dyn_cast<SCEVAddRecExpr>(one);
  const auto *right = dyn_cast<SCEVAddRecExpr>(other);
  if (!left || !right)
    return one == other;
  const auto isLevel = [&](const auto &level) {
    return &std::get<0>(level).loop() == left->getLoop() &&
           &std::get<1>(level).loop() == right->getLoop();
  };
  return any_of(zip(nests[0], nests[1]), isLevel) &&
         std::ranges::equal(left->operands(), right->operands(),
                            [&](const SCEV *a, const SCEV *b) { return agree(a, b, nests); });
}

bool areOnePlace(const Access &one, const Access &other, const std::array<Nest, 2> &nests,
                 Affine &affine) {
  const Affine::Address a = affine.addressOf(one.pointer);
  const Affine::Address b = affine.addressOf(other.pointer);
  return one.constantBytes() && one.bytes == other.bytes && a.base == b.base &&
         agree(a.offset, b.offset, nests);
}

} // namespace accord::passes
