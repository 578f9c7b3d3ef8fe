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

class Checker {
public:
  explicit Checker(Function &region)
      : prologue(region), analyses(region), affine(analyses), writer(analyses.evolution, prologue) {
  }

  void check(LoadInst &load, BasicBlock *followedIn) {
    Extremes extremes(affine, prologue, followedIn);
    const Affine::Address address = affine.addressOf(load.getPointerOperand());
    const int64_t member =
        Displaced{load.getPointerOperand()}.fromOrigin(load.getDataLayout()).offset;
    const SCEV *first = extremes.of(address.offset, Side::Least);
    // A bound that is not exact might not be the place of a pointer, but the first element has one.
    if (!first || extremes.isLoose())
      first = affine.constant(member);
    for (Value *object : objectsOf(load.getPointerOperand()))
      if (const std::optional<Root> root = Root::from(object);
          root && !root->is(Root::OnDevice) && checked.emplace(object, first).second)
        call(*root, first, member,
             writer.isReached(extremes.knownConditions, extremes.knownLimits));
  }

private:
  void call(Root root, const SCEV *offset, int64_t member, Value *isReached) {
    IRBuilder<> &ahead = writer.builder;
    Value *slot =
        ahead.CreateSelect(isReached, ahead.CreatePtrAdd(root.host(), writer.write(offset)),
                           ConstantPointerNull::get(ahead.getPtrTy()));
    // By then the roots are bound.
    IRBuilder<> builder(prologue.end()->getNextNode());
    callRuntime(builder, "accord_check_attached", builder.getVoidTy(),
                {prologue.runtimeHandle(), slot,
                 builder.CreateGlobalString(ir::nameOfPointerIn(root, member))})
        ->setOnlyAccessesInaccessibleMemory();
  }

  ir::Prologue prologue;
  ir::Analyses analyses;
  Affine affine;
  PrologueWriter writer;
  std::set<std::pair<const Value *, const SCEV *>> checked;
};

} // namespace

void checkAttachments(Function &region) {
  // Kernels in C++ are given device addresses.
  if (region.hasFnAttribute(ir::fromHeadersAttribute))
    return;
  std::optional<Checker> checker;
  for (const Access &access : accessesIn(region))
    for (Value *object : access.objects)
      if (LoadInst *load = loadOf(object)) {
        if (!checker)
          checker.emplace(region);
        checker->check(*load, access.instruction->getParent());
      }
}

} // namespace accord::passes
