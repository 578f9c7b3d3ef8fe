#include "passes/sink_waits.h"

#include "ir/markers.h"
#include "ir/maths.h"
#include "passes/runtime_calls.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::passes {
namespace {

class WaitSinker {
public:
  explicit WaitSinker(Module &module) : module(module) {
    for (const char *name :
         {"accord_leave_running", "accord_memory_zero", "accord_matrix_multiply"})
      if (Function *function = module.getFunction(name))
        leavers.insert(function);
  }

  void run() {
    findLaunchers();
    SmallVector<Function *> originals = to_vector(launchers);
    for (Function *function : originals)
      if (!function->hasLocalLinkage() || function->hasAddressTaken() ||
          any_of(function->users(), isTailCall))
        giveKnownCallersACopy(*function);
    for (Function *function : launchers)
      placeWaits(*function);
  }

private:
  /// No wait can follow such a call, so its callee must do the waiting.
  static bool isTailCall(const User *user) {
    const auto *call = dyn_cast<CallInst>(user);
    return call && call->isMustTailCall();
  }

  static Function *calleeOf(const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    Function *callee = call ? call->getCalledFunction() : nullptr;
    return callee && !callee->isInterposable() ? callee : nullptr;
  }

  /// The functions that hold a directive, and those that call them.
  void findLaunchers() {
    const auto addCallersOf = [&](Function &callee) {
      for (User *user : callee.users())
        if (auto *call = dyn_cast<CallBase>(user); call && calleeOf(*call) == &callee)
          launchers.insert(call->getFunction());
    };
    for (Function *leaver : leavers)
      addCallersOf(*leaver);
    for (const char *name : {"accord_enter", "accord_execute"})
      if (Function *start = module.getFunction(name))
        addCallersOf(*start);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (size_t i = 0; i < launchers.size(); ++i)
      addCallersOf(*launchers[i]);
  }

  /// The original waits before it returns; the copy leaves that to its callers.
  void giveKnownCallersACopy(Function &function) {
    waitsOnReturn.insert(&function);
    const auto isKnownCall = [&](Use &use) {
      auto *call = dyn_cast<CallBase>(use.getUser());
      return call && call->isCallee(&use) && calleeOf(*call) == &function && !isTailCall(call);
    };
    const bool isExported = function.hasExternalLinkage() && !function.hasComdat() &&
                            !function.isInterposable() && function.getName() != "main";
    if ((!isExported && none_of(function.uses(), isKnownCall)) ||
        any_of(function, std::mem_fn(&BasicBlock::hasAddressTaken)))
      return;
    ValueToValueMapTy copies;
    Function *copy = CloneFunction(&function, copies);
    copy->setName(function.getName() + ".running");
    copy->setLinkage(GlobalValue::InternalLinkage);
    copy->setComdat(nullptr);
    function.replaceUsesWithIf(copy, isKnownCall);
    launchers.insert(copy);
    if (!isExported)
      return;
    // The alias is this very body, whatever the function's name comes to mean at the link.
    Constant *twins = ConstantStruct::getAnon(
        {GlobalAlias::create(GlobalValue::PrivateLinkage, "", &function), copy});
    twinsOf(function, GlobalValue::WeakAnyLinkage).setInitializer(twins);
  }

  /// The function's abi::Twins.
  static GlobalVariable &twinsOf(Function &function, GlobalValue::LinkageTypes linkage) {
    Type *pointer = function.getType();
    GlobalVariable *twins = function.getParent()->getOrInsertGlobal(
        (function.getName() + ".accord_twins").str(), StructType::get(pointer, pointer));
    twins->setConstant(true);
    twins->setLinkage(linkage);
    twins->setVisibility(GlobalValue::HiddenVisibility);
    return *twins;
  }

