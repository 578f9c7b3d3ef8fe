#include "passes/loops/privatize_arrays.h"

#include "ir/instructions.h"
#include "ir/source.h"
#include "passes/analysis/dependence.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/CaptureTracking.h>

using namespace llvm;

namespace accord::passes {
namespace {

void sinkUsersOf(Instruction &address) {
  for (User *user : to_vector(address.users())) {
    auto *element = dyn_cast<GetElementPtrInst>(user);
    if (!element)
      continue;
    sinkUsersOf(*element);
    for (Use &use : make_early_inc_range(element->uses())) {
      auto *place = cast<Instruction>(use.getUser());
      if (auto *phi = dyn_cast<PHINode>(place))
        place = phi->getIncomingBlock(use)->getTerminator();
      if (place->getParent() == element->getParent() || ir::isAnyMarker(place))
        continue;
      Instruction *copy = element->clone();
      copy->insertBefore(place->getIterator());
      if (auto *phi = dyn_cast<PHINode>(use.getUser()))
        phi->setIncomingValueForBlock(place->getParent(), copy);
      else
        use.set(copy);
    }
    if (element->use_empty())
      element->eraseFromParent();
  }
}

/// How one outermost loop treats an array of the region.
struct Usage {
  bool isRead = false;
  /// Several iterations write the same place, or places that follow no formula.
  bool isWrittenInPlace = false;
  bool isScattered = false;
  /// Some write moves on with the iteration.
  bool isWrittenInTurn = false;
  /// It is updated atomically, or is the target of a reduction.
  bool isShared = false;
  /// In each iteration, a write comes before every read.
  bool isFilledFirst = false;

  /// Whether the iterations may each fill it for their own use, and not share it out.
  [[nodiscard]] bool mayBeScratch() const {
    return !isShared && isRead && (isWrittenInPlace || isScattered);
  }

