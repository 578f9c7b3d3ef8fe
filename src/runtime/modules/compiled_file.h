#pragma once

#include "image/abi.h"
#include "image/reader.h"

namespace accord::runtime {

/// What the runtime keeps about an abi::Module. Its index outlives a library that is unloaded.
struct CompiledFile {
  /// Counts from zero, so that a device can keep what it has loaded in an array.
  size_t number;
  image::Reader reader;

  /// Opens the module's image the first time.
  static const CompiledFile &of(abi::Module &module);
  /// Fails if the image has no such kernel.
  [[nodiscard]] const image::Kernel &kernel(uint64_t index) const;
};

/// Fails unless `version` is that of image/abi.h.
void checkAbiVersion(uint64_t version);

[[noreturn]] void failOnDefect(image::Defect defect, std::string_view file);

} // namespace accord::runtime
