// accord-link PROGRAM OBJECT [LIBRARY...]
//
// Finishes the regions in PROGRAM that call routines of other files, and writes them to OBJECT. The
// driver then links again with that object. passes/separate_compilation.h tells the whole story.

#include "image/elf.h"
#include "ir/optimize.h"
#include "passes/separate_compilation.h"
#include "plugin/pipeline.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace accord;

namespace {

class Printer final : public ir::Reporter {
  void show(const ir::Location &location, const explain::Message &message) override {
    errs() << explain::render(location.file.empty()
                                  ? "accord-cc"
                                  : location.file + ":" + std::to_string(location.line) + ":" +
                                        std::to_string(location.column),
                              message);
  }
};

Expected<std::string> readSection(StringRef path, StringRef wanted) {
  auto file = object::ObjectFile::createObjectFile(path);
  if (!file)
    return file.takeError();
  for (const object::SectionRef &section : file->getBinary()->sections())
    if (expectedToOptional(section.getName()) == wanted) {
      Expected<StringRef> contents = section.getContents();
      return contents ? Expected<std::string>(contents->str()) : contents.takeError();
    }
  return "";
}

Expected<std::unique_ptr<Module>> load(StringRef program, ArrayRef<const char *> libraries,
                                       LLVMContext &context, ir::Options &options) {
  SmallVector<std::string> sections;
  for (const char *name : {image::regionsSection, image::routinesSection})
    if (Error error = readSection(program, name).moveInto(sections.emplace_back()))
      return error;
  // A library may be a linker script, which holds no code.
  for (const char *library : libraries)
    sections.push_back(
        expectedToOptional(readSection(library, image::routinesSection)).value_or(""));
  return passes::loadForLinking(SmallVector<StringRef>(sections.begin(), sections.end()), context,
                                options);
}

Error writeObject(Module &module, StringRef path) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();
  std::string problem;
  const std::unique_ptr<TargetMachine> machine(
      TargetRegistry::lookupTarget(module.getTargetTriple(), problem)
          ->createTargetMachine(module.getTargetTriple(), "", "", {}, Reloc::PIC_));
  ir::runPasses(module, "default<O3>", machine.get());
  return writeToOutput(path, [&](raw_ostream &file) {
    buffer_ostream out(file);
    legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, out, nullptr, CodeGenFileType::ObjectFile);
    passes.run(module);
    return Error::success();
  });
}

} // namespace

int main(int argc, const char **argv) {
  const InitLLVM session(argc, argv);
  const ArrayRef<const char *> arguments(argv, argc);
  if (arguments.size() < 3) {
    errs() << "usage: accord-link PROGRAM OBJECT [LIBRARY...]\n";
    return 2;
  }
  Printer printer;
  const auto fail = [&](Error error) {
    printer.report({}, explain::message(explain::Id::DeviceCodeUnlinkable, arguments[1],
                                        toString(std::move(error))));
    return 1;
  };

  LLVMContext context;
  ir::Options options;
  options.libraryFolder = sys::path::parent_path(sys::fs::getMainExecutable(argv[0], nullptr));
  Expected<std::unique_ptr<Module>> module =
      load(arguments[1], arguments.drop_front(3), context, options);
  if (!module)
    return fail(module.takeError());
  plugin::compileRegions(**module, options, printer, plugin::Stage::Linking);
  if (printer.hasFailed())
    return 1;
  if (Error error = writeObject(**module, arguments[2]))
    return fail(std::move(error));
  return 0;
}
