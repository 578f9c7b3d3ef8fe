#include "passes/loops/privatize_arrays.h"

#include "ir/instructions.h"
#include "passes/analysis/dependence.h"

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

/// Whether the iterations each fill the array for their own use, and do not share it out.
bool isScratch(AllocaInst &array, const ir::ParallelLoop &parallel, ArrayRef<Access> accesses,
               Affine &affine) {
  const Loop &loop = parallel.loop();
  bool isRead = false;
  bool isWrittenInPlace = false;
  bool isScattered = false;
  for (const Access &access : accesses) {
    if (!is_contained(access.objects, &array))
      continue;
    if (access.instruction->isAtomic() || access.instruction->getParent() == loop.getHeader())
      return false;
    isRead |= access.reads;
    if (access.writes) {
      const SCEV *stride = affine.strideIn(affine.addressOf(access.pointer).offset, loop);
      isScattered |= !stride;
      isWrittenInPlace |= stride && stride->isZero();
    }
  }
  return isRead && (isWrittenInPlace || isScattered);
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

void privatizeArrays(Function &region) {
  sinkPrivateAddresses(region);
  ir::Analyses analyses(region);
  Affine affine(analyses);
  SmallVector<std::tuple<AllocaInst *, AllocaInst *, BasicBlock *>> copies;
  for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(analyses.loops)) {
    const bool isOneGangs = loop.levels() != 0 && (loop.levels() & ir::Gang) == 0;
    if (loop.parent() || loop.mode() != ir::LoopMode::Independent || isOneGangs)
      continue;
    const SmallVector<Access> accesses = accessesIn(ir::blocksOf(loop.loop()).getArrayRef());
    SmallSetVector<AllocaInst *, 4> arrays;
    for (const Access &access : accesses)
      for (Value *object : access.objects)
        if (isa<AllocaInst>(object) && !belongsToIteration(object, loop.loop()))
          arrays.insert(cast<AllocaInst>(object));
    for (AllocaInst *array : arrays)
      if (isScratch(*array, loop, accesses, affine))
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
