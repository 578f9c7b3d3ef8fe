#include "runtime/error.h"
#include "runtime/modules/files.h"
#include "runtime/modules/repository.h"
#include "tool/commands.h"
#include "tool/kernels.h"
#include "tool/spawn.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iostream>

namespace accord::tool {
namespace {

using explain::Id;
using image::Code;
using image::CodeKind;
using image::Kernel;
using runtime::fail;

/// A file that a child process can open by name, and that leaves nothing behind.
class ScratchFile {
public:
  ScratchFile() : file(memfd_create("accord", 0)) {
    if (file < 0)
      throw std::system_error(errno, std::generic_category());
  }
  ScratchFile(const ScratchFile &) = delete;
  ScratchFile &operator=(const ScratchFile &) = delete;
  ~ScratchFile() { close(file); }

  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(file); }

private:
  int file;
};

Code assemble(const Kernel &kernel, unsigned gpu, const std::string &ptxas) {
  const ScratchFile input;
  const ScratchFile output;
  std::ofstream(input.path()) << bestCode(kernel, CodeKind::Ptx, gpu).bytes;
  pid_t child = 0;
  int status = 0;
  if (const int error = spawn({ptxas, "--gpu-name=sm_" + std::to_string(gpu),
                               "--output-file=" + output.path(), input.path()},
                              child))
    fail(Id::ModuleNotCompiled, kernel.name, ptxas + ": " + std::strerror(error));
  const bool succeeded = waitpid(child, &status, 0) == child && status == 0;
  std::string bytes = runtime::readFile(output.path()).value_or("");
  if (!succeeded || bytes.empty())
    fail(Id::ModuleNotCompiled, kernel.name, "it ended with an error");
  return {CodeKind::Cubin, gpu, 0, 0, std::move(bytes)};
}

/// Writes what `codesOf` gives for each kernel of the file on the command line.
void storeAll(Arguments &arguments, const auto &codesOf) {
  const std::optional<std::string> name = arguments.takeOption("--kernel");
  const std::string file = arguments.takeOperand("the file");
  const std::string folder = arguments.takeOperand("the folder");
  arguments.finish();
  bool storedAny = false;
  for (const Kernel &kernel : readKernels(file, name)) {
    for (const Code &code : codesOf(kernel)) {
      std::cout << runtime::storeModule(folder, kernel, code).string() << "\n";
      storedAny = true;
    }
  }
  if (!storedAny)
    fail(Id::NoKernels, file);
}

} // namespace

void manageModules(Arguments &arguments) {
  const std::string action = arguments.takeOperand("extract, compile or seal");
  if (action == "extract") {
    storeAll(arguments, [](const Kernel &kernel) { return kernel.codes; });
  } else if (action == "compile") {
    const std::string ptxas = arguments.takeOption("--ptxas").value_or("ptxas");
    const std::optional<unsigned> gpu = arguments.takeGpu();
    if (!gpu)
      fail(Id::BadToolUsage, "--gpu is missing");
    storeAll(arguments, [&](const Kernel &kernel) {
      return kernel.codes.empty() ? kernel.codes : std::vector{assemble(kernel, *gpu, ptxas)};
    });
  } else if (action == "seal") {
    do
      runtime::sealModule(arguments.takeOperand("the module"));
    while (!arguments.empty());
  } else {
    fail(Id::BadToolUsage, "'" + action + "' is not extract, compile or seal");
  }
}

} // namespace accord::tool
