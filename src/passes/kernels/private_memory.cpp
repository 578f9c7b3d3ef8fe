#include "passes/kernels/private_memory.h"

#include "ir/instructions.h"
#include "ir/source.h"
#include "ir/straight_code.h"
#include "passes/analysis/dependence.h"

#include <llvm/Analysis/CFG.h>

using namespace llvm;

namespace accord::passes {
namespace {

/// A GPU reserves a stack frame for every thread that it could ever hold, some 300,000 of them.
constexpr uint64_t largestOnStack = 4096;

SmallSetVector<AllocaInst *, 8> usedIn(const ir::Blocks &blocks) {
  SmallSetVector<AllocaInst *, 8> used;
  for (BasicBlock *block : blocks)
    for (Instruction &instruction : *block)
      for (Value *operand : instruction.operand_values())
        if (auto *memory = dyn_cast<AllocaInst>(operand))
          used.insert(memory);
  return used;
}

/// Whether an address inside the array may come into the hands of code outside the blocks.
bool isHandedOn(AllocaInst &array, const ir::Blocks &blocks) {
  SmallSetVector<Value *, 8> holders;
  holders.insert(&array);
  for (size_t i = 0; i < holders.size(); ++i)
    for (User *user : holders[i]->users()) {
      auto *instruction = cast<Instruction>(user);
      if (instruction->isLifetimeStartOrEnd())
        continue;
      if (!blocks.contains(instruction->getParent()))
        return true;
      if (auto *store = dyn_cast<StoreInst>(user);
          store && store->getValueOperand() == holders[i]) {
        const auto tables = objectsOf(store->getPointerOperand());
        if (!all_of(tables, IsaPred<AllocaInst>))
          return true;
        holders.insert_range(tables);
      } else if (user->getType()->isPointerTy()) {
        holders.insert(user);
      }
    }
  return false;
}

} // namespace

PrivateMemory findPrivateMemory(const Loop &outermost, ArrayRef<ir::ParallelLoop> loops) {
  PrivateMemory memory;
  for (const ir::ParallelLoop &team : loops) {
    if (team.role() != ir::Role::Team)
      continue;
    for (const Access &access : accessesIn(team.loop().getBlocks().drop_front()))
      for (Value *object : access.objects)
        if (access.writes && isa<AllocaInst>(object) && belongsToIteration(object, outermost) &&
            !belongsToIteration(object, team.loop()))
          memory.perTeam.insert(cast<AllocaInst>(object));
  }
  for (AllocaInst *array : usedIn(ir::blocksOf(outermost)))
    if (belongsToIteration(array, outermost) && !memory.perTeam.contains(array))
      memory.perThread.insert(array);
  return memory;
}

PrivateMemory findPrivateMemory(const ir::Blocks &blocks) {
  BasicBlock *entry = blocks.front();
  const bool runsOnce = none_of(blocks, [&](BasicBlock *block) {
    return any_of(successors(block), [&](BasicBlock *next) {
      return !blocks.contains(next) && isPotentiallyReachable(next, entry);
    });
  });
  PrivateMemory memory;
  for (AllocaInst *array : usedIn(blocks)) {
    SmallVector<BasicBlock *> marked;
    for (User *user : array->users())
      if (cast<Instruction>(user)->isLifetimeStartOrEnd())
        marked.push_back(cast<Instruction>(user)->getParent());
    const bool diesHere = !marked.empty() &&
                          all_of(marked, [&](BasicBlock *block) { return blocks.contains(block); });
    if (blocks.contains(array->getParent()) ||
        ((runsOnce || diesHere) && !isHandedOn(*array, blocks)))
      memory.perThread.insert(array);
  }
  return memory;
}

bool movePrivateMemory(const PrivateMemory &memory, ArrayRef<BasicBlock *> blocks,
                       Geometry &geometry, ir::Reporter &reporter) {
  BasicBlock *entry = blocks.front();
  Instruction *launch = entry->getSinglePredecessor()->getTerminator();
  const auto isOutside = [&](const Instruction &instruction) {
    return !is_contained(blocks, instruction.getParent());
  };
  bool hasMarkers = false;
  for (AllocaInst *array : concat<AllocaInst *const>(memory.perThread, memory.perTeam)) {
    const bool isTeams = memory.perTeam.contains(array);
    const std::optional<TypeSize> bytes = array->getAllocationSize(array->getDataLayout());
    ir::eraseLifetimeMarkers(*array);
    if (!isTeams && bytes && *bytes <= largestOnStack) {
      array->moveBefore(entry->begin());
      continue;
    }
    if (!ir::hoistValue(array->getArraySize(), launch, isOutside)) {
      ir::reportAt(reporter, *array, explain::message(explain::Id::SizeVariesOnDevice));
      continue;
    }
    Value *&total = isTeams ? geometry.teamBytes : geometry.threadBytes;
    IRBuilder<> host(launch);
    Value *size = ir::padded(host, sizeOf(host, *array));
    IRBuilder<> builder(entry, entry->begin());
    array->replaceAllUsesWith(
        ir::createMarker(builder, ir::Marker::Memory, {builder.getInt1(isTeams), total, size}));
    total = host.CreateAdd(total, size);
    array->eraseFromParent();
    hasMarkers = true;
  }
  return hasMarkers;
}

} // namespace accord::passes
