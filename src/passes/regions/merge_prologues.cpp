#include "passes/regions/merge_prologues.h"

#include "ir/instructions.h"
#include "ir/straight_code.h"
#include "passes/regions/find_stretches.h"

#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

bool inlineRegions(Function &joined, const ir::Prologue &prologue) {
  for (CallInst *call :
       ir::allOf<CallInst>(joined, [](Value *each) { return regionCalledBy(*each); }))
    if (InlineFunctionInfo unused;
        !InlineFunction(*call, unused, false, nullptr, /*InsertLifetime=*/false).isSuccess())
      return false;
  for (CallInst *marker : ir::markersIn(joined, ir::Marker::Prologue))
    if (marker != prologue.end())
      marker->eraseFromParent();
  return true;
}

bool mergeRoots(Function &joined, const ir::Prologue &prologue) {
  constexpr unsigned kinds = Root::Variable | Root::Scalar | Root::OnDevice | Root::Named;
  const auto hoist = [&](Value *value) {
    return ir::hoistValue(value, prologue.end(),
                          [&](const Instruction &each) { return prologue.knows(&each); });
  };
  DenseMap<std::tuple<Value *, Value *, unsigned>, CallInst *> merged;
  for (const Root root : Root::allIn(joined)) {
    if (prologue.knows(root.address()))
      continue;
    Value *replacement = root.host();
    if (!isa<AllocaInst>(replacement)) {
      if (!hoist(root.host()) || !hoist(root.bytes()))
        return false;
      CallInst *&shared = merged[{root.host(), root.bytes(), root.flags() & kinds}];
      const bool isInClause =
          root.is(Root::InDataClause) && (!shared || Root::from(shared)->is(Root::InDataClause));
      IRBuilder<> builder(prologue.end());
      const Root fresh =
          Root::create(builder, root.host(), root.bytes(),
                       (root.flags() & kinds) | (isInClause ? Root::InDataClause : 0), root.name());
      if (CallInst *old = std::exchange(shared, fresh.address()))
        ir::replace(*old, shared);
      replacement = shared;
    }
    ir::replace(*root.address(), replacement);
  }
  return true;
}

/// Such a variable may be kept in a register, where no check at launch would see it change.
bool isAssigned(Value *variable, Function &joined) {
  return any_of(ir::allOf<StoreInst>(joined), [&](StoreInst *store) {
    const std::optional<Root> root = Root::from(store->getPointerOperand());
    return (root ? root->host() : store->getPointerOperand()) == variable;
  });
}

} // namespace

bool mergePrologues(Function &joined, Assumption &assumption) {
  const ir::Prologue prologue(joined);
  const SmallVector<Root, 8> reads = Root::allIn(joined);
  if (!inlineRegions(joined, prologue) || !mergeRoots(joined, prologue))
    return false;
  for (const Root read : reads)
    assumption.noteRead(read, 0, cast<ConstantInt>(read.bytes())->getSExtValue());
  return none_of(reads, [&](Root read) { return isAssigned(read.host(), joined); });
}

} // namespace accord::passes
