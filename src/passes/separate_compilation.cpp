#include "passes/separate_compilation.h"

#include "explain/message.h"
#include "image/elf.h"
#include "ir/extract.h"
#include "ir/markers.h"
#include "ir/threads.h"
#include "passes/runtime_calls.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace accord::passes {
namespace {

/// A section is a run of entries: this number, the bitcode's size and its hash, then the bitcode.
/// The markers in the bitcode are part of the format.
constexpr uint64_t formatVersion = 1;
/// The attribute of a function that some object file already has as host code.
constexpr StringLiteral onHostAttribute = "accord-on-host";

constexpr auto switches = std::to_array<std::pair<StringLiteral, bool ir::Options::*>>({
    {"accord.ptx", &ir::Options::ptx},
    {"accord.spirv", &ir::Options::spirv},
    {"accord.optimize", &ir::Options::optimizeDevice},
    {"accord.lines", &ir::Options::lineInfo},
    {"accord.managed", &ir::Options::managed},
    {"accord.one-thread", &ir::Options::oneThread},
    {"accord.remarks", &ir::Options::remarks},
    {"accord.check", &ir::Options::check},
    {"accord.compare", &ir::Options::compare},
});
/// These change results, so they hold only if every file asked for them.
constexpr auto liberties = std::to_array<std::pair<StringLiteral, bool ir::Options::*>>({
    {"accord.fast-math", &ir::Options::fastMath},
    {"accord.contract", &ir::Options::contract},
});
constexpr StringLiteral architecturesFlag = "accord.architectures";
constexpr StringLiteral registersFlag = "accord.registers";
constexpr StringLiteral toolkitList = "accord.toolkit";

void storeOptions(Module &module, const ir::Options &options) {
  for (auto [name, member] : switches)
    module.addModuleFlag(Module::Max, name, options.*member ? 1 : 0);
  for (auto [name, member] : liberties)
    module.addModuleFlag(Module::Min, name, options.*member ? 1 : 0);
  module.addModuleFlag(Module::Max, registersFlag, options.maxRegisters);
  SmallVector<Metadata *> architectures;
  for (const unsigned each : options.architectures)
    architectures.push_back(
        ConstantAsMetadata::get(IRBuilder<>(module.getContext()).getInt32(each)));
  module.addModuleFlag(Module::AppendUnique, architecturesFlag,
                       MDNode::get(module.getContext(), architectures));
  module.getOrInsertNamedMetadata(toolkitList)
      ->addOperand(
          MDNode::get(module.getContext(), {MDString::get(module.getContext(), options.libdevice),
                                            MDString::get(module.getContext(), options.ptxas)}));
}

void loadOptions(const Module &module, ir::Options &options) {
  // An object from an earlier release lacks the newer switches.
  const auto number = [](const Metadata *value) {
    return value ? mdconst::extract<ConstantInt>(value)->getZExtValue() : 0;
  };
  for (auto [name, member] : switches)
    options.*member = number(module.getModuleFlag(name)) != 0;
  for (auto [name, member] : liberties)
    options.*member = number(module.getModuleFlag(name)) != 0;
  options.maxRegisters = number(module.getModuleFlag(registersFlag));
  for (const MDOperand &each : cast<MDNode>(module.getModuleFlag(architecturesFlag))->operands())
    options.architectures.push_back(number(each));
  // An object may have been compiled on another machine.
  const MDNode &toolkit = *module.getNamedMetadata(toolkitList)->getOperand(0);
  for (auto [path, stored] :
       zip(std::array{&options.libdevice, &options.ptxas}, toolkit.operands()))
    if (const StringRef text = cast<MDString>(stored)->getString(); sys::fs::exists(text))
      *path = text;
}

class Exporter {
public:
  explicit Exporter(Module &host) : host(host) {
    // Two files of one name may be in a program, and one file may be compiled twice.
    SmallString<0> bitcode;
    raw_svector_ostream out(bitcode);
    WriteBitcodeToFile(host, out);
    suffix = ".accord." + utohexstr(xxh3_64bits(bitcode));
  }

  std::unique_ptr<Module> copyOut(ArrayRef<GlobalValue *> roots) {
    std::unique_ptr<Module> stored = ir::extract(roots, [](GlobalValue &global) {
      const auto *variable = dyn_cast<GlobalVariable>(&global);
      return !variable || variable->isConstant() || ir::isSharedMemory(variable);
    });
    for (GlobalObject &copy : stored->global_objects())
      if (auto *original = dyn_cast_or_null<GlobalObject>(host.getNamedValue(copy.getName())))
        shareWithHost(*original, copy);
    // Other files call a constructor or a destructor by a second name.
    for (GlobalAlias &alias : host.aliases())
      if (Function *routine = stored->getFunction(alias.getAliaseeObject()->getName());
          routine && routine->hasFnAttribute(onHostAttribute) && !alias.hasLocalLinkage() &&
          !stored->getNamedValue(alias.getName()))
        GlobalAlias::create(GlobalValue::WeakODRLinkage, alias.getName(), routine);
    return stored;
  }

  void store(const Module &stored, StringRef section) {
    SmallString<0> bitcode;
    raw_svector_ostream bitcodeOut(bitcode);
    WriteBitcodeToFile(stored, bitcodeOut);

    std::string text;
    raw_string_ostream out(text);
    out << ".pushsection " << section << ",\"\",@progbits\n.quad " << formatVersion << ", "
        << bitcode.size() << ", " << xxh3_64bits(bitcode) << "\n.ascii \"";
    out.write_escaped(bitcode);
    out << "\"\n.popsection";
    host.appendModuleInlineAsm(text);
  }

