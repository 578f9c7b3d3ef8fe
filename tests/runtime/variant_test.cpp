// Choosing among the variants of a kernel.

#include "runtime/gpu/geometry.h"
#include "runtime/modules/repository.h"
#include "support/compiled.h"

namespace accord::test {
namespace {

using stand_in::machine;
using testing::ElementsAre;
using Counts = std::array<uint64_t, 3>;

constexpr runtime::Limits gpu{.units = 128, .residentThreads = 2048};

/// A block has 16 by 16 threads, and each of them `side` by `side` iterations.
image::Kernel tile(uint32_t side, uint32_t leastBlocks, uint32_t flags = 0) {
  image::Kernel kernel =
      Kernel::describe("tile" + std::to_string(side), image::Kernel::Variant | flags);
  kernel.shape = {{16, 16}, {side, side}, leastBlocks};
  return kernel;
}

abi::Launch over(const Counts &counts) {
  abi::Launch launch{};
  std::ranges::copy(counts, launch.count);
  return launch;
}

bool suits(const image::Kernel &variant, const Counts &counts, runtime::Limits limits = gpu) {
  return runtime::suitsVariant(variant, over(counts), limits);
}

TEST(Variant, NeedsAWholeBlockAlongEachAxisAndLittleWaste) {
  const image::Kernel variant = tile(2, 0);
  EXPECT_TRUE(suits(variant, {32, 32, 1}));
  EXPECT_FALSE(suits(variant, {31, 32, 1}));
  EXPECT_FALSE(suits(variant, {32, 31, 1}));
  EXPECT_FALSE(suits(variant, {32, 32, 0}));
  EXPECT_FALSE(suits(variant, {42, 32, 1}));
  EXPECT_TRUE(suits(variant, {43, 32, 1}));
}

TEST(Variant, MustFitOneLaunchAndIndicesOf32Bits) {
  const image::Kernel variant = tile(2, 0);
  EXPECT_TRUE(suits(variant, {INT32_MAX, 32 * UINT16_MAX, UINT16_MAX}));
  EXPECT_FALSE(suits(variant, {uint64_t{INT32_MAX} + 1, 32, 1}));
  EXPECT_FALSE(suits(variant, {32, (32 * UINT16_MAX) + 1, 1}));
  EXPECT_FALSE(suits(variant, {32, 32, UINT16_MAX + 1}));
  EXPECT_FALSE(suits(variant, {UINT64_MAX, UINT64_MAX, UINT64_MAX}));
}

TEST(Variant, NeedsBlocksInProportionToTheGpu) {
  const image::Kernel variant = tile(2, 100);
  EXPECT_TRUE(suits(variant, {32, 32, 100}));
  EXPECT_FALSE(suits(variant, {32, 32, 99}));
  EXPECT_TRUE(suits(variant, {32, 32, 50}, {.units = 64}));
  EXPECT_FALSE(suits(variant, {32, 32, 49}, {.units = 64}));
}

TEST(Variant, AReductionHasFewBlocksOrStrides) {
  const image::Kernel reducing = tile(2, 0, image::Kernel::Reduces);
  const image::Kernel striding = tile(2, 0, image::Kernel::Reduces | image::Kernel::Strided);
  const Counts tooMany = {32 * 2, 32 * 32769, 1};
  EXPECT_TRUE(suits(reducing, {32 * 65536, 32, 1}));
  EXPECT_FALSE(suits(reducing, tooMany));
  EXPECT_TRUE(suits(striding, tooMany));
  // As many blocks as stay resident, or a few less so that each takes the same number of turns.
  EXPECT_THAT(runtime::geometryOfVariant(striding, over(tooMany), gpu).grid,
              ElementsAre(2, 505, 1));
}

class Variants : public testing::Test {
protected:
  Variants() {
    kernels[0].variant = 1;
    kernels[1].variant = 2;
  }

