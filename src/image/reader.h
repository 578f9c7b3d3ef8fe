// Reads images from bytes that nothing vouches for.

#pragma once

#include "image/format.h"
#include "image/image.h"

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

namespace accord::image {

enum class Defect : uint8_t { NotAnImage, OtherVersion, Truncated, Altered };

/// An image whose index has been checked. The modules stay where they are, untouched until one is
/// asked for, so the bytes must outlive the reader.
class Reader {
public:
  /// Opens the image that `bytes` starts with.
  static std::variant<Reader, Defect> open(std::string_view bytes);
  /// Opens all the images of a section, which a linker may have padded with zeros.
  static std::variant<std::vector<Reader>, Defect> openAll(std::string_view section);

  /// Every Code::bytes is empty here: ask `module`.
  [[nodiscard]] const Image &index() const { return contents; }
  /// A module's bytes, which a zero follows; nothing if they were altered.
  [[nodiscard]] std::optional<std::string_view> module(size_t kernel, size_t code) const;

private:
  bool readIndex(std::string_view index, uint32_t kernelCount);

  Image contents;
  std::vector<std::vector<Placement>> placements;
  std::string_view modules;
  uint64_t imageBytes = 0;
};

} // namespace accord::image