  std::string suffix;

private:
  /// Makes the stored code mean the host's own variable, or the host's own address of a function.
  void shareWithHost(GlobalObject &original, GlobalObject &copy) {
    auto *function = dyn_cast<Function>(&original);
    if (original.isDeclaration() || (function && function->hasFnAttribute(ir::regionAttribute)))
      return;
    if (original.hasLocalLinkage()) {
      if (function ? !function->hasAddressTaken() : !copy.isDeclaration())
        return;
      copy.setName(original.getName() + suffix);
      if (!host.getNamedAlias(copy.getName()))
        GlobalAlias::create(GlobalValue::ExternalLinkage, copy.getName(), &original);
    } else if (original.isDiscardableIfUnused()) {
      if (copy.isDeclaration())
        appendToCompilerUsed(host, &original);
      return;
    }
    if (copy.isDeclaration())
      return;
    copy.setLinkage(function ? GlobalValue::WeakODRLinkage
                             : GlobalValue::AvailableExternallyLinkage);
    if (function)
      cast<Function>(copy).addFnAttr(onHostAttribute);
  }

  Module &host;
};

/// The linker must look for whatever the stored regions need, as it would have for their code.
void keepReferences(Module &host, const Module &stored) {
  SmallVector<Constant *> needed;
  for (const GlobalObject &copy : stored.global_objects())
    if (const auto *function = dyn_cast<Function>(&copy);
        function && function->isDeclaration() && function->hasFnAttribute(ir::routineAttribute))
      needed.push_back(host.getFunction(function->getName()));
  ArrayType *type = ArrayType::get(PointerType::getUnqual(host.getContext()), needed.size());
  appendToUsed(host,
               new GlobalVariable(host, type, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                  ConstantArray::get(type, needed), "accord.needed"));
}

Expected<std::unique_ptr<Module>> readEntry(DataExtractor &section, DataExtractor::Cursor &cursor,
                                            LLVMContext &context) {
  const uint64_t version = section.getU64(cursor);
  const uint64_t bytes = section.getU64(cursor);
  const uint64_t hash = section.getU64(cursor);
  const StringRef bitcode = section.getBytes(cursor, bytes);
  if (!cursor)
    return cursor.takeError();
  if (version != formatVersion || hash != xxh3_64bits(bitcode))
    return createStringError(version > formatVersion ? "it was made by a newer Accord"
                                                     : "it is damaged");
  return parseBitcodeFile(MemoryBufferRef(bitcode, "device code"), context);
}

} // namespace

void storeForLinking(Module &module, ArrayRef<Function *> deferred, const ir::Options &options) {
  SmallVector<GlobalValue *> routines;
  for (Function &function : module)
    if (function.hasFnAttribute(ir::routineAttribute) && !function.isDeclaration() &&
        !function.isDiscardableIfUnused())
      routines.push_back(&function);
  if (routines.empty() && deferred.empty())
    return;

  Exporter exporter(module);
  if (!routines.empty())
    exporter.store(*exporter.copyOut(routines), image::routinesSection);
  if (deferred.empty())
    return;

  for (Function *region : deferred) {
    region->setName(region->getName() + exporter.suffix);
    region->setLinkage(GlobalValue::WeakODRLinkage);
  }
  const std::unique_ptr<Module> regions =
      exporter.copyOut(SmallVector<GlobalValue *>(deferred.begin(), deferred.end()));
  storeOptions(*regions, options);
  exporter.store(*regions, image::regionsSection);
  keepReferences(module, *regions);

  // A link that skips Accord's step must not give a program that silently does nothing.
  for (Function *region : deferred) {
    region->deleteBody();
    region->setLinkage(GlobalValue::WeakAnyLinkage);
    region->setVisibility(GlobalValue::HiddenVisibility);
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", region));
    stopOnHost(builder, explain::message(explain::Id::LinkedWithoutAccord));
    builder.CreateUnreachable();
  }
}

Expected<std::unique_ptr<Module>> loadForLinking(ArrayRef<StringRef> sections, LLVMContext &context,
                                                 ir::Options &options) {
  std::unique_ptr<Module> whole;
  for (const StringRef contents : sections) {
    DataExtractor section(contents, /*IsLittleEndian=*/true, /*AddressSize=*/8);
    DataExtractor::Cursor cursor(0);
    while (cursor && !section.eof(cursor)) {
      Expected<std::unique_ptr<Module>> part = readEntry(section, cursor, context);
      if (!part)
        return part.takeError();
      if (!whole)
        whole = std::move(*part);
      else if (Linker::linkModules(*whole, std::move(*part)))
        return createStringError("its files disagree");
    }
  }
  loadOptions(*whole, options);
  for (GlobalAlias &alias : make_early_inc_range(whole->aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (Function &function : *whole) {
    if (function.hasFnAttribute(onHostAttribute) && !function.isDeclaration())
      function.setLinkage(GlobalValue::AvailableExternallyLinkage);
    if (function.hasFnAttribute(ir::regionAttribute)) {
      function.setLinkage(GlobalValue::ExternalLinkage);
      function.setVisibility(GlobalValue::HiddenVisibility);
    }
  }
  // With -g, stores are tied to their variables by numbers. Only under this flag does the inliner
  // give each copy of a routine numbers of its own.
  whole->setModuleFlag(Module::Max, "debug-info-assignment-tracking", 1);
  whole->setPICLevel(PICLevel::BigPIC);
  return whole;
}

} // namespace accord::passes
