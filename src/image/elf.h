// Finds the sections of 64-bit ELF files (objects, programs, libraries and cubins) and of archives
// of them, checking every offset.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace accord::image {

/// The sections that carry bitcode to the link step: regions that call into other files, and the
/// routines that they may call.
inline constexpr const char *regionsSection = ".accord.pending";
inline constexpr const char *routinesSection = ".accord.routines";

struct Section {
  std::string_view name;
  std::string_view bytes;
};

/// Nothing if `file` is not a whole ELF file or archive.
std::optional<std::vector<Section>> readSections(std::string_view file);

bool isSharedLibrary(std::string_view file);

} // namespace accord::image
