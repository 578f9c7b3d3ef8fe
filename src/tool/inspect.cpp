#include "explain/gpus.h"
#include "runtime/error.h"
#include "runtime/modules/repository.h"
#include "runtime/modules/selection.h"
#include "tool/commands.h"
#include "tool/json.h"
#include "tool/kernels.h"

#include <unistd.h>

#include <iostream>

namespace accord::tool {
namespace {

using image::Code;
using image::CodeKind;
using image::Kernel;

bool hasCpuCode(const Kernel &kernel) { return (kernel.flags & Kernel::HasCpuCode) != 0; }

void printText(const Kernel &kernel) {
  std::cout << kernel.name << "\n  " << kernel.file << ":" << kernel.line << ", in "
            << kernel.function << "\n  identity " << runtime::spellHash(kernel.identity)
            << ", arguments (" << kernel.signature << ")\n";
  for (const Code &code : kernel.codes) {
    std::cout << "  " << runtime::describe(code) << ": " << runtime::spellBytes(code.bytes.size());
    if (const std::optional<uint32_t> registers = registersOf(code))
      std::cout << ", " << *registers << " registers";
    std::cout << "\n";
  }
  if (!kernel.whyNoSpirv.empty())
    std::cout << "  no SPIR-V: " << kernel.whyNoSpirv << "\n";
  if (hasCpuCode(kernel))
    std::cout << "  code for the CPU\n";
}

std::string jsonOf(const Code &code) {
  const std::optional<uint32_t> registers = registersOf(code);
  return json::object(
      {{"kind", json::text(runtime::extensionOf(code.kind))},
       {"gpu", code.kind == CodeKind::Spirv
                   ? json::null
                   : json::text("sm_" + std::to_string(code.architecture))},
       {"version",
        code.kind == CodeKind::Cubin ? json::null : json::text(explain::dotted(code.version))},
       {"bytes", std::to_string(code.bytes.size())},
       {"registers", registers ? std::to_string(*registers) : json::null}});
}

std::string jsonOf(const Kernel &kernel) {
  std::vector<std::string> codes;
  codes.reserve(kernel.codes.size());
  for (const Code &code : kernel.codes)
    codes.push_back(jsonOf(code));
  return json::object(
      {{"name", json::text(kernel.name)},
       {"function", json::text(kernel.function)},
       {"file", json::text(kernel.file)},
       {"line", std::to_string(kernel.line)},
       {"identity", json::text(runtime::spellHash(kernel.identity))},
       {"signature", json::text(kernel.signature)},
       {"cpu", json::boolean(hasCpuCode(kernel))},
       {"why_no_spirv", kernel.whyNoSpirv.empty() ? json::null : json::text(kernel.whyNoSpirv)},
       {"code", json::array(codes)}});
}

void printCode(Arguments &arguments, const std::string &name, CodeKind kind) {
  const std::optional<unsigned> gpu = kind == CodeKind::Ptx ? arguments.takeGpu() : std::nullopt;
  const std::string file = arguments.takeOperand("the file");
  arguments.finish();
  if (kind == CodeKind::Spirv && isatty(STDOUT_FILENO) != 0)
    runtime::fail(explain::Id::BadToolUsage,
                  "SPIR-V is not text: send it to a file, or through spirv-dis");
  // Several source files may each have a kernel of this name.
  for (const Kernel &kernel : readKernels(file, name)) {
    std::cout << bestCode(kernel, kind, gpu).bytes;
    if (kind == CodeKind::Spirv)
      break;
  }
}

} // namespace

void inspect(Arguments &arguments) {
  for (const auto &[option, kind] :
       {std::pair("--ptx", CodeKind::Ptx), std::pair("--spirv", CodeKind::Spirv)}) {
    if (const std::optional<std::string> name = arguments.takeOption(option)) {
      printCode(arguments, *name, kind);
      return;
    }
  }
  const bool asJson = arguments.takeFlag("--json");
  const std::string file = arguments.takeOperand("the file");
  arguments.finish();

  const std::vector<Kernel> kernels = readKernels(file, std::nullopt);
  if (asJson) {
    std::vector<std::string> items;
    items.reserve(kernels.size());
    for (const Kernel &kernel : kernels)
      items.push_back(jsonOf(kernel));
    std::cout << json::object({{"kernels", json::array(items)}}) << "\n";
    return;
  }
  if (kernels.empty())
    std::cout << file << " has no kernels\n";
  for (const Kernel &kernel : kernels)
    printText(kernel);
}

} // namespace accord::tool
