// Chooses among the versions of a kernel for one GPU and its driver.

#pragma once

#include "explain/message.h"
#include "image/image.h"

#include <span>
#include <string>
#include <vector>

namespace accord::runtime {

/// The code that a device accepts. The fields of the other kind of device are zero.
struct Accepts {
  /// 90 for sm_90.
  unsigned architecture = 0;
  /// As cuDriverGetVersion counts.
  int cudaVersion = 0;
  /// 12 for SPIR-V 1.2.
  unsigned spirvVersion = 0;
  /// The image::Code::needs that it meets.
  uint32_t features = 0;
};

/// The indices of the codes that can run, from the best to the worst: machine code, then PTX for
/// the nearest GPU in the newest version.
std::vector<size_t> rankCodes(std::span<const image::Code> codes, const Accepts &device);

/// Why rankCodes found nothing, and what would help.
explain::Message whyNoCodeRuns(const image::Kernel &kernel, const Accepts &device,
                               const std::string &deviceName);

/// Such as "PTX 7.8 for sm_90".
std::string describe(const image::Code &code);
/// "ptx", "cubin" or "spv".
const char *extensionOf(image::CodeKind kind);

} // namespace accord::runtime
