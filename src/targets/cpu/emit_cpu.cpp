#include "targets/cpu/emit_cpu.h"

#include "image/abi.h"
#include "ir/markers.h"
#include "targets/cpu/blocks_as_loops.h"
#include "targets/cpu/lanes.h"
#include "targets/cpu/pieces.h"
#include "targets/cpu/schedule.h"
#include "targets/cpu/short_rows.h"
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

/// A kernel's code for processors with vectors.
struct Version {
  VectorWidth width;
  /// Null for the one that the user named.
  const char *processor;
  LaneVersion lanes{};
};

SmallVector<Version, 2> chooseVersions(Function &kernel, bool isGrid) {
  // Each version costs compile time, and a long kernel is seldom limited by its vectors.
  constexpr unsigned longestWide = 1000;
  const auto has = [&](StringRef feature) {
    return kernel.getFnAttribute("target-features").getValueAsString().contains(feature);
  };
  const bool isFallback = kernel.hasFnAttribute(ir::fallbackAttribute);
  // Processors with VBMI2 are the first that keep their speed on wide vectors.
  if (kernel.getFnAttribute("target-cpu").getValueAsString() != "x86-64") {
    if (!has("+avx2"))
      return {};
    return {{has("+avx512vbmi2") && !isGrid ? VectorWidth::Wide : VectorWidth::Narrow, nullptr}};
  }
  // Cutting multiplies a grid's loops, so its versions that seldom run get less of LLVM's time.
  if ((isGrid && isFallback) || has("-avx2"))
    return {};
  SmallVector<Version, 2> versions = {{VectorWidth::Narrow, "x86-64-v3"}};
  if (!isGrid && !isFallback && !has("-avx512") && kernel.getInstructionCount() <= longestWide &&
      !ir::markersIn(kernel, ir::Marker::Loop).empty() && !walksSparseRows(kernel))
    versions.push_back({VectorWidth::Wide, "x86-64-v4"});
  return versions;
}

Function &createVersion(Function &kernel, const Version &version) {
  Function *function = &kernel;
  if (version.processor) {
    ValueToValueMapTy copies;
    function = CloneFunction(&kernel, copies);
    function->addFnAttr("target-cpu", version.processor);
  }
  if (version.width == VectorWidth::Narrow)
    return *function;
  for (const char *attribute : {"prefer-vector-width", "min-legal-vector-width"})
    function->addFnAttr(attribute, "512");
  // Such instructions are no faster than their elements one by one, and slow to start.
  function->addFnAttr("target-features",
                      kernel.getFnAttribute("target-features").getValueAsString().str() +
                          ",+prefer-no-gather,+prefer-no-scatter");
  return *function;
}

/// A chunk goes to the narrowest version that covers it, unless it would leave most lanes idle.
void handOverToLanes(Function &kernel, ArrayRef<Version> versions) {
  unsigned tooFew = versions.front().lanes.lanes / 4;
  for (const Version &version : versions) {
    version.lanes.callFrom(kernel, tooFew);
    tooFew = version.lanes.lanes;
  }
}

/// The functions of an abi::CpuKernel, some of them null.
std::array<Function *, 4> emitKernel(ir::Kernel &kernel, const ir::Options &options) {
  using image::Kernel;
  Function &run = *kernel.function;
  uint32_t &flags = kernel.description.flags;
  if ((flags & Kernel::Steps) != 0) {
    std::exchange(kernel.function, nullptr)->eraseFromParent();
    return {};
  }
  const bool isGrid = (flags & Kernel::Grid) != 0;
  const bool isFallback = run.hasFnAttribute(ir::fallbackAttribute);
  SmallVector<Version, 2> versions;
  if (options.optimizeDevice)
    versions = chooseVersions(run, isGrid);

  Function *finish = (flags & Kernel::Reduces) != 0 ? createFinish(run) : nullptr;
  if (!isFallback && (flags & Kernel::Transposes) == 0)
    for (Version &version : versions)
      version.lanes = createLaneVersion(run, version.width, options);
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

  std::array<Function *, 4> functions = {&run, nullptr, nullptr, finish};
  for (auto [index, version] : enumerate(versions)) {
    Function &function = createVersion(run, version);
    if (!isGrid && !isFallback && !version.lanes.function)
      runInPieces(function);
    if (version.processor) {
      function.setName(run.getName() + "." + version.processor);
      functions.at(index + 1) = &function;
    }
    if (!isGrid)
      widenIndices(function);
    offerVectorMaths(function, version.width);
    if (version.lanes.function) {
      version.lanes.compileAs(function);
      handOverToLanes(function, ArrayRef(versions).take_front(index + 1));
      flags |= Kernel::InLanes;
    }
  }
  if (!options.optimizeDevice) {
    run.addFnAttr(Attribute::NoInline);
    run.addFnAttr(Attribute::OptimizeNone);
  } else if (isGrid && functions[1]) {
    run.addFnAttr(Attribute::MinSize);
  } else if (!isGrid && (versions.empty() || functions[1])) {
    widenIndices(run);
  }
  flags |= Kernel::HasCpuCode;
  return functions;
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
