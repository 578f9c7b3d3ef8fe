#include "targets/ptx/emit_ptx.h"

#include "explain/gpus.h"
#include "image/abi.h"
#include "ir/extract.h"
#include "ir/maths.h"
#include "ir/optimize.h"
#include "targets/gpu/device_module.h"
#include "targets/gpu/direction.h"
#include "targets/gpu/early_loads.h"
#include "targets/gpu/maths.h"
#include "targets/ptx/amend.h"
#include "targets/ptx/assemble.h"
#include "targets/ptx/predicate_loads.h"
#include "targets/ptx/prefetch.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <set>

using namespace llvm;

namespace accord::targets::ptx {
namespace {

constexpr unsigned oldestArchitecture = explain::gpus.front().architecture;

unsigned ptxVersionFor(unsigned architecture) {
  // The first version with 16-bit compare-and-swap.
  constexpr unsigned oldestPtx = 63;
  const explain::Gpu *gpu = explain::findGpu(architecture);
  return std::max(oldestPtx, gpu ? gpu->firstPtx : 0);
}

std::unique_ptr<TargetMachine> createMachine(unsigned architecture, unsigned version,
                                             const ir::Options &options) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  TargetOptions settings;
  settings.AllowFPOpFusion = options.contract ? FPOpFusion::Fast : FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(
              triple, "sm_" + std::to_string(architecture), "+ptx" + std::to_string(version),
              settings, std::nullopt, std::nullopt,
              options.optimizeDevice ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::Less));
}

std::string mathsSymbol(StringRef name, const Function &declaration, const ir::Options &options) {
  if (ir::isOneInstruction(name))
    return "";
  if (options.libdevice.empty())
    return gpu::openclSymbolOf(name, declaration);
  const bool isFloat = declaration.getArg(0)->getType()->isFloatTy();
  const bool isFast =
      isFloat && options.fastMath &&
      is_contained({"cos", "exp", "exp10", "log", "log10", "log2", "pow", "sin", "tan"}, name);
  return (Twine("__nv_") + (isFast ? "fast_" : "") + name + (isFloat ? "f" : "")).str();
}

bool linkMaths(Module &module, const ir::Options &options, ir::Reporter &reporter) {
  std::string needed;
  gpu::bindMaths(module, [&](StringRef name, const Function &declaration) {
    std::string symbol = mathsSymbol(name, declaration, options);
    if (!symbol.empty())
      needed = name;
    return symbol;
  });
  if (needed.empty())
    return true;
  const std::string library = options.libdevice.empty() ? ACCORD_LIBCLC : options.libdevice;
  if (library.empty())
    reporter.report({}, explain::message(explain::Id::NoGpuMaths, needed));
  return !library.empty() && gpu::linkLibrary(module, library, reporter);
}

/// The libraries were each compiled for some GPU, which would keep them from being inlined.
void forgetGpus(Module &module) {
  for (Function &function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    function.removeFnAttr("no-builtins");
  }
}

/// The host's atomics order memory across the whole machine; among one GPU's threads that is waste.
/// A store that releases may be meant for the host.
void narrowAtomics(Module &module) {
  const SyncScope::ID device = module.getContext().getOrInsertSyncScopeID("device");
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (const auto *store = dyn_cast<StoreInst>(&instruction);
          instruction.isAtomic() && !(store && store->getOrdering() == AtomicOrdering::Release))
        setAtomicSyncScopeID(&instruction, device);
}

/// `1 / sqrt(x)` is one function to a GPU, which differs from the two in the last digits.
void useReciprocalRoots(Module &module) {
  using namespace PatternMatch;
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      Value *x = nullptr;
      if (!match(&instruction, m_FDiv(m_FPOne(), m_Sqrt(m_Value(x)))) ||
          !instruction.hasAllowContract() || !x->getType()->isFloatTy())
        continue;
      instruction.replaceAllUsesWith(
          IRBuilder<>(&instruction).CreateIntrinsic(Intrinsic::nvvm_rsqrt_approx_f, {}, x));
      instruction.eraseFromParent();
    }
}

