// Cuts a kernel's iterations into chunks for the CPU's threads. The chunks depend only on the
// launch and the number of threads, so a reduction gives the same result every time.

#pragma once

#include "image/abi.h"
#include "image/image.h"

#include <array>

namespace accord::runtime::cpu {

/// Whether the launch is long enough to repay starting threads.
bool isWorthThreads(const image::Kernel &kernel, const abi::Launch &launch);

class Schedule {
public:
  Schedule(const image::Kernel &kernel, const abi::Launch &launch, unsigned threads);

  [[nodiscard]] uint64_t chunks() const { return uint64_t{parts[0]} * parts[1] * parts[2]; }
  /// Sets the header's `first` and `end`. Chunks are numbered in the order of the loops.
  void select(uint64_t chunk, abi::Header &header) const;

  bool operator==(const Schedule &) const = default;

  /// How many ways each axis is cut.
  std::array<uint32_t, 3> parts = {1, 1, 1};
  /// Threads have several chunks each, and may take them from the last.
  bool isReversible = false;

private:
  std::array<uint8_t, 3> nesting;
  std::array<uint64_t, 3> counts;
};

} // namespace accord::runtime::cpu
