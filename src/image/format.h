// The bytes of an image, shared by the writer and the reader. All numbers are little-endian.
//
//   Preamble
//   index     what `describe` lists for each kernel, then a Placement for each of its modules
//   modules   each aligned, and followed by at least one zero so that PTX is a C string

#pragma once

#include "image/image.h"

#include <bit>
#include <cstddef>
#include <string_view>

namespace accord::image {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::string_view magic = "ACCORDFB";
inline constexpr uint64_t formatVersion = 1;

/// The magic and the version keep their places in every version of the format.
struct Preamble {
  std::array<char, 8> magic;
  uint64_t version;
  /// Covers the fields below and the index.
  uint64_t checksum;
  uint64_t imageBytes;
  /// Where the index ends and the modules start.
  uint64_t modulesOffset;
  uint32_t flags;
  uint32_t kernelCount;
};

inline constexpr size_t checksummedOffset = offsetof(Preamble, imageBytes);
static_assert(sizeof(Preamble) % alignment == 0);

struct Placement {
  /// From the start of the modules.
  uint64_t offset;
  uint64_t bytes;
  /// Covers the zeros after the module too.
  uint64_t checksum;
};

constexpr uint64_t aligned(uint64_t bytes) {
  return (bytes + alignment - 1) / alignment * alignment;
}
constexpr uint64_t storedBytes(uint64_t moduleBytes) { return aligned(moduleBytes + 1); }

/// Hands a kernel's fields to `visit` in the order of the index.
void describeKernel(auto &kernel, auto &visit) {
  visit(kernel.name, kernel.function, kernel.file, kernel.line, kernel.identity, kernel.signature,
        kernel.flags, kernel.argumentBytes, kernel.nesting, kernel.variant, kernel.shape,
        kernel.whyNoSpirv);
}

void describeCode(auto &code, auto &visit) {
  visit(code.kind, code.architecture, code.version, code.needs);
}

} // namespace accord::image
