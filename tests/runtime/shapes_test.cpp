// How iterations are shared out on a GPU and on the CPU, and when they are independent.

#include "runtime/data/overlap.h"
#include "runtime/devices/cpu/schedule.h"
#include "runtime/gpu/geometry.h"

#include <gmock/gmock.h>

#include <random>

namespace accord::runtime {
namespace {

using image::Kernel;
using testing::ElementsAre;

constexpr Limits h100{.units = 132, .residentThreads = 2048};

abi::Launch over(uint64_t x, uint64_t y = 1, uint64_t z = 1, uint64_t teamCount = 0) {
  abi::Launch launch{};
  std::ranges::copy(std::array{x, y, z}, launch.count);
  launch.teamCount = teamCount;
  return launch;
}

class Seeded : public testing::Test {
protected:
  uint64_t below(uint64_t bound) { return random() % bound; }
  /// Small numbers are as likely as large ones.
  uint64_t ofAnySize(unsigned bits) { return below(uint64_t{1} << below(bits + 1)); }

  std::mt19937_64 random{3}; // NOLINT(bugprone-random-generator-seed)
};

TEST(Geometry, CommonLoopsGetTheUsualBlocks) {
  const auto block = [](const abi::Launch &launch, uint32_t flags = 0) {
    return chooseGeometry(flags, launch, h100).block;
  };
  EXPECT_THAT(block(over(1 << 24)), ElementsAre(256, 1, 1));
  EXPECT_THAT(block(over(10'000)), ElementsAre(32, 1, 1));
  EXPECT_THAT(block(over(4094, 4094)), ElementsAre(64, 4, 1));
  EXPECT_THAT(block(over(3, 1 << 20)), ElementsAre(4, 64, 1));
  EXPECT_THAT(block(over(1 << 20, 3)), ElementsAre(256, 1, 1));
  EXPECT_THAT(block(over(65, 1 << 20)), ElementsAre(8, 32, 1));
  EXPECT_THAT(block(over(1 << 20), Kernel::Teams), ElementsAre(32, 8, 1));
  EXPECT_THAT(block(over(1 << 20, 1, 1, 27), Kernel::Teams), ElementsAre(8, 32, 1));
  EXPECT_THAT(block(over(100, 1, 1, 100'000), Kernel::Teams), ElementsAre(256, 1, 1));
  EXPECT_EQ(chooseGeometry(Kernel::Reduces | Kernel::Strided, over(1 << 28), h100).blocks(),
            132 * 8);
}

using AnyGeometry = Seeded;

TEST_F(AnyGeometry, KeepsThePromisesOfTheHeader) {
  for (int round = 0; round < 20'000; ++round) {
    const uint32_t flags = below(128) & ~Kernel::Serial;
    abi::Launch launch = over(ofAnySize(40), ofAnySize(20), ofAnySize(8), ofAnySize(12));
    launch.threadBytes = 16 * ofAnySize(12);
    Limits limits = h100;
    limits.hasWarps = below(2) == 0;
    limits.blockThreads = 256 >> below(3);
    limits.scratchBytes = 16 * mebibyte;
    const auto [grid, block, strides] = chooseGeometry(flags, launch, limits);

    SCOPED_TRACE(round);
    for (size_t axis = 0; axis < 3; ++axis) {
      ASSERT_TRUE(std::has_single_bit(block[axis]) && block[axis] <= limits.block[axis]);
      ASSERT_TRUE(grid[axis] >= 1 && grid[axis] <= limits.grid[axis]);
    }
    ASSERT_LE(volume(block), limits.blockThreads);
    ASSERT_LE(volume(grid) * volume(block) * launch.threadBytes, limits.scratchBytes);
    ASSERT_TRUE((flags & Kernel::Reduces) == 0 || !limits.hasWarps || volume(block) >= 32);
    const bool isAlone = block[0] > 32 || !limits.hasWarps;
    ASSERT_TRUE((flags & Kernel::Teams) == 0 ||
                (strides && block[2] == 1 && (!isAlone || block[1] == 1)));
  }
}

TEST(Schedule, CutsTheOutermostLoopUnlessItIsShort) {
  Kernel kernel;
  kernel.nesting = {1, 0, 2};
  EXPECT_THAT(cpu::Schedule(kernel, over(1000, 1000), 16).parts, ElementsAre(1, 16, 1));
  EXPECT_THAT(cpu::Schedule(kernel, over(1000, 4), 16).parts, ElementsAre(4, 4, 1));
  EXPECT_THAT(cpu::Schedule(kernel, over(1000, 17), 16).parts, ElementsAre(16, 1, 1));
  EXPECT_THAT(cpu::Schedule(kernel, over(1, 17), 16).parts, ElementsAre(1, 16, 1));
  EXPECT_THAT(cpu::Schedule(kernel, over(1000, 30), 16).parts, ElementsAre(1, 16, 1));
}

TEST(Schedule, KeepsLanesFull) {
  image::Kernel kernel;
  abi::Launch launch = over(256, 1);
  launch.work = 1 << 20;
  EXPECT_EQ(cpu::Schedule(kernel, launch, 2).chunks(), 32);
  kernel.flags = image::Kernel::InLanes;
  EXPECT_EQ(cpu::Schedule(kernel, launch, 2).chunks(), 2);
}

using AnySchedule = Seeded;

TEST_F(AnySchedule, RunsEachIterationOnce) {
  for (int round = 0; round < 2000; ++round) {
    Kernel kernel;
    kernel.flags = below(2) * Kernel::Uneven;
    std::ranges::shuffle(kernel.nesting, random);
    const abi::Launch launch = over(ofAnySize(8), 1 + ofAnySize(4), 1 + ofAnySize(3));
    const cpu::Schedule schedule(kernel, launch, 1 + below(20));
    std::vector<int> visits(launch.count[0] * launch.count[1] * launch.count[2]);
    for (uint64_t chunk = 0; chunk < schedule.chunks(); ++chunk) {
      abi::Header header{};
      schedule.select(chunk, header);
      for (uint64_t z = header.first[2]; z < header.end[2]; ++z)
        for (uint64_t y = header.first[1]; y < header.end[1]; ++y)
          for (uint64_t x = header.first[0]; x < header.end[0]; ++x)
            ++visits.at((((z * launch.count[1]) + y) * launch.count[0]) + x);
    }
    ASSERT_EQ(std::ranges::count(visits, 1), visits.size()) << round;
  }
}

using Independence = Seeded;

TEST_F(Independence, AgreesWithTryingEveryPair) {
  const auto around = [&](int64_t most) {
    return static_cast<int64_t>(below((2 * most) + 1)) - most;
  };
  for (int round = 0; round < 5000; ++round) {
    std::array<abi::Stride, 3> loops{};
    for (abi::Stride &loop : loops)
      loop = {4 * around(20), 1 + static_cast<int64_t>(below(4))};
    const int64_t distance = 2 * around(30);
    const int64_t bytes = 4 << below(2);
    bool meet = false;
    for (int64_t i = 1 - loops[0].count; i < loops[0].count; ++i)
      for (int64_t j = 1 - loops[1].count; j < loops[1].count; ++j)
        for (int64_t k = 1 - loops[2].count; k < loops[2].count; ++k)
          meet |= i != 0 && std::abs(distance + (i * loops[0].bytes) + (j * loops[1].bytes) +
                                     (k * loops[2].bytes)) < bytes;
    ASSERT_EQ(areIndependent(loops, distance, bytes), !meet) << round;
  }
}

TEST_F(Independence, HandlesLargeArrays) {
  constexpr int64_t n = 1 << 30;
  EXPECT_TRUE(areIndependent(std::to_array<abi::Stride>({{8, n}, {8 * n, n}}), 0, 8));
  EXPECT_FALSE(areIndependent(std::to_array<abi::Stride>({{8 * n, n}, {8, n + 1}}), 0, 8));
  EXPECT_FALSE(
      areIndependent(std::to_array<abi::Stride>({{INT64_MIN, INT64_MAX}, {INT64_MIN, 2}}), 0, 8));
}

} // namespace
} // namespace accord::runtime
