#include "runtime/modules/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

namespace accord::runtime {

MappedFile::MappedFile(const std::filesystem::path &path) {
  // Without O_NONBLOCK, opening a named pipe would hang.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return;
  struct stat status{};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
  else if (status.st_size == 0)
    bytes.emplace();
  else if (void *start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
           start != MAP_FAILED)
    bytes.emplace(static_cast<const char *>(start), status.st_size);
  close(file);
}

MappedFile::~MappedFile() {
  if (bytes && !bytes->empty())
    munmap(const_cast<char *>(bytes->data()), bytes->size());
}

std::optional<std::string> readFile(const std::filesystem::path &path) {
  const MappedFile file(path);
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