  [[nodiscard]] bool mustBeScratch() const {
    return isWrittenInPlace && !isWrittenInTurn && isFilledFirst;
  }
};

/// A write in an inner loop counts for all that follows that loop.
bool comesBefore(const Access &write, const Access &read, const ir::Analyses &analyses) {
  const Instruction *start = write.instruction;
  for (const Loop *inner = analyses.loops.getLoopFor(start->getParent());
       inner && !inner->contains(read.instruction); inner = inner->getParentLoop())
    start = inner->getHeader()->getTerminator();
  return start->getParent() == read.instruction->getParent()
             ? start->comesBefore(read.instruction)
             : analyses.dominators.dominates(start->getParent(), read.instruction->getParent());
}

SmallVector<Access> accessesTo(const AllocaInst &array, SmallVector<Access> accesses) {
  erase_if(accesses, [&](const Access &access) { return !is_contained(access.objects, &array); });
  return accesses;
}

Usage usageOf(const AllocaInst &array, const Loop &loop, Affine &affine) {
  const SmallVector<Access> accesses =
      accessesTo(array, accessesIn(ir::blocksOf(loop).getArrayRef()));
  Usage usage;
  for (const Access &access : accesses) {
    usage.isShared |=
        access.instruction->isAtomic() || access.instruction->getParent() == loop.getHeader();
    usage.isRead |= access.reads;
    if (access.writes) {
      const SCEV *stride = affine.strideIn(affine.addressOf(access.pointer).offset, loop);
      usage.isScattered |= !stride;
      usage.isWrittenInPlace |= stride && stride->isZero();
      usage.isWrittenInTurn |= stride && !stride->isZero();
    }
  }
  usage.isFilledFirst = all_of(accesses, [&](const Access &read) {
    return !read.reads || any_of(accesses, [&](const Access &write) {
      return write.writes && comesBefore(write, read, affine.analyses);
    });
  });
  return usage;
}

/// Whether code that may run after the loop could want what the loop leaves in the array.
bool isWantedLater(const AllocaInst &array, const ir::ParallelLoop &parallel, Affine &affine) {
  const ir::Analyses &analyses = affine.analyses;
  const auto startsAfresh = [&](const Instruction &read) {
    for (Loop *loop = analyses.loops.getLoopFor(read.getParent()); loop;
         loop = loop->getParentLoop())
      if (const std::optional<ir::ParallelLoop> other = ir::ParallelLoop::of(*loop);
          other && !other->parent()) {
        const Usage usage = usageOf(array, *loop, affine);
        return usage.mayBeScratch() && usage.isFilledFirst;
      }
    return false;
  };
  return any_of(accessesTo(array, accessesIn(*parallel.marker()->getFunction())),
                [&](const Access &access) {
                  return access.reads &&
                         isPotentiallyReachable(parallel.exit(), access.instruction->getParent(),
                                                nullptr, &analyses.dominators, &analyses.loops) &&
                         !startsAfresh(*access.instruction);
                });
}

/// Whether the loop may be using an array of the region as scratch space through a table of
/// pointers, where no copy can take its place.
bool hidesScratch(const Loop &loop, Affine &affine) {
  const auto isFromTable = [](Value *object) {
    auto *load = dyn_cast<LoadInst>(object);
    return load && any_of(objectsOf(load->getPointerOperand()), IsaPred<AllocaInst>);
  };
  const auto writesInPlace = [&](const Access &access) {
    if (!access.writes || access.instruction->isAtomic() || none_of(access.objects, isFromTable))
      return false;
    const SCEV *stride = affine.strideIn(affine.addressOf(access.pointer).offset, loop);
    return !stride || stride->isZero();
  };
  return any_of(accessesIn(loop.getBlocks()), writesInPlace) &&
         any_of(ir::allOf<AllocaInst>(*loop.getHeader()->getParent()), [&](AllocaInst *array) {
           return !belongsToIteration(array, loop) &&
                  PointerMayBeCaptured(array, /*ReturnCaptures=*/false);
         });
}

/// Whether the loop reaches the array through a pointer that was chosen before the loop, which
/// would go on pointing at the original.
bool isChosenOutside(const AllocaInst &array, const ir::Blocks &blocks) {
  const auto isChoice = [&](Value *value) {
    auto *choice = dyn_cast<Instruction>(value);
    return choice && choice != &array && choice->getType()->isPointerTy() &&
           !blocks.contains(choice->getParent()) && is_contained(objectsOf(choice), &array);
  };
  return any_of(blocks, [&](BasicBlock *block) {
    return any_of(*block,
                  [&](Instruction &user) { return any_of(user.operand_values(), isChoice); });
  });
}

/// The arrays that each iteration needs a copy of. Nothing if one may be scratch space and may just
/// as well be shared out by an index: only running in order is right for both.
std::optional<SmallVector<AllocaInst *>> scratchArraysOf(const ir::ParallelLoop &parallel,
                                                         Affine &affine) {
  const Loop &loop = parallel.loop();
  if (hidesScratch(loop, affine))
    return std::nullopt;
  SmallSetVector<AllocaInst *, 4> arrays;
  for (const Access &access : accessesIn(ir::blocksOf(loop).getArrayRef()))
    for (Value *object : access.objects)
      if (isa<AllocaInst>(object) && !belongsToIteration(object, loop))
        arrays.insert(cast<AllocaInst>(object));
  SmallVector<AllocaInst *> scratch;
  for (AllocaInst *array : arrays) {
    const Usage usage = usageOf(*array, loop, affine);
    if (!usage.mayBeScratch())
      continue;
    if (isChosenOutside(*array, ir::blocksOf(loop)) ||
        (!usage.mustBeScratch() && isWantedLater(*array, parallel, affine)))
      return std::nullopt;
    scratch.push_back(array);
  }
  return scratch;
}

AllocaInst *giveEachIterationACopy(AllocaInst &array, const ir::ParallelLoop &parallel) {
  const ir::Blocks blocks = ir::blocksOf(parallel.loop());
  auto *copy = cast<AllocaInst>(array.clone());
  copy->insertAfter(array.getIterator());
  array.replaceUsesWithIf(copy, [&](Use &use) {
    return blocks.contains(cast<Instruction>(use.getUser())->getParent());
  });
  IRBuilder<>(parallel.body(), parallel.body()->getFirstInsertionPt()).CreateLifetimeStart(copy);
  return copy;
}

} // namespace

void sinkPrivateAddresses(Function &region) {
  for (AllocaInst *array : ir::allOf<AllocaInst>(region))
    sinkUsersOf(*array);
}

void privatizeArrays(Function &region, ir::Reporter &reporter) {
  sinkPrivateAddresses(region);
  ir::Analyses analyses(region);
  Affine affine(analyses);
  SmallVector<std::tuple<AllocaInst *, AllocaInst *, BasicBlock *>> copies;
  for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(analyses.loops)) {
    const bool isOneGangs = loop.levels() != 0 && (loop.levels() & ir::Gang) == 0;
    if (loop.parent() || loop.mode() != ir::LoopMode::Independent || isOneGangs)
      continue;
    const std::optional<SmallVector<AllocaInst *>> scratch = scratchArraysOf(loop, affine);
    if (!scratch) {
      reporter.report(ir::locationOf(*loop.marker()),
                      explain::message(explain::Id::LoopMayShareArray));
      ir::ParallelLoop::runInOrder(loop.marker());
      continue;
    }
    for (AllocaInst *array : *scratch)
      copies.emplace_back(array, giveEachIterationACopy(*array, loop), loop.body());
  }

  const SmallVector<Access> remaining = accessesIn(region);
  for (auto [array, copy, body] : copies) {
    if (none_of(remaining, [&](const Access &access) {
          return access.writes && is_contained(access.objects, array);
        }))
      continue;
    const auto start = find_if(*body, [&](Instruction &instruction) {
      return instruction.isLifetimeStartOrEnd() && instruction.getOperand(0) == copy;
    });
    IRBuilder<> builder(start->getNextNode());
    builder.CreateMemCpy(copy, copy->getAlign(), array, array->getAlign(), sizeOf(builder, *array));
  }
}

} // namespace accord::passes