/// Left alone, ptxas saves registers for the sake of more threads, by waiting for each load in
/// turn. That does not pay in a tile, or where teams wait on long chains of loads. Promising it
/// fewer blocks also limits its registers, so this is only for a kernel that is small.
bool wantsMoreRegisters(const Function &entry, const image::Kernel &kernel) {
  using image::Kernel;
  constexpr unsigned smallKernel = 1200;
  const bool waitsOnLoads =
      kernel.hasShape() ? (kernel.flags & (Kernel::Reduces | Kernel::Teams)) != 0
                        : (kernel.flags & Kernel::Teams) != 0 &&
                              (kernel.flags & (Kernel::PrefersThreads | Kernel::Uneven)) != 0;
  return waitsOnLoads && entry.getInstructionCount() < smallKernel;
}

/// A small tile in a plane is for launches with a block or two on each multiprocessor. Its few
/// warps cannot hide each other's delays, so each needs registers for reading far ahead.
bool runsAlone(const image::Kernel &kernel) {
  const auto [columns, rows] = kernel.shape.threads;
  return kernel.hasShape() && rows > 1 && columns * rows < abi::maxBlockThreads;
}

std::string print(Module &module, TargetMachine &machine) {
  SmallString<0> text;
  raw_svector_ostream out(text);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, out, nullptr, CodeGenFileType::AssemblyFile);
  passes.run(module);
  return hideQuotesInFileNames(narrowBeforeStoring(text));
}

void setBounds(Function &entry, const ir::Kernel &kernel, const ir::Options &options) {
  const auto set = [&](StringRef name, uint64_t value) {
    if (value != 0)
      entry.addFnAttr(name, std::to_string(value));
  };
  const ir::KernelAttributes &given = kernel.attributes;
  const bool isGrid = (kernel.description.flags & image::Kernel::Grid) != 0;
  // A bound on the block would make ptxas ignore the bound on registers.
  if (options.maxRegisters != 0 && !(isGrid && given.threads != 0))
    set("nvvm.maxnreg", options.maxRegisters);
  else
    set("nvvm.maxntid", isGrid ? given.threads : abi::maxBlockThreads);
  if (!isGrid)
    return;
  set("nvvm.minctasm", given.leastBlocks);
  if (given.cluster[0] != 0)
    entry.addFnAttr(
        "nvvm.cluster_dim",
        formatv("{0},{1},{2}", given.cluster[0], given.cluster[1], given.cluster[2]).str());
  else
    set("nvvm.maxclusterrank", given.clusterBlocks);
}

void optimize(Module &module, TargetMachine &machine, const ir::Options &options) {
  ir::runPasses(module, options.optimizeDevice ? "default<O3>" : "default<O1>", &machine);
}

/// The architectures from which on a kernel has code of its own. `own` holds just that kernel.
std::set<unsigned> thresholdsOf(Module &own, const ir::KernelAttributes &attributes) {
  std::set<unsigned> thresholds;
  if (attributes.cluster[0] != 0 || attributes.clusterBlocks != 0)
    thresholds.insert(explain::firstWithClusters);
  for (Function &function : own)
    for (const CallInst *question : ir::callsOf(function, ir::Primitive::RunsOn))
      if (const auto *gpu = std::ranges::lower_bound(
              explain::gpus, cast<ConstantInt>(question->getArgOperand(1))->getZExtValue(), {},
              &explain::Gpu::architecture);
          gpu != explain::gpus.end())
        thresholds.insert(gpu->architecture);
  return thresholds;
}

bool checkSharedMemory(const Module &own, const image::Kernel &kernel, ir::Reporter &reporter) {
  constexpr uint64_t mostBytes = 48 << 10;
  uint64_t bytes = 0;
  for (const GlobalVariable &memory : own.globals())
    if (ir::isSharedMemory(&memory))
      bytes = alignTo(bytes, memory.getAlign().valueOrOne()) +
              own.getDataLayout().getTypeAllocSize(memory.getValueType());
  if (bytes > mostBytes)
    reporter.report({kernel.file, kernel.line, 1},
                    explain::message(explain::Id::TooMuchStaticShared, bytes, mostBytes));
  return bytes <= mostBytes;
}

