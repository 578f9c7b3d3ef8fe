#include "passes/regions/inline_calls.h"

#include "ir/calls.h"
#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"
#include "ir/source.h"
#include "passes/regions/drop_host_modes.h"
#include "passes/regions/lower_library_calls.h"
#include "passes/regions/unpack_pairs.h"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace accord::passes {
namespace {

/// How many calls through pointers may be nested. Past it, a call ends the program with a message.
constexpr unsigned maxIndirectDepth = 4;

/// The bodies that device code runs for the calls in `function`, and for those in them.
SmallSetVector<Function *, 16> reachableFrom(Function &function) {
  SmallSetVector<Function *, 16> reached;
  const auto visit = [&](Function &caller) {
    for (CallBase *call : ir::allOf<CallBase>(caller))
      if (Function *callee = ir::namedCallee(*call); callee && !isLoweredLibraryCall(*callee))
        reached.insert(ir::deviceVersionOf(*callee));
  };
  visit(function);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows
  for (size_t i = 0; i < reached.size(); ++i)
    visit(*reached[i]);
  return reached;
}

/// Without this, a variable that some iterations do not set would seem to pass between them.
void forgetValuesAtScopeEntry(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *start = dyn_cast<LifetimeIntrinsic>(&instruction);
    if (!start || start->getIntrinsicID() != Intrinsic::lifetime_start)
      continue;
    auto *variable = dyn_cast<AllocaInst>(start->getArgOperand(0));
    if (!variable)
      continue;
    if (auto load = find_if(variable->users(), IsaPred<LoadInst>); load != variable->user_end())
      IRBuilder<>(start->getNextNode()).CreateStore(UndefValue::get(load->getType()), variable);
  }
}

/// Nothing is caught on a device: a `throw` ends the program.
void removeHandlers(Function &function) {
  for (BasicBlock &block : function)
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator()))
      changeToCall(invoke);
  removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

} // namespace

void Inliner::inlineInto(Function &function) {
  unsigned depth = 0;
  for (bool again = true; again;) {
    do {
      removeHandlers(function);
      lowerLibraryCalls(function);
    } while (inlineDirectCalls(function));
    forgetValuesAtScopeEntry(function);
    ir::simplify(function);
    // Simplifying shows which stream is printed to, and where many calls through pointers go.
    again = lowerLibraryCalls(function) || inlineDirectCalls(function) ||
            resolveIndirectCalls(function, ++depth > maxIndirectDepth);
  }
  for (CallBase *call : ir::allOf<CallBase>(function)) {
    if (call->getIntrinsicID() == Intrinsic::stackrestore)
      call->eraseFromParent();
  }
  if (library.isForGpu() && dropHostModes(function))
    ir::simplify(function);
  unpackPairs(function);
  ir::runPasses(function, "adce,loop-simplify");
}

bool Inliner::inlineDirectCalls(Function &function) {
  bool changed = false;
  for (CallBase *call : ir::allOf<CallBase>(function)) {
    Function *named = ir::namedCallee(*call);
    if (!named || named->hasFnAttribute(preparedAttribute) || isLoweredLibraryCall(*named) ||
        named->hasFnAttribute(ir::regionAttribute))
      continue;
    Function *callee = ir::deviceVersionOf(*ir::deviceVersionOf(*named));
    if (callee->isDeclaration()) {
      if (callee->getFunctionType() == call->getFunctionType())
        call->setCalledOperand(callee);
      continue;
    }
    if (!isLegalToPromote(*call, callee))
      continue;
    const bool remains = isRecursive(*callee);
    if (remains)
      callee = &preparedCopyOf(*callee);
    // A C function that was declared without its parameters is called with another type.
    if (callee->getFunctionType() == call->getFunctionType())
      call->setCalledOperand(callee);
    else
      promoteCall(*call, callee);
    InlineFunctionInfo information;
    changed |= !remains && isInlineViable(*callee).isSuccess() &&
               InlineFunction(*call, information).isSuccess();
  }
  return changed;
}

bool Inliner::resolveIndirectCalls(Function &function, bool isLastChance) {
  const SmallVector<CallBase *> calls =
      ir::allOf<CallBase>(function, std::mem_fn(&CallBase::isIndirectCall));
  if (!isLastChance)
    for (CallBase *call : calls)
      for (Function *target : targetsOf(*call))
        promoteCallWithIfThenElse(*call, target);
  for (CallBase *call : calls)
    stopProgramAt(*call, explain::message(explain::Id::UnknownFunctionPointer));
  return !calls.empty();
}

SmallVector<Function *> Inliner::targetsOf(CallBase &call) {
  SmallVector<const Value *> origins;
  getUnderlyingObjects(call.getCalledOperand(), origins, nullptr, /*MaxLookup=*/0);
  const bool isKnown = all_of(origins, IsaPred<Function>);

  const auto canRun = [&](Function *function) {
    return function->isDeclaration() ? library.provides(*function)
                                     : !function->hasFnAttribute(ir::regionAttribute);
  };
  SmallVector<Function *> targets;
  for (Function &candidate : *call.getModule()) {
    if (candidate.getFunctionType() != call.getFunctionType())
      continue;
    if (isKnown ? is_contained(origins, &candidate)
                : candidate.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true) &&
                      canRun(&candidate) && all_of(reachableFrom(candidate), canRun))
      targets.push_back(&candidate);
  }
  return targets;
}

bool Inliner::isRecursive(Function &function) {
  auto [entry, isNew] = recursion.try_emplace(&function);
  if (isNew)
    entry->second = reachableFrom(function).contains(&function);
  return entry->second;
}

Function &Inliner::preparedCopyOf(Function &recursive) {
  if (Function *copy = preparedCopies.lookup(&recursive))
    return *copy;
  ValueToValueMapTy copies;
  Function &copy = *CloneFunction(&recursive, copies);
  preparedCopies[&recursive] = &copy;
  copy.setName(recursive.getName() + ".device");
  copy.setLinkage(GlobalValue::InternalLinkage);
  copy.setComdat(nullptr);
  copy.removeFnAttr(Attribute::OptimizeNone);
  copy.addFnAttr(preparedAttribute);
  inlineInto(copy);
  for (CallInst *marker : ir::markersIn(copy, ir::Marker::Loop)) {
    if (ir::modeOf(*marker) == ir::LoopMode::Independent)
      ir::reportAt(reporter, *marker, explain::message(explain::Id::LoopInRecursion));
    ir::ParallelLoop::runInOrder(marker);
  }
  return copy;
}

SmallVector<Function *> withCallees(Function &function) {
  SmallSetVector<Function *, 4> functions;
  functions.insert(&function);
  for (size_t i = 0; i < functions.size(); ++i)
    for (CallBase *call : ir::allOf<CallBase>(*functions[i]))
      if (Function *callee = ir::namedCallee(*call);
          callee && callee->hasFnAttribute(preparedAttribute))
        functions.insert(callee);
  return to_vector(functions);
}

} // namespace accord::passes
