#include "targets/cpu/emit_cpu.h"

#include "image/abi.h"
#include "ir/markers.h"
#include "targets/cpu/blocks_as_loops.h"
#include "targets/cpu/lanes.h"
#include "targets/cpu/pieces.h"
#include "targets/cpu/schedule.h"
#include "targets/cpu/thread_tallies.h"
#include "targets/cpu/vectorize.h"
#include "targets/cpu/wide_indices.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

void lowerPrivateMemory(Function &kernel) {
  for (CallInst *marker : ir::markersIn(kernel, ir::Marker::Memory)) {
    IRBuilder<> builder(marker);
    const bool isTeams = ir::constantArgument(*marker, 0) != 0;
    Value *memory = ir::loadHeader(builder, builder.getPtrTy(),
                                   isTeams ? offsetof(abi::Header, teamMemory)
                                           : offsetof(abi::Header, threadMemory));
    marker->replaceAllUsesWith(builder.CreatePtrAdd(memory, marker->getArgOperand(1)));
    marker->eraseFromParent();
  }
}

void lowerServices(Function &function) {
  Module &module = *function.getParent();
  for (CallInst *marker : ir::markersIn(function, ir::Marker::Print)) {
    IRBuilder<> builder(marker);
    Type *pointer = builder.getPtrTy();
    SmallVector<Value *> arguments(marker->args());
    const StringRef stream = ir::constantArgument(*marker, 0) == 1 ? "stdout" : "stderr";
    arguments.front() = builder.CreateLoad(pointer, module.getOrInsertGlobal(stream, pointer));
    builder.CreateCall(
        module.getOrInsertFunction(
            "fprintf", FunctionType::get(builder.getInt32Ty(), {pointer, pointer}, true)),
        arguments);
    marker->eraseFromParent();
  }
  for (CallInst *marker : ir::markersIn(function, ir::Marker::Stop)) {
    IRBuilder<> builder(marker);
    builder.CreateCall(
        module.getOrInsertFunction("accord_stop", builder.getVoidTy(), builder.getInt32Ty()),
        marker->getArgOperand(0));
    marker->eraseFromParent();
  }
}

bool hasProcessorNamed(const Function &kernel) {
  return kernel.getFnAttribute("target-cpu").getValueAsString() != "x86-64";
}

Function *createVersionFor(Function &kernel, StringRef processor) {
  ValueToValueMapTy copies;
  Function *version = CloneFunction(&kernel, copies);
  version->setName(kernel.getName() + "." + processor);
  version->addFnAttr("target-cpu", processor);
  return version;
}

/// The functions of an abi::CpuKernel, some of them null.
std::array<Function *, 4> emitKernel(ir::Kernel &kernel, const ir::Options &options) {
  using image::Kernel;
  Function &run = *kernel.function;
  uint32_t &flags = kernel.description.flags;
  const bool isGrid = (flags & Kernel::Grid) != 0;
  const bool isFallback = run.hasFnAttribute(ir::fallbackAttribute);
  const bool hasAvx2 = run.getFnAttribute("target-features").getValueAsString().contains("+avx2");
  // Cutting multiplies a grid's loops, so its versions that seldom run get less of LLVM's time.
  const bool getsAvx2 =
      options.optimizeDevice && !hasProcessorNamed(run) && !(isGrid && isFallback);

  Function *finish = (flags & Kernel::Reduces) != 0 ? createFinish(run) : nullptr;
  const bool wantsLanes = options.optimizeDevice && (hasAvx2 || getsAvx2) && !isFallback &&
                          (flags & Kernel::Transposes) == 0;
  const LaneVersion lanes = wantsLanes ? createLaneVersion(run) : LaneVersion();
  restoreLoopOrder(run);
  schedule(run);
  ir::specializeFor(run, abi::DeviceType::Host);
  if (!ir::callsOf(run, ir::Primitive::InlinePtx).empty())
    flags |= Kernel::NvidiaOnly;
  if (isGrid)
    runBlocksAsLoops(kernel);
  else if ((flags & (Kernel::Serial | Kernel::Prints)) == 0 && keepTalliesInThread(run))
    flags |= Kernel::Tallies;
  for (Function *function : {&run, finish})
    if (function)
      lowerPrivateMemory(*function);

  Function *wide = getsAvx2 ? createVersionFor(run, "x86-64-v3") : nullptr;
  if (isGrid && wide)
    run.addFnAttr(Attribute::MinSize);
  if (options.optimizeDevice && !isGrid) {
    if (!isFallback && !lanes.function)
      runInPieces(wide ? *wide : run);
    for (Function *version : {&run, wide})
      if (version)
        widenIndices(*version);
  }
  if (wide || hasAvx2)
    offerVectorMaths(wide ? *wide : run);
  if (lanes.function) {
    lanes.callFrom(wide ? *wide : run);
    flags |= Kernel::InLanes;
  }
  if (!options.optimizeDevice) {
    run.addFnAttr(Attribute::NoInline);
    run.addFnAttr(Attribute::OptimizeNone);
  }
  flags |= Kernel::HasCpuCode;
  return {&run, wide, nullptr, finish};
}

} // namespace

Constant *emit(Module &module, MutableArrayRef<ir::Kernel> kernels, const ir::Options &options) {
  for (Function &function : module)
    lowerServices(function);

  static_assert(sizeof(abi::CpuKernel) == 4 * sizeof(void *));
  PointerType *pointer = PointerType::getUnqual(module.getContext());
  SmallVector<Constant *> table;
  for (ir::Kernel &kernel : kernels)
    for (Function *function : emitKernel(kernel, options))
      table.push_back(function ? static_cast<Constant *>(function)
                               : ConstantPointerNull::get(pointer));
  return ConstantArray::get(ArrayType::get(pointer, table.size()), table);
}

} // namespace accord::targets::cpu
