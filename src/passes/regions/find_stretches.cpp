#include "passes/regions/find_stretches.h"

#include "ir/calls.h"
#include "ir/markers.h"
#include "ir/straight_code.h"
#include "passes/analysis/accesses.h"
#include "passes/runtime_calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

bool onlyComputes(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return load->isSimple();
  return ir::isArithmetic(instruction) &&
         (!isa<CallBase>(instruction) || isa<IntrinsicInst>(instruction));
}

bool fillsRecord(const Instruction &instruction) {
  const auto *clearing = dyn_cast<MemSetInst>(&instruction);
  return (clearing || isa<StoreInst>(instruction)) &&
         isRecord(*getUnderlyingObject(clearing ? clearing->getDest() : instruction.getOperand(1)));
}

bool belongsToConstruct(const Instruction &instruction) {
  return fillsRecord(instruction) ||
         (onlyComputes(instruction) && all_of(instruction.users(), [&](const User *user) {
            return regionCalledBy(*user) ||
                   cast<Instruction>(user)->getParent() == instruction.getParent();
          }));
}

} // namespace

Function *regionCalledBy(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->hasFnAttribute(ir::regionAttribute) ? callee : nullptr;
}

bool isJoinable(Function &region) {
  constexpr unsigned mostInstructions = 400;
  const auto changesPointers = [](const Access &access) {
    const auto *store = dyn_cast<StoreInst>(access.instruction);
    return access.writes && !all_of(access.objects, isPrivate) &&
           (store ? store->getValueOperand()->getType()->isPointerTy()
                  : !ir::isAnyMarker(access.instruction));
  };
  return region.hasOneUse() && !region.hasFnAttribute(ir::serialAttribute) &&
         region.getInstructionCount() <= mostInstructions &&
         !ir::markersIn(region, ir::Marker::Loop).empty() &&
         ir::markersIn(region, ir::Marker::Stop).empty() &&
         none_of(Root::allIn(region), [](Root root) { return root.is(Root::Snapshot); }) &&
         none_of(instructions(region), hasOpaqueEffect) &&
         none_of(accessesIn(region), changesPointers);
}

Values plainVariablesOf(Function &host) {
  const auto isPlainUse = [](const Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    if (Function *region = regionCalledBy(*user))
      return !region->isDeclaration() &&
             all_of(region->getArg(use.getOperandNo())->users(), [](User *inner) {
               const std::optional<Root> root = Root::from(inner);
               return root && root->is(Root::Unaliased);
             });
    return user->isLifetimeStartOrEnd() ||
           (getLoadStorePointerOperand(user) == use.get() &&
            getLoadStoreType(user) == cast<AllocaInst>(use.get())->getAllocatedType() &&
            !(isa<StoreInst>(user) && user->getOperand(0) == use.get()));
  };
  Values variables;
  for (Instruction &instruction : host.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && !variable->isArrayAllocation() && fitsInWord(variable->getAllocatedType()) &&
        all_of(variable->uses(), isPlainUse))
      variables.insert(variable);
  return variables;
}

bool savesHandle(const StoreInst &store) {
  return ir::isCallTo(*store.getValueOperand(), "accord_enter");
}

Stretch findStretch(CallInst &enter, const Values &joinable, const Values &variables) {
  constexpr size_t mostConstructs = 8;
  const auto fits = [&](const Instruction &instruction) {
    const auto *store = dyn_cast<StoreInst>(&instruction);
    return onlyComputes(instruction) || fillsRecord(instruction) ||
           instruction.isLifetimeStartOrEnd() || ir::isCallTo(instruction, "accord_enter") ||
           joinable.contains(regionCalledBy(instruction)) ||
           (store && store->isSimple() &&
            (variables.contains(store->getPointerOperand()) || savesHandle(*store)));
  };
  Instruction *first = &enter;
  while (first->getPrevNode() && belongsToConstruct(*first->getPrevNode()))
    first = first->getPrevNode();

  Stretch stretch;
  for (BasicBlock *block : ir::straightBlocksFrom(first->getParent()))
    for (Instruction *at = block == first->getParent() ? first : &block->front();
         !at->isTerminator(); at = at->getNextNode()) {
      const bool isLeave = ir::isCallTo(*at, "accord_leave_running");
      if (stretch.ends.size() == mostConstructs || (!isLeave && !fits(*at)))
        return stretch;
      stretch.code.push_back(at);
      if (isLeave)
        stretch.ends.push_back(stretch.code.size());
    }
  return stretch;
}

} // namespace accord::passes
