// Chooses the tiles of a time step, and how many steps they run at once. abi::Step gives the rules
// that a kernel relies on; everything else here is a matter of speed.

#pragma once

#include "runtime/gpu/geometry.h"

namespace accord::runtime {

struct Tiling {
  Shape block = {1, 1, 1};
  uint32_t run = 1;
  uint32_t sharedBytes = 0;
  /// Zero if no tile that fits would pay.
  uint64_t mostRepeats = 0;

  /// For the step's present number of repeats.
  [[nodiscard]] Dispatch dispatchFor(const abi::Step &step) const;
};

bool isWorthTiling(const abi::Step &step);
/// `cellBytes` is the shared memory that one cell takes, over all fields.
Tiling chooseTiling(const abi::Step &step, uint64_t cellBytes, const Limits &limits);

} // namespace accord::runtime
