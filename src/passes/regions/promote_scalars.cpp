#include "passes/regions/promote_scalars.h"

#include "ir/analyses.h"
#include "ir/calls.h"
#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"
#include "ir/threads.h"
#include "passes/analysis/accesses.h"
#include "passes/directives/host_variables.h"
#include "passes/regions/host_addresses.h"
#include "passes/runtime_calls.h"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

/// The type that the variable is stored with, if every use is a plain access or a reduction.
Type *assignedType(Root root) {
  Type *assigned = nullptr;
  for (const Use &use : root.address()->uses()) {
    auto *user = cast<Instruction>(use.getUser());
    if (ir::isMarker(user, ir::Marker::Reduction))
      continue;
    if (getLoadStorePointerOperand(user) != use.get() || user->isAtomic() || user->isVolatile())
      return nullptr;
    if (isa<StoreInst>(user))
      assigned = getLoadStoreType(user);
  }
  const auto *bytes = dyn_cast<ConstantInt>(root.bytes());
  const bool isWhole = assigned && bytes &&
                       bytes->equalsInt(root.address()->getDataLayout().getTypeStoreSize(assigned));
  return isWhole && fitsInWord(assigned) ? assigned : nullptr;
}

void promote(Root root, Type *type, Function &region) {
  const ir::Prologue prologue(region);
  IRBuilder<> builder(prologue.end());
  Value *first = readThroughRuntime(builder, prologue.runtimeHandle(), root.host(), type, false);
  if (type->isPointerTy())
    first = Root::create(builder, first, nullptr,
                         root.flags() & (Root::InDataClause | Root::OnDevice), root.name())
                .address();
  AllocaInst *copy = createStackSlot(builder, type, root.name());
  builder.SetInsertPoint(prologue.end()->getNextNode());
  builder.CreateStore(first, copy);
  root.address()->replaceAllUsesWith(copy);
  if (root.is(Root::DeadAfterwards))
    return;
  for (BasicBlock &block : region) {
    if (!isa<ReturnInst>(block.getTerminator()))
      continue;
    builder.SetInsertPoint(block.getTerminator());
    Value *last = builder.CreateLoad(type, copy);
    callRuntime(builder, "accord_write", builder.getVoidTy(),
                {prologue.runtimeHandle(), root.host(), root.bytes(),
                 type->isPointerTy() ? createHostAddress(builder, last) : toBits(builder, last)})
        ->setOnlyAccessesInaccessibleMemory();
  }
}

/// Whether an access might reach a variable of this type by some other way than its name.
bool mayReachScalar(const Access &access, const Type *type) {
  if (isa<LoadInst, StoreInst>(access.instruction) && type->isPointerTy() &&
      !getLoadStoreType(access.instruction)->isPointerTy())
    return false;
  return any_of(access.objects, [](Value *object) {
    const std::optional<Root> root = Root::from(object);
    return root ? !root->is(Root::Named) && (!root->is(Root::Variable) || root->is(Root::Scalar))
                : !isPrivate(object) && !isa<Constant>(object);
  });
}

/// Whether an address is computed from the value of a variable, as `a[i]` is from a counter's.
bool isIndexedBy(Value *address, Root variable, unsigned depth = 6) {
  if (auto *load = dyn_cast<LoadInst>(address))
    return load->getPointerOperand() == variable.address();
  // Simplifying may have replaced the load with what was last stored.
  const auto assignsIt = [&](User *user) {
    return isa<StoreInst>(user) && getLoadStorePointerOperand(user) == variable.address();
  };
  if (isa<BinaryOperator>(address) && any_of(address->users(), assignsIt))
    return true;
  return depth > 0 && isa<GetElementPtrInst, BinaryOperator, CastInst, PHINode>(address) &&
         any_of(cast<User>(address)->operand_values(),
                [&](Value *operand) { return isIndexedBy(operand, variable, depth - 1); });
}

/// Whether the region may meet a global in a function of another file, or through a pointer that
/// such a file made.
bool isReachedFromOtherFiles(Root global, const Type *type, Function &region) {
  ir::Analyses analyses(region);
  SmallVector<User *> stores;
  copy_if(global.address()->users(), std::back_inserter(stores), IsaPred<StoreInst>);
  // Iterations that are said to be independent can only be using it for scratch.
  for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(analyses.loops))
    if (loop.mode() == ir::LoopMode::Independent &&
        any_of(stores, [&](User *store) { return loop.loop().contains(cast<Instruction>(store)); }))
      return false;
  const auto callsOut = [](Instruction &instruction) {
    const Function *callee = ir::namedCallee(instruction);
    return callee && callee->isDeclaration() && readsUnseenMemory(instruction);
  };
  if (any_of(instructions(region), callsOut))
    return true;
  return !cast<GlobalVariable>(global.host())->hasLocalLinkage() &&
         any_of(accessesIn(region), [&](const Access &access) {
           return mayReachScalar(access, type) &&
                  (type->isPointerTy() || !isIndexedBy(access.pointer, global)) &&
                  !typesDiffer(analyses.aliases, *access.instruction,
                               *cast<Instruction>(stores.front()));
         });
}