  /// Prints each kernel that runs, with its grid.
  Outcome launch(const Counts &counts, uint64_t teamCount = 0) {
    return runInChild({{"ACC_DEVICE_TYPE", "nvidia"},
                       {"ACCORD_MODULE_PATH", folder.path},
                       {"NV_ACC_NOTIFY", notify}},
                      [&] {
                        for (const image::Kernel &each : kernels)
                          machine().kernels[each.name] = {
                              sizeof(Arguments),
                              [&](const stand_in::Grid &grid, const void *arguments) {
                                EXPECT_THAT(static_cast<const abi::Header *>(arguments)->end,
                                            testing::ElementsAreArray(counts));
                                const auto [x, y, z] = grid.blocks;
                                std::printf("%s", each.name.c_str());
                                if (!each.hasShape())
                                  return;
                                EXPECT_THAT(grid.threads, ElementsAre(16, 16, 1));
                                std::printf(" %ux%ux%u", x, y, z);
                              }};
                        Kernel kernel(kernels);
                        abi::Launch record = over(counts);
                        record.teamCount = teamCount;
                        Region({Construct::Compute}).launch(kernel, record);
                      });
  }

  std::string chosenFor(const Counts &counts) {
    const Outcome outcome = launch(counts);
    EXPECT_THAT(outcome, Succeeds());
    return outcome.out;
  }

  Folder folder;
  std::string notify = "0";
  /// The stand-in has 4 multiprocessors, so the larger tile pays from 4 blocks on.
  std::vector<image::Kernel> kernels = {Kernel::describe("plain"), tile(2, 0), tile(4, 128)};
};

TEST_F(Variants, TheLastThatSuitsIsLaunchedOnce) {
  EXPECT_EQ(chosenFor({31, 1000, 1}), "plain");
  EXPECT_EQ(chosenFor({192, 64, 1}), "tile2 6x2x1");
  EXPECT_EQ(chosenFor({193, 64, 1}), "tile4 4x1x1");
  EXPECT_EQ(chosenFor({100, 130, 7}), "tile4 2x3x7");
  EXPECT_EQ(chosenFor({0, 1000, 1}), "");
}

TEST_F(Variants, OnlyTheOneThatRunsIsLoaded) {
  notify = "32";
  EXPECT_THAT(launch({256, 256, 1}).err,
              testing::AllOf(testing::HasSubstr("load tile4"),
                             testing::Not(testing::HasSubstr("load tile2")),
                             testing::Not(testing::HasSubstr("load plain"))));
}

TEST_F(Variants, TeamsAreDroppedWhenTheirLoopIsShort) {
  kernels[0].flags = image::Kernel::Teams | image::Kernel::Strided;
  kernels[1] = Kernel::describe("alone", image::Kernel::Variant | image::Kernel::PrefersThreads);
  EXPECT_EQ(launch({100000, 1, 1}, /*teamCount=*/3).out, "alone");
  EXPECT_EQ(launch({100000, 1, 1}, /*teamCount=*/1000).out, "plain");
  EXPECT_EQ(launch({100000, 1, 1}, /*teamCount=*/0).out, "plain");
  // Too few rows to fill the GPU keep their teams.
  EXPECT_EQ(launch({1000, 1, 1}, /*teamCount=*/3).out, "plain");
}

TEST_F(Variants, TheUsersModuleIsNotPassedOver) {
  runtime::storeModule(folder.path, kernels[0], ptx(78, 90, "tuned"));
  EXPECT_EQ(chosenFor({256, 256, 1}), "plain");
  runtime::storeModule(folder.path, kernels[2], ptx(78, 90, "tuned"));
  EXPECT_EQ(chosenFor({256, 256, 1}), "tile4 4x4x1");
}

TEST_F(Variants, AnIndexThatLeadsNowhereIsAnError) {
  for (const uint32_t index : {1U, 2U, 3U, UINT32_MAX}) {
    kernels[2].variant = index;
    EXPECT_THAT(launch({256, 256, 1}), FailsWith("its bytes have changed"));
  }
}

} // namespace
} // namespace accord::test
