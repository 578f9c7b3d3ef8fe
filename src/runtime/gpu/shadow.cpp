#include "runtime/gpu/shadow.h"

#include <cstring>

namespace accord::runtime {
namespace {

Address lineOf(Address address) { return address - (address % Shadow::lineBytes); }

Range partIn(Address line, Range device) {
  return device.within(Range::at(line, Shadow::lineBytes));
}

uint64_t bitsFor(Range part) {
  return part.empty() ? 0
                      : (~uint64_t{0} >> (64 - part.size())) << (part.begin % Shadow::lineBytes);
}

} // namespace

void Shadow::fill(Lines::value_type &line, Range device, const char *bytes) {
  const Range part = partIn(line.first, device);
  std::memcpy(&line.second.bytes[part.begin - line.first], bytes + (part.begin - device.begin),
              part.size());
  line.second.known |= bitsFor(part);
}

void Shadow::learn(Range device, const char *bytes) {
  for (Address line = lineOf(device.begin); line < device.end; line += lineBytes)
    fill(*lines.try_emplace(line).first, device, bytes);
}

void Shadow::refresh(Range device, const char *bytes) {
  for (auto line = lines.lower_bound(lineOf(device.begin));
       line != lines.end() && line->first < device.end; ++line)
    fill(*line, device, bytes);
}

void Shadow::forget(Range device) {
  for (auto line = lines.lower_bound(lineOf(device.begin));
       line != lines.end() && line->first < device.end;) {
    line->second.known &= ~bitsFor(partIn(line->first, device));
    line = line->second.known == 0 ? lines.erase(line) : std::next(line);
  }
}

std::optional<uint64_t> Shadow::recall(Range device) const {
  std::array<char, sizeof(uint64_t)> value{};
  for (Address start = lineOf(device.begin); start < device.end; start += lineBytes) {
    const auto line = lines.find(start);
    const Range part = partIn(start, device);
    if (line == lines.end() || (bitsFor(part) & ~line->second.known) != 0)
      return std::nullopt;
    std::memcpy(&value[part.begin - device.begin], &line->second.bytes[part.begin - start],
                part.size());
  }
  return std::bit_cast<uint64_t>(value);
}

} // namespace accord::runtime