bool canPromote(Root root, const Type *type, Function &region) {
  const bool isGlobal = isa<GlobalVariable>(root.host());
  if (isGlobal && isReachedFromOtherFiles(root, type, region))
    return false;
  const bool isSole = root.is(Root::Unaliased) || (isGlobal && isNeverPointedTo(*root.host()));
  if (!type->isPointerTy())
    return isSole && !root.is(Root::InDataClause);
  // A clause mostly names a pointer for the sake of its data, but a global may itself be on the
  // device. std::swap takes a pointer's address.
  return !(isGlobal && root.is(Root::InDataClause)) &&
         (isSole || (root.is(Root::Named) && none_of(accessesIn(region), [&](const Access &access) {
                       return mayReachScalar(access, type);
                     })));
}

void promoteAssignedVariables(Function &region) {
  SmallVector<std::pair<Root, Type *>> chosen;
  for (const Root root : Root::allIn(region))
    if (Type *type = root.is(Root::Scalar) ? assignedType(root) : nullptr;
        type && canPromote(root, type, region))
      chosen.emplace_back(root, type);
  for (const auto &[root, type] : chosen)
    promote(root, type, region);
}

/// A loop cannot have a reduction if it never repeats, or accumulates on its way out by a `break`.
void dropUnsoundMarkers(Function &region) {
  const ir::Analyses analyses(region);
  const SmallVector<CallInst *> markers = ir::markersIn(region, ir::Marker::Loop);
  for (CallInst *marker : reverse(markers)) {
    const std::optional<ir::ParallelLoop> loop = ir::ParallelLoop::of(marker, analyses.loops);
    if (!loop || region.hasFnAttribute(ir::serialAttribute)) {
      ir::ParallelLoop::runInOrder(marker);
      continue;
    }
    const ir::Blocks blocks = ir::blocksOf(loop->loop());
    const auto escapes = [&](const ir::LoopReduction &reduction) {
      return any_of(reduction.partial()->users(), [&](User *user) {
        auto *instruction = cast<Instruction>(user);
        return instruction->mayReadOrWriteMemory() && !instruction->isLifetimeStartOrEnd() &&
               !blocks.contains(instruction->getParent());
      });
    };
    if (any_of(loop->reductions(), escapes))
      ir::ParallelLoop::runInOrder(marker);
  }
}

void isolateReductionTargets(Function &region) {
  const ir::Analyses analyses(region);
  SmallPtrSet<Value *, 8> partials;
  for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(analyses.loops))
    for (const ir::LoopReduction &reduction : loop.reductions()) {
      partials.insert(reduction.partial());
      Value *target = reduction.target();
      Type *type = reduction.scalarType();
      if (!type || !isa<AllocaInst>(target) || partials.contains(target))
        continue;
      IRBuilder<> builder(loop.beforeLoop());
      AllocaInst *total = createStackSlot(builder, type, "total");
      builder.CreateLifetimeStart(total);
      builder.CreateStore(builder.CreateLoad(type, target), total);
      reduction.setTarget(total);
      SmallVector<BasicBlock *> exits;
      loop.loop().getUniqueExitBlocks(exits);
      const ir::Blocks inside = ir::blocksOf(loop.loop());
      for (BasicBlock *exit : exits) {
        if (inside.contains(exit))
          continue;
        builder.SetInsertPoint(exit->getFirstInsertionPt());
        builder.CreateStore(builder.CreateLoad(type, total), target);
        builder.CreateLifetimeEnd(total);
      }
    }
}

void shareUnchangedSnapshots(Function &region) {
  const SmallVector<Access> accesses = accessesIn(region);
  for (const Access &first : accesses) {
    auto *fill = dyn_cast<MemCpyInst>(first.instruction);
    if (!fill || !first.writes)
      continue;
    auto *copy = dyn_cast<AllocaInst>(fill->getRawDest());
    const std::optional<Root> source = Root::from(fill->getRawSource());
    if (!copy || !source || !source->is(Root::Snapshot) || source->bytes() != fill->getLength() ||
        PointerMayBeCaptured(copy, /*ReturnCaptures=*/false) ||
        any_of(accesses, [&](const Access &other) {
          return other.writes && other.instruction != fill && is_contained(other.objects, copy);
        }))
      continue;
    fill->eraseFromParent();
    ir::eraseLifetimeMarkers(*copy);
    copy->replaceAllUsesWith(source->address());
    shareUnchangedSnapshots(region);
    return;
  }
}

} // namespace

void promoteScalars(Function &region) {
  dropUnsoundMarkers(region);
  if (!region.hasFnAttribute(ir::gridAttribute))
    promoteAssignedVariables(region);
  isolateReductionTargets(region);
  shareUnchangedSnapshots(region);
  ir::simplify(region);
}

} // namespace accord::passes
