// Loads each kernel on its first launch, from the best version that the driver takes.

#pragma once

#include "runtime/device.h"
#include "runtime/gpu/driver.h"
#include "runtime/modules/compiled_file.h"

#include <optional>
#include <vector>

namespace accord::runtime {

class Loader {
public:
  Loader(Driver &driver, const Device &device) : driver(driver), device(device) {}

  /// The launch's kernel, or the variant of it that suits the number of iterations.
  std::pair<const image::Kernel *, Function> choose(const CompiledFile &file,
                                                    const abi::Launch &launch);
  const Function &function(const CompiledFile &file, uint64_t kernel);

private:
  uint64_t choiceFor(const CompiledFile &file, const abi::Launch &launch);
  /// It has no handle if the user has no module for the kernel, and the program's is not loaded
  /// yet.
  Function &known(const CompiledFile &file, uint64_t kernel);
  Function loadFromRepository(const image::Kernel &kernel);
  Function loadFromImage(const CompiledFile &file, uint64_t index);
  Function load(const image::Kernel &kernel, const image::Code &code, std::string_view module,
                const std::string &origin);

  Driver &driver;
  const Device &device;
  /// By file, then by kernel.
  std::vector<std::vector<std::optional<Function>>> loaded;
  bool hasWarnedOfRejection = false;
};

} // namespace accord::runtime
