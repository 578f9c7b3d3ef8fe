#include "runtime/gpu/loader.h"

#include "runtime/events.h"
#include "runtime/immortal.h"
#include "runtime/modules/repository.h"
#include "runtime/settings.h"

namespace accord::runtime {

std::pair<const image::Kernel *, Function> Loader::choose(const CompiledFile &file,
                                                          const abi::Launch &launch) {
  uint64_t best = choiceFor(file, launch);
  // Code that the user supplied is not passed over for the program's own.
  if (best != launch.kernel && known(file, launch.kernel).isFromRepository &&
      !known(file, best).isFromRepository)
    best = launch.kernel;
  return {&file.kernel(best), function(file, best)};
}

uint64_t Loader::choiceFor(const CompiledFile &file, const abi::Launch &launch) {
  const image::Kernel &plain = file.kernel(launch.kernel);
  if (plain.variant == 0 || device.properties.type != DeviceType::Nvidia)
    return launch.kernel;
  // Loading may mean compiling, so the plain kernel is loaded only if its own limits matter.
  const Limits limits = (plain.flags & image::Kernel::Teams) != 0
                            ? function(file, launch.kernel).limits
                            : Limits{.units = device.properties.processors};
  uint64_t best = launch.kernel;
  for (uint64_t next = plain.variant; next != 0; next = file.kernel(next).variant)
    if (file.kernel(next).hasShape() ? suitsVariant(file.kernel(next), launch, limits)
                                     : !needsTeams(plain.flags, launch, limits))
      best = next;
  return best;
}

Function &Loader::known(const CompiledFile &file, uint64_t kernel) {
  if (file.number >= loaded.size())
    loaded.resize(file.number + 1);
  std::vector<std::optional<Function>> &functions = loaded[file.number];
  functions.resize(file.reader.index().kernels.size());
  std::optional<Function> &function = functions[kernel];
  if (!function) [[unlikely]] {
    function = loadFromRepository(file.kernel(kernel));
    function->isFromRepository = function->handle != nullptr;
  }
  return *function;
}

const Function &Loader::function(const CompiledFile &file, uint64_t kernel) {
  Function &function = known(file, kernel);
  if (function.handle == nullptr) [[unlikely]]
    function = loadFromImage(file, kernel);
  return function;
}

Function Loader::loadFromRepository(const image::Kernel &kernel) {
  static Immortal<Repository> repository(settings().modulePath);
  std::vector<StoredModule> modules = repository->find(kernel);
  std::vector<image::Code> codes;
  codes.reserve(modules.size());
  for (StoredModule &module : modules)
    codes.push_back(std::move(module.code));
  for (const size_t index : rankCodes(codes, driver.accepts())) {
    try {
      return load(kernel, codes[index], codes[index].bytes, modules[index].path);
    } catch (const ModuleRejected &rejected) {
      warn(Id::ModuleRejected, modules[index].path.string(), rejected.reason);
    }
  }
  return {};
}

Function Loader::loadFromImage(const CompiledFile &file, uint64_t index) {
  const image::Kernel &kernel = file.kernel(index);
  const std::vector<size_t> ranked = rankCodes(kernel.codes, driver.accepts());
  for (const size_t choice : ranked) {
    const image::Code &code = kernel.codes[choice];
    const std::optional<std::string_view> module = file.reader.module(index, choice);
    if (!module)
      failOnDefect(image::Defect::Altered, kernel.file);
    try {
      return load(kernel, code, *module, "the program");
    } catch (const ModuleRejected &rejected) {
      if (choice == ranked.back())
        fail(Id::CodeRejected, describe(code), device.properties.name, rejected.reason);
      if (!std::exchange(hasWarnedOfRejection, true))
        warn(Id::CodePassedOver, describe(code), rejected.reason);
    }
  }
  throw Error(whyNoCodeRuns(kernel, driver.accepts(), device.properties.name));
}

Function Loader::load(const image::Kernel &kernel, const image::Code &code, std::string_view module,
                      const std::string &origin) {
  const std::string detail = "(" + describe(code) + ", from " + origin + ")";
  Function function;
  events::trace({.kind = Event::Load,
                 .name = kernel.name.c_str(),
                 .detail = detail.c_str(),
                 .device = device.label.c_str()},
                [&] { function = driver.load(kernel, module); });
  function.limits.scratchBytes = device.properties.memoryBytes / 32;
  return function;
}

} // namespace accord::runtime