  /// Whether the call may be of a function with regions in another file.
  bool mayHaveTwin(const Instruction &instruction) const {
    const Function *callee = calleeOf(instruction);
    LibFunc known{};
    // In a shared library, taking a function's address would bind it before its first call.
    const bool mayBeShared =
        module.getPICLevel() != PICLevel::NotPIC && module.getPIELevel() == PIELevel::Default;
    return !mayBeShared && callee && callee->isDeclaration() && !callee->isIntrinsic() &&
           !callee->getName().starts_with("acc_") && !callee->getName().starts_with("accord_") &&
           !callee->getName().starts_with("\01") && !library.getLibFunc(callee->getName(), known) &&
           !isTailCall(&instruction) &&
           !cast<CallBase>(instruction).hasFnAttr(Attribute::ReturnsTwice);
  }

  /// A loop may make such calls very often, so it asks the runtime only while a kernel may be
  /// running, or if the callee has a twin.
  void relay(Function &function, ArrayRef<Instruction *> calls) const {
    IRBuilder<> builder(function.getContext());
    builder.SetInsertPointPastAllocas(&function);
    Value *hasWaited = createStackSlot(builder, builder.getInt1Ty(), "waited");
    builder.CreateStore(builder.getFalse(), hasWaited);
    for (Instruction &instruction : instructions(function))
      if (mayLeaveRunning(instruction))
        IRBuilder<>(&instruction).CreateStore(builder.getFalse(), hasWaited);

    for (Instruction *call : calls) {
      Function *callee = cast<CallBase>(call)->getCalledFunction();
      Value *twins = &twinsOf(*callee, GlobalValue::ExternalWeakLinkage);
      BasicBlock *before = call->getParent();
      builder.SetInsertPoint(call);
      Value *isNeeded =
          builder.CreateOr(builder.CreateIsNotNull(twins),
                           builder.CreateNot(builder.CreateLoad(builder.getInt1Ty(), hasWaited)));
      Instruction *asking = SplitBlockAndInsertIfThen(isNeeded, call, /*Unreachable=*/false);
      builder.SetInsertPoint(asking);
      Value *relayed = callRuntime(builder, "accord_relay", callee->getType(), {callee, twins});
      builder.CreateStore(builder.CreateIsNull(twins), hasWaited);
      builder.SetInsertPoint(call);
      PHINode *chosen = builder.CreatePHI(callee->getType(), 2);
      chosen->addIncoming(callee, before);
      chosen->addIncoming(relayed, asking->getParent());
      cast<CallBase>(call)->setCalledOperand(chosen);
    }
  }

