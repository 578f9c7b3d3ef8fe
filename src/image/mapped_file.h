#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace accord::image {

/// A file's bytes, read only as they are touched.
class MappedFile {
public:
  explicit MappedFile(const std::filesystem::path &path);
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;
  ~MappedFile();

  /// Nothing, with errno set, unless the path is a regular file that can be read.
  std::optional<std::string_view> bytes;
};

} // namespace accord::image
