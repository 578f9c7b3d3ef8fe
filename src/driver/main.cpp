// accord-cc and accord-c++: Clang, with Accord's plugin, headers and runtime added.

#include "driver/cuda.h"
#include "driver/link.h"
#include "explain/gpus.h"

#include <cstdio>
#include <set>

namespace accord::driver {
namespace {

namespace fs = std::filesystem;

void append(Command &command, std::initializer_list<std::string> more) {
  command.insert(command.end(), more);
}

std::set<unsigned> architecturesFor(const Request &request) {
  std::set<unsigned> architectures(request.options.architectures.begin(),
                                   request.options.architectures.end());
  if (!request.nativeGpu)
    return architectures;
  const std::vector<unsigned> present = nativeArchitectures();
  if (present.empty())
    fail(explain::Id::NoNativeGpu);
  // For a GPU that is not in the table, the newest before it.
  for (const unsigned architecture : present) {
    const auto *after =
        std::ranges::upper_bound(explain::gpus, architecture, {}, &explain::Gpu::architecture);
    if (after != explain::gpus.begin())
      architectures.insert(after[-1].architecture);
  }
  return architectures;
}

void addPlugin(Command &clang, const Request &request, const Toolkit &toolkit,
               const fs::path &folder) {
  append(clang, {"-fplugin=" + (folder / "plugin.so").string(), "-D_OPENACC=202211"});
  // A kernel's attributes go there on a lambda.
  clang.emplace_back("-Wno-c++23-lambda-attributes");
  const auto add = [&](bool wanted, const std::string &argument) {
    if (wanted)
      clang.push_back("-fplugin-arg-accord-" + argument);
  };
  const ir::Options &options = request.options;
  add(true, "library-folder=" + folder.string());
  add(!toolkit.libdevice.empty(), "libdevice=" + toolkit.libdevice.string());
  add(!toolkit.ptxas.empty(), "ptxas=" + toolkit.ptxas.string());
  add(options.oneThread, "one-thread");
  add(!options.ptx, "no-ptx");
  add(!options.spirv, "no-spirv");
  add(!options.optimizeDevice, "no-optimize-device");
  add(options.fastMath, "fast-math");
  add(options.lineInfo, "line-info");
  add(options.managed, "managed");
  add(options.remarks, "remarks");
  add(options.compare && !options.check, "compare");
  add(options.check, "check");
  add(options.checkGoesOn, "check-goes-on");
  add(options.maxRegisters != 0, "max-registers=" + std::to_string(options.maxRegisters));
  for (const unsigned architecture : architecturesFor(request))
    add(options.ptx, "architecture=" + std::to_string(architecture));
}

void addSearchPath(Command &clang, const fs::path &folder) {
  append(clang, {"-L" + folder.string(), "-Xlinker", "-rpath", "-Xlinker", folder});
}

void addSharedRuntime(Command &clang, const Request &request, const fs::path &folder) {
  addSearchPath(clang, folder);
  // The program calls nothing in it by name: it takes the place of malloc.
  if (request.options.managed)
    append(clang, {"-Wl,--push-state,--no-as-needed", "-laccord-managed", "-Wl,--pop-state"});
  clang.emplace_back("-laccord");
}

/// All of it is linked and exported, so that shared libraries with directives use this copy too.
/// It has threads and exit handlers, so a library that holds it must stay loaded.
void addStaticRuntime(Command &clang, const Request &request, const fs::path &folder) {
  if (request.options.managed)
    fail(explain::Id::NeedsSharedLibraries, "both -static-libaccord and -gpu=managed");
  append(clang, {"-Wl,--push-state,--whole-archive", "-Xlinker", folder / "libaccord.a",
                 "-Wl,--pop-state", "-l:libstdc++.a", "-static-libgcc", "-Wl,-z,nodelete",
                 "-Wl,--export-dynamic-symbol=acc_*,--export-dynamic-symbol=accord_*",
                 "--start-no-unused-arguments", "-static-libstdc++", "--end-no-unused-arguments"});
}

void addLibraries(Command &clang, const Request &request, const Toolkit &toolkit,
                  const fs::path &prefix) {
  if (std::ranges::find(request.clangArguments, "-static") != request.clangArguments.end())
    fail(explain::Id::NeedsSharedLibraries, "-static");
  clang.emplace_back("-Wl,--push-state,--as-needed");
  (request.staticRuntime ? addStaticRuntime : addSharedRuntime)(clang, request, prefix / "lib");
  // Programs written for nvc time themselves with omp_get_wtime, and give no -mp.
  append(clang, {"-lm", "-l:" ACCORD_OPENMP});
  if (!request.cudaLibraries.empty()) {
    addSearchPath(clang, toolkit.folder / "lib64");
    for (const std::string &library : request.cudaLibraries)
      clang.push_back("-l" + library);
    clang.emplace_back("-lcudart");
  }
  clang.emplace_back("-Wl,--pop-state");
}

/// CMake learns which compiler it has from the macros in one file of its own. Its FindOpenACC tries
/// no flag for Clang, so there Accord answers as the GCC whose flags it takes.
void answerCMake(Command &clang, const Request &request) {
  const auto isProbe = [](const fs::path &file) {
    return file.filename() == "CMakeCCompilerId.c" || file.filename() == "CMakeCXXCompilerId.cpp";
  };
  if (std::ranges::any_of(request.clangArguments, isProbe))
    append(clang, {"-U__clang__", "-fgnuc-version=12"});
}

int drive(const std::vector<std::string> &arguments) {
  const Request request = readCommandLine(expandResponseFiles(arguments));
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (request.wantsHelp)
    become({prefix / "bin/accord", "--help", "accord-cc"});
  if (request.wantsVersion)
    std::puts("Accord " ACCORD_VERSION ", OpenACC 3.3");

  const Toolkit toolkit = findToolkit(request.cudaPath);
  if (!request.cudaLibraries.empty() && toolkit.folder.empty())
    fail(explain::Id::ToolkitNotFound, request.cudaFlag, "on this machine");

  // Clang would warn of these when it only links or assembles.
  Command clang = {ACCORD_CLANG, "--start-no-unused-arguments"};
  if (request.directives)
    addPlugin(clang, request, toolkit, prefix / "lib/accord");
  // Errors to Clang, but only warnings to the compilers that OpenACC programs were written for.
  if (!request.strict)
    append(clang, {"-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion",
                   "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int",
                   "-Wno-error=return-mismatch", "-Wno-error=c++11-narrowing",
                   "-Wno-error=reserved-user-defined-literal", "-Wno-error=register",
                   "-Wno-error=missing-template-arg-list-after-template-kw"});
  answerCMake(clang, request);
  append(clang, {"-isystem", prefix / "lib/accord/include"});
  if (!request.cudaLibraries.empty())
    append(clang, {"-idirafter", toolkit.folder / "include"});
  clang.emplace_back("--end-no-unused-arguments");
  clang.insert(clang.end(), request.clangArguments.begin(), request.clangArguments.end());

  if (request.links)
    addLibraries(clang, request, toolkit, prefix);
  if (!request.links || request.dryRun)
    become(clang);
  return link(clang, request, prefix / "lib/accord/accord-link");
}

} // namespace
} // namespace accord::driver

int main(int argc, char **argv) { return accord::driver::drive({argv + 1, argv + argc}); }
