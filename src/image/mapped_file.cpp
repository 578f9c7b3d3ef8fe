#include "image/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace accord::image {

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

} // namespace accord::image
