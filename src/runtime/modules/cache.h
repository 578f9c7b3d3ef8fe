// Keeps what a driver has compiled, for drivers that may not keep it themselves. Nothing that goes
// wrong here is an error: it only costs a compilation.

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace accord::runtime {

class Cache {
public:
  /// With an empty folder it keeps nothing.
  Cache(std::filesystem::path folder, uint64_t limit) : folder(std::move(folder)), limit(limit) {}

  [[nodiscard]] bool isEnabled() const { return !folder.empty(); }
  /// The key is everything that the value depends on, and is compared whole.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

private:
  [[nodiscard]] std::filesystem::path pathOf(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder;
  uint64_t limit;
};

} // namespace accord::runtime
