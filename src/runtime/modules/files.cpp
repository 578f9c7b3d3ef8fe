#include "runtime/modules/files.h"

#include "image/mapped_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

namespace accord::runtime {

std::optional<std::string> readFile(const std::filesystem::path &path) {
  const image::MappedFile file(path);
  return file.bytes ? std::optional<std::string>(*file.bytes) : std::nullopt;
}

bool replaceFile(const std::filesystem::path &path, std::string_view bytes) {
  const std::string draft = path.string() + ".draft" + std::to_string(std::random_device()());
  std::FILE *file = std::fopen(draft.c_str(), "wxe");
  if (file == nullptr)
    return false;
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (std::fclose(file) == 0 && written && std::rename(draft.c_str(), path.c_str()) == 0)
    return true;
  const int reason = errno;
  unlink(draft.c_str());
  errno = reason;
  return false;
}

} // namespace accord::runtime
