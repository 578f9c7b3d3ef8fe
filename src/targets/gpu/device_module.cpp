#include "targets/gpu/device_module.h"

#include "image/abi.h"
#include "ir/extract.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "targets/gpu/direction.h"
#include "targets/gpu/maths.h"
#include "targets/gpu/schedule.h"
#include "targets/gpu/variants.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

std::unique_ptr<Module> open(const std::string &path, LLVMContext &context,
                             ir::Reporter &reporter) {
  SMDiagnostic problem;
  std::unique_ptr<Module> library = getLazyIRFileModule(path, problem, context);
  if (!library)
    reporter.report(
        {}, explain::message(explain::Id::LibraryUnreadable, path, problem.getMessage().str()));
  return library;
}

/// A GPU's tools read line tables and nothing else.
void keepOnlyLines(Module &module) {
  stripNonLineTableDebugInfo(module);
  DICompileUnit *original = nullptr;
  for (const Function &function : module)
    if (const DISubprogram *scope = function.getSubprogram())
      original = scope->getUnit();
  if (!original)
    return;
  DebugInfoFinder finder;
  finder.processModule(module);
  module.getNamedMetadata("llvm.dbg.cu")->clearOperands();
  DIBuilder builder(module);
  DICompileUnit *unit = builder.createCompileUnit(
      original->getSourceLanguage(), original->getFile(), "Accord",
      /*isOptimized=*/true, "", 0, "", DICompileUnit::DebugDirectivesOnly);
  for (DISubprogram *scope : finder.subprograms())
    if (scope->isDefinition())
      scope->replaceUnit(unit);
  builder.finalize();
}

void forgetHost(Function &function, const ir::Options &options) {
  AttributeMask dropped;
  for (const Attribute &attribute : function.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute())
      dropped.addAttribute(attribute.getKindAsString());
  for (const Attribute::AttrKind kind :
       {Attribute::UWTable, Attribute::StackProtect, Attribute::StackProtectReq,
        Attribute::StackProtectStrong, Attribute::OptimizeForSize, Attribute::MinSize})
    dropped.addAttribute(kind);
  function.removeFnAttrs(dropped);
  function.setComdat(nullptr);
  function.setSection("");
  function.setAlignment(std::nullopt);

  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (isa<FPMathOperator>(instruction)) {
      FastMathFlags flags = instruction.getFastMathFlags();
      flags.setAllowContract(options.contract);
      if (options.fastMath) {
        flags.setApproxFunc();
        flags.setAllowReciprocal();
      }
      instruction.copyFastMathFlags(flags);
    }
    // Only a barrier to the compiler can be left by now.
    if (auto *call = dyn_cast<CallInst>(&instruction);
        call && call->isInlineAsm() && call->use_empty() && !ir::primitiveOf(call))
      call->eraseFromParent();
  }
}

/// A recursive function has no header to read, so its kernel leaves the pointer where it can find
/// it.
void resolveServices(Module &module, ArrayRef<ir::Kernel> kernels) {
  Function *query = module.getFunction("accord_services");
  if (!query)
    return;
  PointerType *pointer = PointerType::getUnqual(module.getContext());
  const auto readHeader = [&](IRBuilderBase &builder) {
    return ir::loadHeader(builder, pointer, offsetof(abi::Header, services));
  };
  GlobalVariable *note = nullptr;
  for (User *user : make_early_inc_range(query->users())) {
    auto *call = cast<CallInst>(user);
    IRBuilder<> builder(call);
    const bool isInKernel = !call->getFunction()->hasLocalLinkage();
    if (!isInKernel && !note)
      note = new GlobalVariable(module, pointer, false, GlobalValue::InternalLinkage,
                                UndefValue::get(pointer), "accord.services", nullptr,
                                GlobalValue::NotThreadLocal, blockAddressSpace);
    call->replaceAllUsesWith(isInKernel ? readHeader(builder) : builder.CreateLoad(pointer, note));
    call->eraseFromParent();
  }
  query->eraseFromParent();

  for (const ir::Kernel &kernel : kernels) {
    Function &function = *module.getFunction(kernel.description.name);
    const bool recurses = any_of(instructions(function), [](const Instruction &instruction) {
      const auto *call = dyn_cast<CallInst>(&instruction);
      return call && call->getCalledOperand()->getName().contains(".device");
    });
    IRBuilder<> builder(function.getEntryBlock().getTerminator());
    builder.SetInsertPointPastAllocas(&function);
    if (note && recurses)
      builder.CreateStore(readHeader(builder), note);
  }
}

} // namespace

std::string libraryPath(const ir::Options &options) { return options.libraryFolder + "/gpu.bc"; }

