#include "image/checksum.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace accord::image {

// Each step can be undone, so a change within one word always changes the result.
uint64_t checksum(std::string_view bytes) {
  constexpr uint64_t oddMultiplier = 0x9e3779b97f4a7c15;
  uint64_t sum = ~static_cast<uint64_t>(bytes.size());
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    sum = std::rotl((sum ^ word) * oddMultiplier, 29);
  }
  return sum;
}

} // namespace accord::image
