#include "runtime/data/overlap.h"

namespace accord::runtime {
namespace {

__extension__ using Wide = __int128;

Wide magnitude(Wide value) { return value < 0 ? -value : value; }
Wide floorDivide(Wide value, Wide by) { return (value / by) - (value % by < 0 ? 1 : 0); }

/// Searches for a difference d[k] in each loop's index, with |d[k]| < count[k] and d[0] not zero,
/// that brings two accesses within `bytes` of each other. Loops are taken from the longest stride
/// down, and the shorter ones can make up only so much, which leaves each loop of a real array one
/// or two differences to try.
class Meeting {
public:
  Meeting(std::span<const abi::Stride> strides, int64_t bytes) : strides(strides), bytes(bytes) {}

  bool isPossible(Wide gap, uint64_t loopsLeft) {
    if (loopsLeft == 0)
      return magnitude(gap) < bytes;
    const size_t loop = longest(loopsLeft);
    loopsLeft &= ~(uint64_t{1} << loop);
    const Wide stride = magnitude(strides[loop].bytes);
    if (stride == 0)
      return isPossible(gap, loopsLeft);

    const Wide slack = reach(loopsLeft) + bytes - 1;
    const Wide most = strides[loop].count - 1;
    const Wide last = std::min(most, floorDivide(gap + slack, stride));
    for (Wide step = std::max(-most, -floorDivide(slack - gap, stride)); step <= last; ++step) {
      if (loop == 0 && step == 0)
        continue;
      if (--patience < 0 || isPossible(gap - (step * stride), loopsLeft))
        return true;
    }
    return false;
  }

private:
  [[nodiscard]] size_t longest(uint64_t loops) const {
    size_t best = std::countr_zero(loops);
    for (; loops != 0; loops &= loops - 1)
      if (const size_t loop = std::countr_zero(loops);
          magnitude(strides[loop].bytes) > magnitude(strides[best].bytes))
        best = loop;
    return best;
  }

  [[nodiscard]] Wide reach(uint64_t loops) const {
    Wide total = 0;
    for (; loops != 0; loops &= loops - 1) {
      const abi::Stride &stride = strides[std::countr_zero(loops)];
      total += std::min(magnitude(stride.bytes) * (stride.count - 1), Wide{1} << 100);
    }
    return total;
  }

  std::span<const abi::Stride> strides;
  int64_t bytes;
  /// When it runs out, the answer is the safe one.
  int patience = 4096;
};

} // namespace

Range boundsOf(const abi::Root &root) {
  const auto clamped = [&](int64_t offset) {
    return static_cast<Address>(
        std::clamp<Wide>(Wide{addressOf(root.host)} + offset, 0, INTPTR_MAX));
  };
  return {clamped(root.first), clamped(root.last)};
}

bool touchesMemory(const abi::Root &root) {
  return root.host != nullptr && has(root, abi::Root::Read | abi::Root::Written) &&
         !(has(root, abi::Root::Bounded) && root.first >= root.last);
}

bool areApart(std::span<const abi::Root> roots, std::span<const Range> extents) {
  for (size_t writer = 0; writer < roots.size(); ++writer) {
    if (!has(roots[writer], abi::Root::Written) || has(roots[writer], abi::Root::Restricted))
      continue;
    for (size_t other = 0; other < roots.size(); ++other)
      if (other != writer && !has(roots[other], abi::Root::Restricted) &&
          extents[writer].overlaps(extents[other]))
        return false;
  }
  return true;
}

bool areIndependent(std::span<const abi::Stride> strides, int64_t distance, int64_t bytes) {
  if (strides.empty() || strides.front().count <= 1 ||
      std::ranges::any_of(strides, [](const abi::Stride &stride) { return stride.count <= 0; }))
    return true;
  return strides.size() < 64 &&
         !Meeting(strides, bytes).isPossible(distance, (uint64_t{1} << strides.size()) - 1);
}

} // namespace accord::runtime
