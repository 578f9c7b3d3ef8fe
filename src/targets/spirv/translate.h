// Takes one kernel from the device module to SPIR-V.

#pragma once

#include "ir/options.h"

#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace accord::targets::spirv {

/// As image::Code counts versions. Every OpenCL device that takes SPIR-V takes this one.
inline constexpr unsigned spirvVersion = 10;

struct Translation {
  enum class Outcome : uint8_t { Done, Unsupported, Mistake };
  Outcome outcome = Outcome::Done;
  uint32_t needs = 0;
  /// The module, or what went wrong.
  std::string text;
  /// The IR that the back end was given, if the options ask to see it.
  std::string listing;
};

/// Once in a process, which it may end: see emit_spirv.h.
Translation translate(llvm::Function &entry, const ir::Options &options);

} // namespace accord::targets::spirv
