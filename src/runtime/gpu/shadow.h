// What the host knows of the bytes in device memory. A region asks for its sizes and pointers
// before it launches, and fetching each from the device would cost more than the launch.

#pragma once

#include "runtime/range.h"

#include <array>
#include <map>
#include <optional>

namespace accord::runtime {

class Shadow {
public:
  static constexpr uint64_t lineBytes = 64;

  /// The bytes at `device` are now those at `bytes`.
  void learn(Range device, const char *bytes);
  /// The same for a large range: only what was known before is kept up to date.
  void refresh(Range device, const char *bytes);
  void forget(Range device);
  /// At most eight bytes.
  [[nodiscard]] std::optional<uint64_t> recall(Range device) const;

private:
  struct Line {
    std::array<char, lineBytes> bytes;
    /// A bit for each byte.
    uint64_t known = 0;
  };
  using Lines = std::map<Address, Line>;

  static void fill(Lines::value_type &line, Range device, const char *bytes);

  Lines lines;
};

} // namespace accord::runtime
