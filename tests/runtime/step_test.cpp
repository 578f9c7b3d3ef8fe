// When the runtime puts time steps off, and that nothing can tell.

#include "runtime/gpu/tiling.h"
#include "support/compiled.h"

#include <thread>

namespace accord::test {
namespace {

using stand_in::machine;
using enum Action;
using enum Construct;

/// Two arrays that change places at each step. Its kernels only count the steps that they stand for.
class Stencil {
public:
  Stencil() : plain([this](const Arguments &) { ++plainSteps; }), tiled(describe()) {
    machine().kernels["steps"] = {
        sizeof(StepArguments), [this](const stand_in::Grid &, const void *bytes) {
          tiledSteps += static_cast<const StepArguments *>(bytes)->step.repeats;
          ++tiledLaunches;
        }};
    acc_copyin(memory.data(), memory.size() * sizeof(float));
  }

  void run(int steps, const Directive &directive = {Compute}) {
    for (int step = 0; step < steps; ++step) {
      Region region(directive);
      region.bind({bounded("from", Root::Read, from, 0, cells),
                   bounded("to", Root::Written, to, 1, cells - 1)});
      const auto field = [&](size_t root, uint64_t flags) {
        return abi::Field{static_cast<char *>(region.roots[root].device),
                          sizeof(float),
                          flags,
                          0,
                          0,
                          nullptr,
                          nullptr};
      };
      StepArguments arguments{{},
                              {1, 2, 1, 1, {1, cells - 2}, {0, 1}, {0, 1}, 1, 0, 0, 0},
                              {field(0, abi::Field::ReadAround), field(1, abi::Field::Written)},
                              weight};
      abi::Launch launch{};
      launch.module = &tiled.module;
      launch.arguments = &arguments;
      if (abi::accord_step(region.handle, &launch) == 0)
        region.launch(plain);
      region.leaveRunning();
      if (swaps)
        std::swap(from, to);
      ++offered;
    }
  }

  /// Returns how many steps have run in tiles since the last call.
  uint64_t catchUp() {
    acc_wait_all();
    EXPECT_EQ(std::exchange(plainSteps, 0) + tiledSteps, std::exchange(offered, 0));
    return std::exchange(tiledSteps, 0);
  }

  static constexpr int64_t cells = 1000;
  std::vector<float> memory = std::vector<float>(2 * cells);
  float *from = memory.data();
  float *to = from + cells;
  bool swaps = true;
  uint64_t weight = 1;
  uint64_t plainSteps = 0;
  uint64_t tiledSteps = 0;
  uint64_t tiledLaunches = 0;

private:
  struct StepArguments {
    abi::Header header;
    abi::Step step;
    std::array<abi::Field, 2> fields;
    uint64_t weight;
  };

  static image::Kernel describe() {
    image::Kernel description =
        Kernel::describe("steps", image::Kernel::Grid | image::Kernel::Steps);
    description.argumentBytes = sizeof(StepArguments);
    return description;
  }

  Kernel plain;
  Kernel tiled;
  uint64_t offered = 0;
};

void expectOnStandIn(const std::function<void(Stencil &)> &body) {
  EXPECT_THAT(onStandIn([&] {
                Stencil stencil;
                body(stencil);
              }),
              Succeeds());
}

TEST(Steps, ALongRowRunsInFewLaunches) {
  expectOnStandIn([](Stencil &stencil) {
    stencil.run(1000);
    EXPECT_EQ(stencil.catchUp(), 988);
    EXPECT_EQ(stencil.tiledLaunches, 16);
    // The next row is expected to be long too.
    stencil.run(100);
    EXPECT_EQ(stencil.catchUp(), 99);
  });
}

TEST(Steps, APlaneMustFitTheGrid) {
  runtime::Limits limits;
  limits.chosen.sharedBytes = 1 << 17;
  abi::Step step{1, 2, 64, 0, {64, 1'000'000}, {1, 1}, {1, 1}, 64, 8, 0, 0};
  EXPECT_EQ(runtime::chooseTiling(step, 16, limits).dispatchFor(step).grid[1], 20834);
  step.size[1] *= 4;
  EXPECT_EQ(runtime::chooseTiling(step, 16, limits).mostRepeats, 0);
}

TEST(Steps, ShortRowsStayPlain) {
  expectOnStandIn([](Stencil &stencil) {
    for (int row = 0; row < 5; ++row) {
      stencil.run(8);
      EXPECT_EQ(stencil.catchUp(), 0);
    }
  });
}

TEST(Steps, MustFeedEachOtherAndBeAlike) {
  expectOnStandIn([](Stencil &stencil) {
    for (; stencil.weight < 50; ++stencil.weight)
      stencil.run(1);
    EXPECT_EQ(stencil.catchUp(), 0);
    stencil.swaps = false;
    stencil.run(50);
    EXPECT_EQ(stencil.catchUp(), 0);
  });
}

TEST(Steps, ArraysMustLieApart) {
  expectOnStandIn([](Stencil &stencil) {
    stencil.to -= 1;
    stencil.run(50);
    EXPECT_EQ(stencil.catchUp(), 0);
  });
}

TEST(Steps, ComeBeforeLaterWork) {
  expectOnStandIn([](Stencil &stencil) {
    stencil.run(30);
    Kernel later(
        [&](const Arguments &) { EXPECT_EQ(stencil.plainSteps + stencil.tiledSteps, 30); });
    Region({Compute}).launch(later);
    EXPECT_EQ(stencil.catchUp(), 18);
  });
}

TEST(Steps, ShareTheDeviceWithNoOtherQueue) {
  expectOnStandIn([](Stencil &stencil) {
    stencil.run(50, {Compute, {}, 1});
    stencil.run(50);
    EXPECT_EQ(stencil.catchUp(), 0);

    stencil.run(50);
    std::thread([&] {
      Kernel other(
          [&](const Arguments &) { EXPECT_EQ(stencil.plainSteps + stencil.tiledSteps, 50); });
      Region({Compute, {}, 1}).launch(other);
      acc_wait(1);
    }).join();
    EXPECT_GT(stencil.catchUp(), 0);
  });
}

TEST(Steps, NeedRoomForScratch) {
  expectOnStandIn([](Stencil &stencil) {
    stencil.run(1);
    machine().memoryBytes = machine().allocatedBytes;
    while (acc_malloc(256) != nullptr) {
    }
    while (acc_malloc(Stencil::cells * sizeof(float) * 2) != nullptr) {
    }
    stencil.run(50);
    EXPECT_EQ(stencil.catchUp(), 0);
  });
}

TEST(Steps, EachDriverCallMayFail) {
  expectEachFailureIsReported([] {
    Stencil stencil;
    stencil.run(15);
    stencil.catchUp();
    acc_shutdown(acc_device_nvidia);
  });
}

} // namespace
} // namespace accord::test
