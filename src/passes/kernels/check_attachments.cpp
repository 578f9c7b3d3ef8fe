#include "passes/kernels/check_attachments.h"

#include "ir/pointer_names.h"
#include "ir/threads.h"
#include "passes/analysis/extremes.h"
#include "passes/regions/fields.h"
#include "passes/runtime_calls.h"

#include <set>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

/// As `rows[i] = block + i * n` does. A store that only moves pointers about mends none.
bool fillsTable(const Access &write) {
  auto *store = dyn_cast<StoreInst>(write.instruction);
  const std::optional<Field> field = fieldOf(write);
  return store && !(field && field->indices.empty()) &&
         none_of(objectsOf(store->getValueOperand()), loadOf);
}

class Checker {
public:
  Checker(Function &region, ArrayRef<Access> accesses)
      : prologue(region), analyses(region), affine(analyses), writer(analyses.evolution, prologue) {
    for (const Access &access : accesses) {
      if (!access.writes || !isOfPointers(access))
        continue;
      getPointers.insert_range(access.objects);
      if (fillsTable(access))
        areFilled.insert_range(access.objects);
    }
  }

  void check(LoadInst &load, BasicBlock *followedIn) {
    Extremes extremes(affine, prologue, followedIn);
    const Affine::Address address = affine.addressOf(load.getPointerOperand());
    const int64_t member =
        Displaced{load.getPointerOperand()}.fromOrigin(load.getDataLayout()).offset;
    const SCEV *first = extremes.of(address.offset, Side::Least);
    const bool isExact = first && !extremes.isLoose();
    // A bound that is not exact might not be the place of a pointer, but the first element has one.
    if (!isExact)
      first = affine.constant(member);
    for (Value *object : objectsOf(load.getPointerOperand()))
      if (const std::optional<Root> root = Root::from(object);
          root && !root->is(Root::OnDevice) && !areFilled.contains(object) &&
          checked.emplace(object, first).second)
        call(*root, first, member, writer.isReached(extremes.knownConditions, extremes.knownLimits),
             isExact && object == address.base && !getPointers.contains(object) &&
                 hostCountsLoopsAround(followedIn));
  }

private:
  bool hostCountsLoopsAround(const BasicBlock *block) {
    for (const Loop *loop = analyses.loops.getLoopFor(block); loop; loop = loop->getParentLoop())
      if (const SCEV *last = affine.lastIterationOf(*loop);
          !last || !isKnownInPrologue(last, prologue))
        return false;
    return true;
  }

  void call(Root root, const SCEV *offset, int64_t member, Value *isReached, bool isSure) {
    IRBuilder<> &ahead = writer.builder;
    Value *slot =
        ahead.CreateSelect(isReached, ahead.CreatePtrAdd(root.host(), writer.write(offset)),
                           ConstantPointerNull::get(ahead.getPtrTy()));
    // By then the roots are bound.
    IRBuilder<> builder(prologue.end()->getNextNode());
    callRuntime(builder, "accord_check_attached", builder.getVoidTy(),
                {prologue.runtimeHandle(), slot,
                 builder.CreateGlobalString(ir::nameOfPointerIn(root, member)),
                 builder.getInt64(isSure ? 1 : 0)})
        ->setOnlyAccessesInaccessibleMemory();
  }

  ir::Prologue prologue;
  ir::Analyses analyses;
  Affine affine;
  PrologueWriter writer;
  /// The region may set their pointers before it follows them.
  SmallPtrSet<const Value *, 4> getPointers;
  SmallPtrSet<const Value *, 4> areFilled;
  std::set<std::pair<const Value *, const SCEV *>> checked;
};

} // namespace

void checkAttachments(Function &region) {
  // Kernels in C++ are given device addresses.
  if (region.hasFnAttribute(ir::fromHeadersAttribute))
    return;
  std::optional<Checker> checker;
  const SmallVector<Access> accesses = accessesIn(region);
  for (const Access &access : accesses)
    for (Value *object : access.objects)
      if (LoadInst *load = loadOf(object)) {
        if (!checker)
          checker.emplace(region, accesses);
        checker->check(*load, access.instruction->getParent());
      }
}

} // namespace accord::passes
