// Addresses as numbers: the runtime orders and offsets pointers that belong to no one object.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace accord::runtime {

using Address = uintptr_t;

inline Address addressOf(const void *pointer) { return std::bit_cast<Address>(pointer); }
inline char *pointerTo(Address address) { return std::bit_cast<char *>(address); }

constexpr uint64_t divideUp(uint64_t value, uint64_t by) {
  return (value / by) + (value % by != 0 ? 1 : 0);
}
constexpr uint64_t roundUp(uint64_t value, uint64_t step) { return divideUp(value, step) * step; }

inline constexpr uint64_t kibibyte = 1024;
inline constexpr uint64_t mebibyte = 1024 * kibibyte;

/// The bytes [begin, end).
struct Range {
  Address begin = 0;
  Address end = 0;

  static Range at(Address begin, uint64_t bytes) { return {begin, begin + bytes}; }
  static Range everything() { return {0, UINTPTR_MAX}; }

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] uint64_t size() const { return empty() ? 0 : end - begin; }
  [[nodiscard]] bool contains(Address address) const { return begin <= address && address < end; }
  [[nodiscard]] bool contains(Range other) const {
    return begin <= other.begin && other.end <= end;
  }
  [[nodiscard]] bool overlaps(Range other) const { return !within(other).empty(); }
  [[nodiscard]] Range within(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  [[nodiscard]] Range hull(Range other) const {
    if (empty() || other.empty())
      return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  /// The offset wraps around, so it can move a range down as well as up.
  [[nodiscard]] Range moved(Address offset) const { return {begin + offset, end + offset}; }
  bool operator==(const Range &) const = default;
};

/// The shape of a copy: `count` runs of `bytes`, each `pitch` after the last on both sides.
struct Rows {
  uint64_t bytes = 0;
  uint64_t count = 1;
  uint64_t pitch = 0;

  [[nodiscard]] Range from(Address begin) const {
    return Range::at(begin, ((count - 1) * pitch) + bytes);
  }
};

} // namespace accord::runtime
