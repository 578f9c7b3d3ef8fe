#include "driver/link.h"

#include "image/elf.h"
#include "image/mapped_file.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <unistd.h>

namespace accord::driver {
namespace {

namespace fs = std::filesystem;

bool isFile(const fs::path &path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

bool hasPendingKernels(const fs::path &program) {
  const image::MappedFile file(program);
  const auto sections = image::readSections(file.bytes.value_or(""));
  return sections &&
         std::ranges::count(*sections, image::regionsSection, &image::Section::name) != 0;
}

/// Those named by their path, and those of -l that are in a folder of -L or LIBRARY_PATH.
std::vector<std::string> sharedLibraries(const Request &request) {
  std::vector<std::string> folders = request.libraryFolders;
  if (const char *more = std::getenv("LIBRARY_PATH"))
    std::ranges::move(split(more, ':'), std::back_inserter(folders));
  folders.emplace_back("/usr/local/lib");

  std::vector<std::string> libraries = request.inputs;
  for (const std::string &name : request.libraries) {
    const std::string file = name.starts_with(':') ? name.substr(1) : "lib" + name + ".so";
    const auto folder =
        std::ranges::find_if(folders, [&](const fs::path &path) { return isFile(path / file); });
    if (folder != folders.end())
      libraries.push_back(fs::path(*folder) / file);
  }
  std::erase_if(libraries, [](const std::string &path) {
    return !image::isSharedLibrary(image::MappedFile(path).bytes.value_or(""));
  });
  return libraries;
}

/// Between the two rounds the output is a program that lacks some kernels, which a build tool
/// would take for finished.
void removeOnInterrupt(const std::string &program, const std::string &kernels) {
  static std::array<std::string, 2> unfinished;
  unfinished = {program, kernels};
  const auto removeAndEnd = [](int number) {
    for (const std::string &file : unfinished)
      unlink(file.c_str());
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  for (const int number : {SIGHUP, SIGINT, SIGTERM})
    if (std::signal(number, removeAndEnd) == SIG_IGN)
      std::signal(number, SIG_IGN);
}

/// A source file must compile to the same code in both rounds, even if it uses __TIME__. Clang
/// shows this moment with no time zone, so the zone is added here.
void stopTheClock() {
  const std::time_t now = std::time(nullptr);
  setenv("SOURCE_DATE_EPOCH", std::to_string(now + std::localtime(&now)->tm_gmtoff).c_str(),
         /*replace=*/0);
}

} // namespace

int link(Command clang, const Request &request, const fs::path &deviceLinker) {
  stopTheClock();
  int status = run(clang);
  if (status != 0 || !hasPendingKernels(request.output))
    return status;

  // Beside the output, where we can surely write and no other link does.
  const std::string kernels = request.output + ".accord-kernels.o";
  removeOnInterrupt(request.output, kernels);
  Command linker = {deviceLinker, request.output, kernels};
  std::ranges::move(sharedLibraries(request), std::back_inserter(linker));
  if (std::ranges::count(request.inputs, "-") == 0) {
    status = run(linker);
  } else {
    say(explain::Id::DeviceCodeUnlinkable, request.output,
        "standard input would have to be read twice, so it needs -c");
    status = EXIT_FAILURE;
  }
  if (status == 0) {
    // Ahead of the libraries and of any -x. What the first round had to say is not said again.
    clang.insert(clang.begin() + 1, {kernels, "-w"});
    std::erase(clang, "-fplugin-arg-accord-remarks");
    status = run(clang);
  }
  std::error_code absent;
  fs::remove(kernels, absent);
  if (status != 0)
    fs::remove(request.output, absent);
  return status;
}

} // namespace accord::driver
