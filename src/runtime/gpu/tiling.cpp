#include "runtime/gpu/tiling.h"

#include "runtime/range.h"

#include <span>

namespace accord::runtime {
namespace {

using abi::Step;

/// That of a step which reads only next neighbours, to both sides.
constexpr uint64_t shortReach = 2;

uint64_t reachAlong(const Step &step, size_t axis) { return step.before[axis] + step.after[axis]; }
uint64_t reachOf(const Step &step) { return std::max(reachAlong(step, 0), reachAlong(step, 1)); }

Tiling tileLine(const Step &step, uint64_t cellBytes, const Limits &limits) {
  constexpr uint64_t blocksPerUnit = 3;
  constexpr uint64_t longestRun = 15;
  constexpr uint64_t mostRepeats = 64;
  const uint32_t threads = std::min(abi::maxBlockThreads, limits.chosen.threads);
  const uint64_t room = std::min(32 * kibibyte, limits.chosen.sharedBytes) / cellBytes / threads;
  if (room == 0)
    return {};
  // Runs of odd length keep threads out of each other's banks.
  const uint64_t wanted = step.size[1] / (threads * blocksPerUnit * limits.units);
  const uint64_t run = std::min({wanted | 1, (room - 1) | 1, longestRun});
  const uint64_t overlap = threads * std::max<uint64_t>(run, 4) / 8;
  return {{1, threads, 1},
          static_cast<uint32_t>(run),
          0,
          std::min(overlap / reachOf(step), mostRepeats)};
}

Tiling tilePlane(const Step &step, uint64_t cellBytes, const Limits &limits) {
  struct Choice {
    uint32_t threads;
    uint32_t height;
    uint32_t overlap;
    /// With no more blocks than units, overlap costs nothing, and a block is best over soon.
    bool needsIdleUnits;
  };
  static constexpr auto forShortReach = std::to_array<Choice>(
      {{512, 32, 16, true}, {1024, 64, 24, true}, {512, 64, 16, false}, {512, 32, 8, false}});
  static constexpr auto forLongReach = std::to_array<Choice>({{512, 64, 24, false}});
  const auto width = static_cast<uint32_t>(step.tileWidth);
  // Two blocks on each unit hide each other's copying.
  const uint64_t room = std::min(100 * kibibyte, limits.chosen.sharedBytes) / cellBytes / width;
  for (const Choice &choice : reachOf(step) > shortReach ? std::span<const Choice>(forLongReach)
                                                         : std::span<const Choice>(forShortReach)) {
    const uint32_t threads = std::min(choice.threads, std::bit_floor(limits.chosen.threads));
    const uint64_t down = divideUp(step.size[1], choice.height - choice.overlap);
    const uint64_t blocks = divideUp(step.size[0], width - choice.overlap) * down;
    if (choice.height <= room && threads >= width && down <= limits.grid[1] &&
        (!choice.needsIdleUnits || blocks <= limits.units))
      return {{width, threads / width, 1},
              choice.height * width / threads,
              0,
              choice.overlap / std::max(reachOf(step), shortReach)};
  }
  return {};
}

} // namespace

Dispatch Tiling::dispatchFor(const Step &step) const {
  const auto blocksAlong = [&](size_t axis, uint64_t side) {
    return static_cast<uint32_t>(
        divideUp(step.size[axis], side - (step.repeats * reachAlong(step, axis))));
  };
  const uint32_t down = blocksAlong(1, uint64_t{block[1]} * run);
  return {.grid = step.tileWidth == 1 ? Shape{down, 1, 1}
                                      : Shape{blocksAlong(0, step.tileWidth), down, 1},
          .block = block,
          .sharedBytes = sharedBytes};
}

bool isWorthTiling(const Step &step) {
  // Below these, a plane's plain launches take no longer than a tile needs for one step.
  constexpr uint64_t leastCells = 200'000;
  constexpr uint64_t leastCellsIfFar = 2'000'000;
  if (step.tileWidth == 1)
    return true;
  const uint64_t cells = step.size[0] * step.size[1] * step.launches;
  return 2 * static_cast<uint64_t>(step.size[0]) >= step.tileWidth &&
         (reachOf(step) > shortReach ? cells >= leastCellsIfFar
                                     : step.launches > 1 || cells >= leastCells);
}

Tiling chooseTiling(const Step &step, uint64_t cellBytes, const Limits &limits) {
  Tiling tiling = (step.tileWidth == 1 ? tileLine : tilePlane)(step, cellBytes, limits);
  tiling.sharedBytes = volume(tiling.block) * tiling.run * cellBytes;
  return tiling;
}

} // namespace accord::runtime