StringSet<> libraryFunctions(LLVMContext &context, const ir::Options &options,
                             ir::Reporter &reporter) {
  StringSet<> names;
  if (const std::unique_ptr<Module> library = open(libraryPath(options), context, reporter))
    for (const Function &function : *library)
      if (!function.isDeclaration() && !function.hasLocalLinkage())
        names.insert(function.getName());
  return names;
}

bool linkLibrary(Module &module, const std::string &path, ir::Reporter &reporter) {
  std::unique_ptr<Module> library = open(path, module.getContext(), reporter);
  if (!library)
    return false;
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  return !Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded,
                              [](Module &linked, const StringSet<> &added) {
                                internalizeModule(linked, [&](const GlobalValue &each) {
                                  return !added.contains(each.getName());
                                });
                              });
}

std::unique_ptr<Module> buildDeviceModule(std::vector<ir::Kernel> &kernels,
                                          const ir::Options &options, ir::Reporter &reporter) {
  const auto roots = map_to_vector(
      kernels, [](const ir::Kernel &kernel) -> GlobalValue * { return kernel.function; });
  std::unique_ptr<Module> module = ir::extract(roots, [](GlobalValue &global) {
    return isa<GlobalVariable>(global) || global.hasLocalLinkage();
  });
  if (options.lineInfo)
    keepOnlyLines(*module);
  else
    StripDebugInfo(*module);
  for (GlobalVariable &constant : module->globals())
    if (!constant.isDeclaration() && !ir::isSharedMemory(&constant))
      constant.setLinkage(GlobalValue::PrivateLinkage);
  for (auto [index, host] : enumerate(roots)) {
    Function &function = *module->getFunction(host->getName());
    function.setLinkage(GlobalValue::ExternalLinkage);
    function.setName(kernels[index].description.name);
    size_t previous = index;
    if (options.ptx && options.optimizeDevice && !function.hasFnAttribute(ir::fallbackAttribute) &&
        (kernels[index].description.flags & image::Kernel::Grid) == 0 &&
        hasRoomForDirection(kernels[index].description)) {
      for (image::Kernel &variant : createVariants(function, kernels[index].description)) {
        offerDirection(variant);
        kernels[std::exchange(previous, kernels.size())].description.variant = kernels.size();
        kernels.push_back({nullptr, std::move(variant)});
      }
      offerDirection(kernels[index].description);
    }
    schedule(function, kernels[index].description);
  }
  std::string problem;
  if (raw_string_ostream out(problem); verifyModule(*module, &out))
    report_fatal_error(StringRef(problem));
  for (Function &function : *module)
    lowerServices(function, nullptr);
  lowerMathsToLibrary(*module);

  SmallPtrSet<Function *, 8> users;
  for (Function &function : *module)
    if (!function.isDeclaration())
      users.insert(&function);
  if (!linkLibrary(*module, libraryPath(options), reporter))
    return nullptr;
  for (Function &function : *module) {
    if (function.isIntrinsic())
      continue;
    forgetHost(function, options);
    // No pass may copy a barrier into both arms of a test, wherever it is called from.
    if (!function.isDeclaration() || function.getName().starts_with("accord_"))
      function.setConvergent();
    if (!function.isDeclaration() && !users.contains(&function) &&
        !function.hasFnAttribute(Attribute::NoInline))
      function.addFnAttr(Attribute::AlwaysInline);
  }
  // The second round reaches the functions that a reduction's description points to.
  ir::runPasses(
      *module,
      "always-inline,function(sroa,early-cse,instsimplify,simplifycfg,sroa),always-inline,"
      "function(sroa),globaldce",
      nullptr);
  resolveServices(*module, kernels);
  return module;
}

Function *createEntryPoint(Module &module, const image::Kernel &kernel, CallingConv::ID convention,
                           ArrayRef<Type *> more) {
  LLVMContext &context = module.getContext();
  Function &body = *module.getFunction(kernel.name);
  IRBuilder<> builder(context);
  SmallVector<Type *, 2> parameters = {builder.getPtrTy()};
  append_range(parameters, more);
  Function *entry = Function::Create(FunctionType::get(builder.getVoidTy(), parameters, false),
                                     GlobalValue::ExternalLinkage, "", module);
  entry->takeName(&body);
  entry->setCallingConv(convention);
  entry->addFnAttrs(AttrBuilder(context, body.getAttributes().getFnAttrs()));
  entry->addParamAttr(0,
                      Attribute::getWithByValType(
                          context, ArrayType::get(builder.getInt64Ty(), kernel.argumentBytes / 8)));
  entry->addParamAttr(0, Attribute::getWithAlignment(context, Align(8)));
  entry->setSubprogram(body.getSubprogram());
  entry->splice(entry->end(), &body);
  for (Argument &parameter : body.args())
    parameter.replaceAllUsesWith(entry->getArg(0));
  body.eraseFromParent();
  return entry;
}

} // namespace accord::targets::gpu
