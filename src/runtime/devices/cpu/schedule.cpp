#include "runtime/devices/cpu/schedule.h"

#include "runtime/range.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace accord::runtime::cpu {
namespace {

using image::Kernel;

/// About the instructions that one thread runs while the others wake and meet again.
constexpr double leastParallelWork = 32768;
constexpr uint32_t mostChunksPerThread = 16;
/// The guess at uneven work is the least to be trusted.
constexpr double unevenDoubt = 16;
/// About the instructions that repay taking a chunk from another thread.
constexpr double leastChunkWork = 131072;
/// With this many iterations in each chunk, one more in some of them does not matter.
constexpr uint32_t enoughPerChunk = 8;
constexpr uint32_t shortestCut = 32;
/// The last group of lanes in each chunk is partly idle.
constexpr uint32_t shortestInLanes = 128;
/// Chunks beyond one a thread must not take more than this for their partial results.
constexpr uint64_t partialsBudget = 4 * mebibyte;
/// Even work is cut only if it is long, and a chunk costs little to start and finish.
constexpr double leastEvenChunks = 4;
constexpr uint64_t smallPartials = 256;

double iterations(const abi::Launch &launch) {
  return static_cast<double>(launch.count[0]) * static_cast<double>(launch.count[1]) *
         static_cast<double>(launch.count[2]);
}

/// With several, a thread that is ahead can help one that is behind, and a launch can start on the
/// chunks that the one before it left in the cache.
uint64_t chunksPerThread(const Kernel &kernel, const abi::Launch &launch, unsigned threads) {
  const bool isUneven = (kernel.flags & Kernel::Uneven) != 0;
  // An inner loop that is not even parallel may run far longer than was guessed.
  const double doubt = isUneven && (kernel.flags & Kernel::Teams) == 0 ? unevenDoubt : 1;
  const double worthTaking =
      iterations(launch) * static_cast<double>(launch.work) * doubt / threads / leastChunkWork;
  const bool isWanted =
      isUneven ? launch.partialBytes <= partialsBudget / threads / mostChunksPerThread
               : worthTaking >= leastEvenChunks && launch.partialBytes <= smallPartials &&
                     (kernel.flags & (Kernel::Grid | Kernel::Tallies)) == 0;
  const double shortest = (kernel.flags & Kernel::InLanes) != 0 ? shortestInLanes : 1;
  const double most = std::min(worthTaking, iterations(launch) / threads / shortest);
  return isWanted ? static_cast<uint64_t>(std::clamp<double>(most, 1, mostChunksPerThread)) : 1;
}

} // namespace

bool isWorthThreads(const Kernel &kernel, const abi::Launch &launch) {
  const double doubt = (kernel.flags & Kernel::Uneven) != 0 ? unevenDoubt : 1;
  return (kernel.flags & Kernel::Serial) == 0 && iterations(launch) > 1 &&
         iterations(launch) * static_cast<double>(std::max<uint64_t>(launch.work, 1)) * doubt >=
             leastParallelWork;
}

Schedule::Schedule(const Kernel &kernel, const abi::Launch &launch, unsigned threads)
    : nesting(kernel.nesting), counts(std::to_array(launch.count)) {
  if (threads == 1 || iterations(launch) == 0)
    return;
  uint64_t wanted = threads * chunksPerThread(kernel, launch, threads);
  // Uneven work is cut even when it fits in the cache, and then only loses by going backwards.
  const bool isLong = (kernel.flags & Kernel::Uneven) != 0 ? wanted == threads * mostChunksPerThread
                                                           : wanted > threads;
  isReversible = isLong && (kernel.flags & (Kernel::Grid | Kernel::Prints)) == 0;
  // Threads that wrote neighbouring columns would take each other's cache lines.
  if ((kernel.flags & Kernel::Transposes) != 0)
    nesting = {2, 1, 0};

  double inside = iterations(launch);
  for (const uint8_t axis : nesting) {
    const uint64_t count = counts[axis];
    inside /= static_cast<double>(count);
    // An axis that is short and does not divide evenly leaves the rest to the loops inside it, but
    // a short innermost loop that is cut up has nothing left to vectorise.
    const uint64_t even = std::gcd(count, wanted);
    const uint64_t rest = wanted / even;
    // Chunks that lie in one piece share fewer cache lines, which is worth a little waiting.
    const uint64_t idle = roundUp(count, threads) - count;
    const bool isLast = count >= uint64_t{threads} * enoughPerChunk ||
                        (wanted == threads && idle * enoughPerChunk <= count) ||
                        (count >= wanted && inside < static_cast<double>(rest * shortestCut));
    parts[axis] = isLast || inside < static_cast<double>(rest) ? std::min(count, wanted) : even;
    wanted = isLast ? 1 : wanted / parts[axis];
  }
}

void Schedule::select(uint64_t chunk, abi::Header &header) const {
  for (const uint8_t axis : std::views::reverse(nesting)) {
    const uint64_t part = chunk % parts[axis];
    const uint64_t each = counts[axis] / parts[axis];
    const uint64_t extra = counts[axis] % parts[axis];
    header.first[axis] = (part * each) + std::min(part, extra);
    header.end[axis] = header.first[axis] + each + (part < extra ? 1 : 0);
    chunk /= parts[axis];
  }
}

} // namespace accord::runtime::cpu