/// Adds a kernel's code for each architecture that it or the user tells apart.
void addCodes(Function &entry, ir::Kernel &kernel, const ir::Options &options,
              ir::Reporter &reporter) {
  // The first that has all of sm_90's instructions. Clusters need its driver anyway.
  constexpr unsigned ptxForTunedCode = 83;
  const auto copy = [&] { return ir::extract(&entry, [](GlobalValue &) { return true; }); };
  std::unique_ptr<Module> own = copy();
  std::set<unsigned> architectures = thresholdsOf(*own, kernel.attributes);
  const bool isTuned = !architectures.empty() && *architectures.rbegin() >= firstWithEarlyStart;
  architectures.insert(oldestArchitecture);
  architectures.insert(options.architectures.begin(), options.architectures.end());
  const unsigned lastWithoutEarlyStart = *std::prev(architectures.lower_bound(firstWithEarlyStart));

  image::Kernel &description = kernel.description;
  for (const unsigned architecture : architectures) {
    const bool startsEarly = architecture >= firstWithEarlyStart;
    const unsigned version =
        std::max(ptxVersionFor(architecture), isTuned && startsEarly ? ptxForTunedCode : 0);
    const std::unique_ptr<TargetMachine> machine = createMachine(architecture, version, options);
    if (architecture != oldestArchitecture)
      own = copy();
    bool isSpecial = false;
    for (Function &function : *own)
      isSpecial |= ir::specializeFor(function, abi::DeviceType::Nvidia, architecture);
    if (isSpecial)
      optimize(*own, *machine, options);
    if (!checkSharedMemory(*own, description, reporter))
      return;
    if (options.optimizeDevice && (description.flags & image::Kernel::Grid) != 0)
      predicateLoads(*own->getFunction(description.name));

    std::vector<image::Code> &codes = description.codes;
    image::Code code{image::CodeKind::Ptx, architecture, version, 0, print(*own, *machine)};
    if (architecture == lastWithoutEarlyStart && !architectures.contains(firstWithEarlyStart))
      codes.push_back(withEarlyStart(code, description.name, firstWithEarlyStart,
                                     ptxVersionFor(firstWithEarlyStart)));
    codes.push_back(startsEarly ? withEarlyStart(code, description.name, architecture, version)
                                : std::move(code));
    if (!options.ptxas.empty() && is_contained(options.architectures, architecture))
      if (std::optional<image::Code> cubin = assemble(codes.back(), description, options, reporter))
        codes.push_back(std::move(*cubin));
  }
}

} // namespace

void emit(Module &module, MutableArrayRef<ir::Kernel> kernels, const ir::Options &options,
          ir::Reporter &reporter) {
  const std::unique_ptr<TargetMachine> oldest =
      createMachine(oldestArchitecture, ptxVersionFor(oldestArchitecture), options);
  module.setTargetTriple(oldest->getTargetTriple());
  module.setDataLayout(oldest->createDataLayout());
  for (Function &function : module)
    ir::specializeFor(function, abi::DeviceType::Nvidia, oldestArchitecture, /*isExact=*/false);
  if (Function *map = module.getFunction("accord_cluster_shared"))
    map->replaceAllUsesWith(Intrinsic::getOrInsertDeclaration(&module, Intrinsic::nvvm_mapa));
  for (const ir::Kernel &kernel : kernels) {
    image::Kernel steered = kernel.description;
    const bool isReversible = (steered.flags & image::Kernel::Reversible) != 0;
    steered.argumentBytes += isReversible ? sizeof(uint64_t) : 0;
    Function *entry = gpu::createEntryPoint(module, steered, CallingConv::PTX_Kernel);
    if (isReversible)
      gpu::makeReversible(*entry, kernel.description);
    setBounds(*entry, kernel, options);
  }
  if (!gpu::linkLibrary(module, options.libraryFolder + "/ptx.bc", reporter) ||
      !linkMaths(module, options, reporter))
    return;
  forgetGpus(module);
  narrowAtomics(module);
  useReciprocalRoots(module);
  optimize(module, *oldest, options);
  for (const ir::Kernel &kernel : kernels) {
    Function &entry = *module.getFunction(kernel.description.name);
    if (options.optimizeDevice && (kernel.description.flags & image::Kernel::Grid) == 0) {
      gpu::moveEarlyLoads(entry);
      prefetchInThinLaunches(entry, kernel.description);
    }
    if (options.maxRegisters == 0 && wantsMoreRegisters(entry, kernel.description))
      entry.addFnAttr("nvvm.minctasm", "4");
    if (options.maxRegisters == 0 && runsAlone(kernel.description))
      entry.addFnAttr("nvvm.minctasm", "2");
  }
  if (options.printAfter == "ptx" || options.printAfter == "all")
    module.print(errs(), nullptr);

  for (ir::Kernel &kernel : kernels)
    addCodes(*module.getFunction(kernel.description.name), kernel, options, reporter);
}

} // namespace accord::targets::ptx
