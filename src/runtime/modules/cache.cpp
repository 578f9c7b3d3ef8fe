// An entry is one file: a line with the checksum of the rest, a line with the key's size, the key,
// and the value. Its time of modification is when it was last used.

#include "runtime/modules/cache.h"

#include "image/checksum.h"
#include "runtime/modules/files.h"

#include <algorithm>
#include <vector>

namespace accord::runtime {
namespace {

namespace fs = std::filesystem;

// The folder may be one that the user keeps other things in.
constexpr std::string_view marker = ".accord-cache";

std::string checksumLine(std::string_view rest) {
  return std::to_string(image::checksum(rest)) + "\n";
}

std::string framed(std::string_view key) { return (std::to_string(key.size()) + "\n").append(key); }

} // namespace

fs::path Cache::pathOf(std::string_view key) const {
  return folder / std::to_string(image::checksum(key)).append(marker);
}

std::optional<std::string> Cache::find(std::string_view key) const {
  const fs::path path = pathOf(key);
  const std::optional<std::string> entry = isEnabled() ? readFile(path) : std::nullopt;
  if (!entry)
    return std::nullopt;
  const std::string_view rest = std::string_view(*entry).substr(entry->find('\n') + 1);
  const std::string frame = framed(key);
  if (!entry->starts_with(checksumLine(rest)) || !rest.starts_with(frame))
    return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return std::string(rest.substr(frame.size()));
}

void Cache::store(std::string_view key, std::string_view value) const {
  if (!isEnabled())
    return;
  std::error_code ignored;
  if (fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  const std::string rest = framed(key).append(value);
  replaceFile(pathOf(key), checksumLine(rest) + rest);
  evict();
}

// The drafts of killed writers count too, and so leave in their turn.
void Cache::evict() const {
  struct Entry {
    fs::file_time_type used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; at != end; at.increment(error)) {
    if (at->path().filename().string().find(marker) == std::string::npos)
      continue;
    const auto used = at->last_write_time(error);
    if (const uint64_t bytes = at->file_size(error); !error)
      entries.push_back({used, bytes, at->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t total = 0;
  for (const Entry &entry : entries)
    if (total += entry.bytes; total > limit)
      fs::remove(entry.path, error);
}

} // namespace accord::runtime
