#include "passes/analysis/filling.h"

#include <llvm/IR/CFG.h>

using namespace llvm;

namespace accord::passes {
namespace {

struct Walk {
  const SCEV *stride;
  const SCEV *count;
  /// The count is true only if these are not negative: an unsigned loop that starts at -1 never
  /// runs.
  SmallVector<const SCEV *, 2> unsignedEnds{};
};

/// Whether the block is on every way out of the region, that of a failed assert included.
bool alwaysRuns(const BasicBlock &block, const DominatorTree &dominators) {
  return all_of(*block.getParent(), [&](const BasicBlock &each) {
    return !succ_empty(&each) || dominators.dominates(&block, &each);
  });
}

/// The loops around a store, from the innermost, if it runs in every iteration of them all.
std::optional<SmallVector<Walk>> walksOf(const Access &store, Affine &affine,
                                         const ir::Prologue &prologue) {
  const DominatorTree &dominators = affine.analyses.dominators;
  const BasicBlock *block = store.instruction->getParent();
  const SCEV *offset = affine.addressOf(store.pointer).offset;
  SmallVector<Walk> walks;
  for (const Loop *loop = affine.analyses.loops.getLoopFor(block); loop;
       loop = loop->getParentLoop()) {
    const SCEV *last = affine.lastIterationOf(*loop);
    const SCEV *stride = affine.strideIn(offset, *loop);
    if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != loop->getHeader() ||
        !dominators.dominates(block, loop->getLoopLatch()) || !last || !stride ||
        !isKnownInPrologue(last, prologue) || !isKnownInPrologue(stride, prologue))
      return std::nullopt;
    Walk &walk =
        walks.emplace_back(Walk{stride, affine.evolution.getAddExpr(last, affine.constant(1))});
    for (const LoopTest &test : affine.testsOf(*loop))
      if (!test.isSigned)
        walk.unsignedEnds.append({test.low, test.high});
    if (!all_of(walk.unsignedEnds,
                [&](const SCEV *end) { return isKnownInPrologue(end, prologue); }))
      return std::nullopt;
    block = loop->getLoopPreheader();
  }
  return alwaysRuns(*block, dominators) ? std::optional(walks) : std::nullopt;
}

} // namespace

Value *bytesFilledBy(const Access &store, Affine &affine, PrologueWriter &writer) {
  if (!isa<StoreInst>(store.instruction) || store.objects.size() != 1 ||
      affine.addressOf(store.pointer).base != store.objects.front())
    return nullptr;
  std::optional<SmallVector<Walk>> walks =
      walksOf(store, affine, ir::Prologue(*store.instruction->getFunction()));
  if (!walks)
    return nullptr;
  // Each loop must step over just what those before it have filled, unless it only repeats them.
  const SCEV *element = affine.of(store.bytes);
  auto *first = find_if(*walks, [&](const Walk &walk) { return walk.stride == element; });
  if (first != walks->end())
    std::rotate(walks->begin(), first, std::next(first));
  else if (any_of(*walks, [](const Walk &walk) { return !walk.stride->isZero(); }))
    return nullptr;

  IRBuilder<> &builder = writer.builder;
  Value *filled = store.bytes;
  for (const auto &[stride, count, unsignedEnds] : *walks) {
    Value *turns = writer.write(count);
    Value *fits = builder.CreateICmpSGT(turns, builder.getInt64(0));
    if (!unsignedEnds.empty())
      fits = builder.CreateAnd(fits, writer.isReached({}, unsignedEnds));
    if (!stride->isZero()) {
      fits = builder.CreateAnd(fits, builder.CreateICmpEQ(writer.write(stride), filled));
      filled = builder.CreateMul(filled, turns);
    }
    filled = builder.CreateSelect(fits, filled, builder.getInt64(0));
  }
  return isa<ConstantInt>(filled) ? filled : builder.CreateFreeze(filled);
}

} // namespace accord::passes
