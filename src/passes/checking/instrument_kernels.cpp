#include "passes/checking/instrument_kernels.h"

#include "image/check_abi.h"
#include "ir/markers.h"
#include "ir/parallel_loop.h"
#include "passes/analysis/accesses.h"
#include "passes/checking/check_sites.h"
#include "passes/regions/inline_calls.h"
#include "passes/runtime_calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::passes {
namespace {

using abi::CheckSite;

constexpr StringLiteral readAheadAttribute = "accord-read-ahead";

class Instrumenter {
public:
  Instrumenter(Function &function, bool isKernel) : function(function), isKernel(isKernel) {}

  void run() {
    const auto original = to_vector(make_pointer_range(instructions(function)));
    IRBuilder<> builder(function.getContext());
    builder.SetInsertPointPastAllocas(&function);
    kernel = callRuntime(builder, "accord_check_kernel", builder.getPtrTy(), {});
    for (Instruction *instruction : original) {
      for (const CheckedAccess &access : checkedAccessesOf(*instruction))
        check(*instruction, *instruction, access);
      if (auto *call = dyn_cast<CallInst>(instruction))
        visitCall(*call);
    }
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    for (const ir::ParallelLoop &loop : ir::ParallelLoop::allIn(loops))
      visitLoop(loop);
  }

private:
  [[nodiscard]] bool isKernelParameter(const Value *object) const {
    return isKernel && isa<Argument>(object);
  }

  /// Whether all that the pointer may lead to belongs to the kernel.
  [[nodiscard]] bool isOwn(Value *pointer) const {
    const SmallVector<Value *, 2> objects = objectsOf(pointer);
    return !objects.empty() && all_of(objects, [&](Value *object) {
      return isPrivate(object) || isa<GlobalValue>(object) || isKernelParameter(object);
    });
  }

  [[nodiscard]] Value *baseOf(Value *pointer, IRBuilderBase &builder) const {
    const SmallVector<Value *, 2> objects = objectsOf(pointer);
    auto *load = objects.size() == 1 ? dyn_cast<LoadInst>(objects.front()) : nullptr;
    if (load && isKernelParameter(getUnderlyingObject(load->getPointerOperand())))
      return load;
    return ConstantPointerNull::get(builder.getPtrTy());
  }

  /// The access is made `at` one instruction, on behalf of `source`.
  void check(Instruction &at, Instruction &source, CheckedAccess access) {
    if (isOwn(access.pointer))
      return;
    // A private array starts as a copy of the one outside it, which may hold nothing.
    if (auto *copy = dyn_cast<MemTransferInst>(&source); copy && isOwn(copy->getRawDest()))
      access.flags |= CheckSite::Carries;

    IRBuilder<> builder(&at);
    SmallVector<Value *, 5> arguments = {kernel, createCheckSite(source, access.flags),
                                         access.pointer, baseOf(access.pointer, builder)};
    const auto *size = dyn_cast<ConstantInt>(access.bytes);
    const bool isWord = size && is_contained({1, 2, 4, 8}, size->getZExtValue());
    auto *store = dyn_cast<StoreInst>(&source);
    std::string name = "accord_check_device";
    if (isWord && access.flags == CheckSite::Reads) {
      name = "accord_check_load" + std::to_string(size->getZExtValue());
    } else if (isWord && access.flags == CheckSite::Writes && store &&
               fitsInWord(store->getValueOperand()->getType())) {
      name = "accord_check_store" + std::to_string(size->getZExtValue());
      arguments.push_back(toBits(builder, builder.CreateFreeze(store->getValueOperand())));
    } else {
      arguments.push_back(access.bytes);
    }
    callRuntime(builder, name, builder.getVoidTy(), arguments);
  }

  void visitCall(CallInst &call) {
    IRBuilder<> builder(call.getNextNode());
    if (call.getCalledOperand()->getName() == "acc_on_device") {
      call.replaceAllUsesWith(callRuntime(builder, "accord_check_on_device", call.getType(),
                                          {kernel, call.getArgOperand(0)}));
      call.eraseFromParent();
    } else if (Value *bytes = ir::isMarker(&call, ir::Marker::Memory)
                                  ? call.getArgOperand(2)
                                  : allocatedBytes(builder, call)) {
      callRuntime(builder, "accord_check_own", builder.getVoidTy(), {kernel, &call, bytes});
    }
  }

  void visitLoop(const ir::ParallelLoop &loop) {
    for (const ir::LoopReduction &reduction : loop.reductions()) {
      if (!reduction.replacesTarget())
        check(*loop.beforeLoop(), *loop.marker(),
              {reduction.target(), reduction.bytes(), CheckSite::Reads});
      check(*loop.exit()->getFirstInsertionPt(), *loop.marker(),
            {reduction.target(), reduction.bytes(), CheckSite::Writes});
    }
    // The compiler has proved that the iterations of any other loop keep apart.
    if (loop.mode() != ir::LoopMode::Independent)
      return;
    IRBuilder<> builder(loop.beforeLoop());
    callRuntime(builder, "accord_check_loop", builder.getVoidTy(),
                {kernel, createCheckSite(*loop.marker(), 0)});
    builder.SetInsertPoint(loop.body()->getFirstInsertionPt());
    callRuntime(builder, "accord_check_step", builder.getVoidTy(), {kernel});
    builder.SetInsertPoint(loop.exit()->getFirstInsertionPt());
    callRuntime(builder, "accord_check_loop_end", builder.getVoidTy(), {kernel});
  }

  Function &function;
  bool isKernel;
  Value *kernel = nullptr;
};

void instrumentReadsAhead(Module &module) {
  Function *read = module.getFunction("accord_read");
  if (!read)
    return;
  for (User *user : read->users()) {
    auto &call = *cast<CallInst>(user);
    if (!call.hasFnAttr(readAheadAttribute) ||
        call.getFunction()->hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
      continue;
    IRBuilder<> builder(&call);
    callRuntime(builder, "accord_check_read_ahead", builder.getVoidTy(),
                {call.getArgOperand(0), createCheckSite(call, CheckSite::Reads),
                 call.getArgOperand(1), call.getArgOperand(2)});
  }
}

} // namespace

void markReadAhead(Value *value, const LoadInst &load) {
  while (!isa<CallInst, LoadInst>(value))
    value = cast<Instruction>(value)->getOperand(0);
  cast<Instruction>(value)->setDebugLoc(load.getDebugLoc());
  if (auto *call = dyn_cast<CallInst>(value))
    call->addFnAttr(Attribute::get(call->getContext(), readAheadAttribute));
}

void instrumentKernels(Module &module, ArrayRef<ir::Kernel> kernels) {
  instrumentReadsAhead(module);
  for (const ir::Kernel &kernel : kernels)
    for (Function *function : withCallees(*kernel.function)) {
      // The threads of a Grid kernel meet in ways that the checker does not follow.
      if (!function->hasFnAttribute(Attribute::DisableSanitizerInstrumentation) &&
          (kernel.description.flags & image::Kernel::Grid) == 0)
        Instrumenter(*function, function == kernel.function).run();
      function->addFnAttr(Attribute::DisableSanitizerInstrumentation);
    }
}

} // namespace accord::passes