  bool couldTell(const Instruction &instruction) {
    if (instruction.isVolatile() || instruction.isAtomic())
      return true;
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call)
      return false;
    Function *callee = calleeOf(instruction);
    if (!callee)
      return call->getCalledFunction() == nullptr ||
             !call->getCalledFunction()->hasFnAttribute(ir::regionAttribute);
    if (launchers.contains(callee) || callee->hasFnAttribute(ir::regionAttribute) ||
        isRuntimeCall(*call) || ir::mathsFunctionOf(*callee))
      return false;
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(call))
      return !intrinsic->isAssumeLikeIntrinsic() && !call->onlyAccessesArgMemory() &&
             !is_contained({Intrinsic::stacksave, Intrinsic::stackrestore},
                           intrinsic->getIntrinsicID());
    if (callee->isDeclaration())
      return !call->doesNotAccessMemory() && !isHarmless(*callee);
    // A function that is still being looked at counts as one that could.
    if (const auto [entry, isNew] = tells.try_emplace(callee, true); !isNew)
      return entry->second;
    const bool result = tellsBeforeWaiting(*callee);
    return tells[callee] = result;
  }

  /// The runtime keeps its own order, and allocators have no view of a device.
  static bool isHarmless(const Function &declaration) {
    static constexpr std::array<StringLiteral, 8> allocators = {
        "malloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"};
    // A std::vector that grows has these on its paths. What is thrown again has waited already.
    static constexpr std::array<StringLiteral, 7> whenMemoryRunsOut = {
        "_ZSt17__throw_bad_allocv",
        "_ZSt20__throw_length_errorPKc",
        "_ZSt28__throw_bad_array_new_lengthv",
        "_ZSt9terminatev",
        "__cxa_begin_catch",
        "__cxa_end_catch",
        "__cxa_rethrow"};
    const StringRef name = declaration.getName();
    return is_contained(allocators, name) || is_contained(whenMemoryRunsOut, name) ||
           name == "accord_leave" ||
           any_of(ArrayRef<StringLiteral>{"accord_catch_up", "accord_device_", "accord_error_",
                                          "accord_event_", "accord_kernel_", "accord_memory_",
                                          "accord_matrix_", "accord_queue_", "accord_workspace_"},
                  [&](StringRef family) { return name.starts_with(family); });
  }

  bool tellsBeforeWaiting(Function &function) {
    const auto waits = [](const Instruction &instruction) {
      return calleeOf(instruction) && calleeOf(instruction)->getName() == "accord_catch_up";
    };
    SmallSetVector<BasicBlock *, 16> reached;
    reached.insert(&function.getEntryBlock());
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (size_t i = 0; i < reached.size(); ++i) {
      const auto first = find_if(
          *reached[i], [&](const Instruction &each) { return waits(each) || couldTell(each); });
      // Whatever throws has waited, so a handler is of no interest.
      if (first == reached[i]->end())
        reached.insert_range(make_filter_range(successors(reached[i]),
                                               [](BasicBlock *next) { return !next->isEHPad(); }));
      else if (!waits(*first))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool mayLeaveRunning(const Instruction &instruction) const {
    Function *callee = calleeOf(instruction);
    return leavers.contains(callee) ||
           (launchers.contains(callee) && !waitsOnReturn.contains(callee));
  }

  void placeWaits(Function &function) {
    const LoopInfo loops{DominatorTree(function)};
    SmallSetVector<Instruction *, 8> waits;
    SmallSetVector<Instruction *, 8> relayed;
    SmallSetVector<Instruction *, 16> starts;
    // A known caller may have left a kernel running.
    starts.insert(&function.getEntryBlock().front());
    const auto goOnAfter = [&](Instruction &instruction) {
      if (!instruction.isTerminator())
        starts.insert(instruction.getNextNode());
      else
        for (BasicBlock *next : successors(&instruction))
          starts.insert(&next->front());
    };
    const auto suitsRelay = [&](const Instruction &instruction) {
      return loops.getLoopFor(instruction.getParent()) && mayHaveTwin(instruction) &&
             couldTell(instruction);
    };
    for (Instruction &instruction : instructions(function))
      if (mayLeaveRunning(instruction))
        goOnAfter(instruction);
      // A function that gives a value seldom leaves a kernel running, and may be called very often.
      else if (instruction.getType()->isVoidTy() && suitsRelay(instruction))
        starts.insert(&instruction);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (size_t i = 0; i < starts.size(); ++i)
      for (Instruction *at = starts[i]; at; at = at->getNextNode()) {
        if (suitsRelay(*at)) {
          relayed.insert(at);
        } else if (couldTell(*at) || (isa<ReturnInst>(at) && waitsOnReturn.contains(&function))) {
          waits.insert(at);
          break;
        }
        if (at->isTerminator())
          goOnAfter(*at);
      }
    if (!relayed.empty())
      relay(function, relayed.getArrayRef());
    for (Instruction *wait : waits) {
      CallInst *tail =
          isa<ReturnInst>(wait) ? wait->getParent()->getTerminatingMustTailCall() : nullptr;
      IRBuilder<> builder(tail ? tail : wait);
      callRuntime(builder, "accord_catch_up", builder.getVoidTy(), {});
    }
  }

  Module &module;
  TargetLibraryInfoImpl library{module.getTargetTriple()};
  /// The runtime's functions that leave work running.
  SmallSetVector<Function *, 2> leavers;
  SmallSetVector<Function *, 16> launchers;
  SmallPtrSet<Function *, 16> waitsOnReturn;
  DenseMap<Function *, bool> tells;
};

} // namespace

void sinkWaits(Module &module) { WaitSinker(module).run(); }

} // namespace accord::passes
