#include "targets/ptx/assemble.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

namespace accord::targets::ptx {
namespace {

std::string contentsOf(const std::string &path) {
  const ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

} // namespace

std::optional<image::Code> assemble(const image::Code &ptx, const image::Kernel &kernel,
                                    const ir::Options &options, ir::Reporter &reporter) {
  const auto fail = [&](const std::string &why) {
    reporter.report({kernel.file, kernel.line, 1},
                    explain::message(explain::Id::AssemblerFailed, ptx.architecture, why));
    return std::nullopt;
  };
  SmallString<128> folder;
  if (const std::error_code error = sys::fs::createUniqueDirectory("accord", folder))
    return fail(error.message());
  const scope_exit removal([&] { std::ignore = sys::fs::remove_directories(folder); });
  const std::string input = (folder + "/kernel.ptx").str();
  const std::string output = (folder + "/kernel.cubin").str();
  const std::string log = (folder + "/log").str();
  if (const std::error_code error = sys::writeFileWithEncoding(input, ptx.bytes))
    return fail(error.message());

  const std::string architecture = "-arch=sm_" + std::to_string(ptx.architecture);
  SmallVector<StringRef> command = {options.ptxas, architecture, input, "-o", output};
  if (options.lineInfo)
    command.push_back("-lineinfo");
  std::string error;
  if (sys::ExecuteAndWait(options.ptxas, command, std::nullopt, {"", log, log}, 0, 0, &error) == 0)
    return image::Code{image::CodeKind::Cubin, ptx.architecture, ptx.version, 0,
                       contentsOf(output)};
  error += contentsOf(log);
  if (StringRef(error).contains("is not defined for option 'gpu-name'"))
    return std::nullopt;
  return fail(StringRef(error).trim().str());
}

} // namespace accord::targets::ptx
