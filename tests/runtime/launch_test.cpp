// The ways in which a launch is made cheap, none of which may show: regions that are left running,
// results that announce themselves, early starts and graphs.

#include "support/compiled.h"

#include <numeric>
#include <random>

namespace accord::test {
namespace {

using stand_in::machine;
using enum Action;
using enum Construct;

/// Launches that differ only in a number, and that fold it into a value on the device, so that the
/// value tells which of them ran and in what order.
class Steps {
public:
  explicit Steps(const std::string &moduleText = "own") : kernel(describe(moduleText)) {
    machine().kernels["step"] = {
        sizeof(Arguments), [this](const stand_in::Grid &grid, const void *bytes) {
          const auto &arguments = *static_cast<const Arguments *>(bytes);
          fold(stand_in::at(arguments.root<uint64_t>(0)), arguments.header.end[0]);
          ++finished;
          startedEarly += grid.mayStartEarly ? 1 : 0;
        }};
    acc_copyin(&value, sizeof value);
  }

  void run(const std::vector<uint64_t> &numbers, const Directive &directive = {Compute}) {
    for (const uint64_t number : numbers) {
      Region region(directive);
      region.bind({bounded("value", readWrite, &value, 0, 1)});
      region.launch(kernel, number);
      region.leaveRunning();
      fold(expected, number);
      ++launched;
    }
  }

  /// Makes `numbers` a batch that the runtime knows.
  void rehearse(const std::vector<uint64_t> &numbers) {
    for (int times = 0; times < 2; ++times) {
      run(numbers);
      catchUp();
    }
  }

  void catchUp() const {
    abi::accord_catch_up();
    EXPECT_EQ(finished, launched);
  }

  void upload(uint64_t number) {
    value = expected = number;
    execute({Update, {whole(UpdateDevice, "value", value)}});
  }

  void checkValue() {
    execute({Update, {whole(UpdateHost, "value", value)}});
    EXPECT_EQ(value, expected);
  }

  uint64_t value = 0;
  uint64_t finished = 0;
  uint64_t startedEarly = 0;

private:
  static void fold(uint64_t &into, uint64_t number) { into = (into * 1'000'003) + number; }

  static image::Kernel describe(const std::string &moduleText) {
    image::Kernel description = Kernel::describe("step");
    description.codes = {ptx(60, 70, moduleText)};
    return description;
  }

  Kernel kernel;
  uint64_t expected = 0;
  uint64_t launched = 0;
};

const std::vector<uint64_t> batch = {1, 2, 3, 4, 5};

void expectOnStandIn(const std::function<void()> &body) {
  EXPECT_THAT(onStandIn(body), Succeeds());
}

TEST(LeftRunning, RegionsShareOneWait) {
  expectOnStandIn([] {
    Steps steps;
    const uint64_t waits = callsOf("cuStreamSynchronize");
    steps.run(batch);
    EXPECT_EQ(steps.finished, 0);
    steps.catchUp();
    steps.catchUp();
    EXPECT_EQ(callsOf("cuStreamSynchronize"), waits + 1);
  });
}

TEST(LeftRunning, WhatIsNotOnTheSameQueueWaitsFirst) {
  const std::vector<std::function<void()>> followers = {
      [] { Region region({Compute, {}, 1}); },
      [] { Region region({.construct = Compute, .enabled = false}); },
      [] { Region region({HostData}); },
      [] { execute({EnterData, {}, 1}); },
      [] { execute({Wait, {}, abi::asyncSync, {1}}); },
      [] { execute({Shutdown}); }};
  for (const auto &follow : followers)
    expectOnStandIn([&] {
      Steps steps;
      steps.rehearse(batch);
      steps.run(batch);
      follow();
      EXPECT_EQ(steps.finished, 3 * batch.size());
    });
}

TEST(LeftRunning, TheEndOfAnAsynchronousDataRegionWaitsFirst) {
  expectOnStandIn([] {
    Steps steps;
    {
      const Region data({Construct::Data, {}, 1});
      steps.run(batch);
    }
    EXPECT_EQ(steps.finished, batch.size());
  });
}

TEST(LeftRunning, NotWhenTheHostCouldSeeTheMemory) {
  expectOnStandIn([] {
    bool hasRun = false;
    Kernel kernel([&](const Arguments &) { hasRun = true; });
    const auto finishesWith = [&](const Root &root) {
      Region region({Compute});
      region.bind({root});
      region.launch(kernel);
      region.leaveRunning();
      const bool result = hasRun;
      abi::accord_catch_up();
      hasRun = false;
      return result;
    };
    static int present;
    static int copied;
    static int mapped;
    acc_copyin(&present, sizeof present);
    acc_map_data(&mapped, acc_malloc(sizeof mapped), sizeof mapped);
    EXPECT_TRUE(finishesWith(bounded("copied out", readWrite, &copied, 0, 1)));
    EXPECT_TRUE(finishesWith(bounded("copied in", Root::Read, &copied, 0, 1)));
    EXPECT_TRUE(finishesWith(bounded("mapped", readWrite, &mapped, 0, 1)));
    EXPECT_TRUE(finishesWith(unbounded("deviceptr", readWrite | Root::OnDevice, &mapped)));
    EXPECT_FALSE(finishesWith(unbounded("pooled", readWrite | Root::OnDevice, acc_malloc(4))));
    EXPECT_TRUE(finishesWith(bounded("links", Root::Read | Root::LeadsToWrites, &present, 0, 1)));
    EXPECT_FALSE(finishesWith(bounded("present", readWrite, &present, 0, 1)));
    acc_get_cuda_stream(acc_async_sync);
    EXPECT_TRUE(finishesWith(bounded("present", readWrite, &present, 0, 1)));
  });
}

TEST(LeftRunning, AFaultStillNamesItsKernel) {
  EXPECT_THAT(onStandIn([] {
                int host = 0;
                Kernel wild([&](const Arguments &) { stand_in::at(&host) = 1; });
                Region region({Compute});
                region.launch(wild);
                region.leaveRunning();
                abi::accord_catch_up();
              }),
              FailsWith("^heat.c:32: error: this loop crashed"));
}

TEST(Extent, IsWhatRemainsOfPresentData) {
  expectOnStandIn([] {
    std::array<char, 100> bytes{};
    const auto *device = static_cast<char *>(acc_copyin(bytes.data(), bytes.size()));
    const Region region({Compute});
    EXPECT_EQ(abi::accord_extent(region.handle, device), 100);
    EXPECT_EQ(abi::accord_extent(region.handle, device + 99), 1);
    EXPECT_EQ(abi::accord_extent(region.handle, device + 100), 0);
    EXPECT_EQ(abi::accord_extent(region.handle, bytes.data()), 0);
    EXPECT_EQ(abi::accord_extent(region.handle, nullptr), 0);
  });
}

/// Launches a reduction that adds one to `sum`, and returns how often the driver was made to wait.
uint64_t waitsToReduce(int &sum, bool setsFlag = true) {
  Kernel kernel(
      [=](const Arguments &arguments) {
        ++stand_in::at(reinterpret_cast<int *>(arguments.header.result));
        if (setsFlag && arguments.header.finished != nullptr)
          stand_in::at(arguments.header.finished) = 1;
      },
      image::Kernel::Reduces);
  const uint64_t before = callsOf("cuStreamSynchronize");
  abi::Launch launch{};
  std::ranges::fill(launch.count, 1);
  launch.result = &sum;
  launch.resultBytes = sizeof sum;
  Region({Compute}).launch(kernel, launch);
  return callsOf("cuStreamSynchronize") - before;
}

TEST(Signal, SparesTheDriversWaitOnlyOnceTheKernelHasSetIt) {
  expectOnStandIn([] {
    int sum = 0;
    machine().isEager = true;
    EXPECT_EQ(waitsToReduce(sum), 0);
    EXPECT_EQ(waitsToReduce(sum, /*setsFlag=*/false), 1);
    EXPECT_EQ(waitsToReduce(sum), 0);
    // The flag that the last kernel set must not be taken for this one's.
    machine().isEager = false;
    EXPECT_EQ(waitsToReduce(sum), 1);
    EXPECT_EQ(sum, 4);
  });
}

TEST(Signal, ResultsAreCollectedWhileLaterKernelsRun) {
  for (const bool isEager : {true, false})
    expectOnStandIn([=] {
      Kernel reduction(
          [](const Arguments &arguments) {
            ++stand_in::at(reinterpret_cast<int *>(arguments.header.result));
            stand_in::at(arguments.header.finished) = 1;
          },
          image::Kernel::Reduces);
      bool hasRun = false;
      Kernel later([&](const Arguments &) { hasRun = true; });
      int sum = 4;
      Arguments arguments{};
      const abi::Launch launch{
          &reduction.module, 0,       &arguments, {1, 1, 1}, 0, 0, 0, 0, 0, &sum,
          sizeof sum,        nullptr, nullptr};
      Region region({Compute});
      machine().isEager = isEager;
      abi::accord_launch_ahead(region.handle, &launch);
      machine().isEager = false;
      region.launch(later);
      abi::accord_collect(region.handle);
      EXPECT_EQ(sum, 5);
      EXPECT_EQ(hasRun, !isEager);
    });
}

TEST(Signal, IsNotTrustedOnAStreamThatTheProgramHas) {
  expectOnStandIn([] {
    int sum = 0;
    machine().isEager = true;
    acc_get_cuda_stream(acc_async_sync);
    EXPECT_GT(waitsToReduce(sum), 0);
    EXPECT_EQ(sum, 1);
  });
}

TEST(Replay, ABatchThatComesAThirdTimeIsOneGraph) {
  expectOnStandIn([] {
    Steps steps;
    steps.rehearse(batch);
    const uint64_t launches = callsOf("cuLaunchKernel");
    steps.rehearse(batch);
    EXPECT_EQ(callsOf("cuLaunchKernel"), launches);
    EXPECT_EQ(callsOf("cuGraphLaunch"), 2);
    steps.checkValue();
  });
}

TEST(Replay, ABatchThatDiffersRunsAsItIs) {
  const std::vector<std::vector<uint64_t>> others = {
      {1, 2, 3, 4, 6}, {1, 2, 3, 4}, {1, 2, 3, 4, 5, 6}, {6, 2, 3, 4, 5}, {1, 2, 4, 3, 5}, {1}};
  for (const std::vector<uint64_t> &other : others)
    expectOnStandIn([&] {
      Steps steps;
      steps.rehearse(batch);
      steps.run(other);
      steps.catchUp();
      EXPECT_EQ(callsOf("cuGraphLaunch"), 0);
      steps.checkValue();
    });
}

TEST(Replay, ALongLoopDoesNotNeedAWaitToGetGoing) {
  expectOnStandIn([] {
    machine().isEager = true;
    Steps steps;
    for (int step = 0; step < 500; ++step)
      steps.run({1, 2});
    EXPECT_GT(steps.finished, 950);
    EXPECT_LT(callsOf("cuLaunchKernel"), 200);
    steps.checkValue();
  });
}

TEST(Replay, AStepOfManyBatchesIsCutTheSameWayEachTime) {
  expectOnStandIn([] {
    machine().isEager = true;
    Steps steps;
    std::vector<uint64_t> wavefronts(1009);
    std::iota(wavefronts.begin(), wavefronts.end(), 1);
    for (int step = 0; step < 6; ++step)
      steps.run(wavefronts);
    const uint64_t launches = callsOf("cuLaunchKernel");
    steps.run(wavefronts);
    EXPECT_LT(callsOf("cuLaunchKernel") - launches, wavefronts.size() / 4);
    steps.checkValue();
  });
}

TEST(Replay, HeldLaunchesKeepTheirPlaceAmongCopiesAndQueues) {
  expectOnStandIn([] {
    std::mt19937 random(6); // NOLINT(bugprone-random-generator-seed)
    Steps steps;
    for (int round = 0; round < 3000 && !testing::Test::HasFailure(); ++round) {
      std::vector<uint64_t> numbers(1 + (random() % 7));
      std::iota(numbers.begin(), numbers.end(), 1);
      numbers.back() += random() % 2;
      steps.run(numbers);
      switch (random() % 5) {
      case 0:
        steps.upload(random());
        break;
      case 1:
        steps.checkValue();
        break;
      case 2:
        steps.catchUp();
        break;
      case 3:
        steps.run({9}, {Compute, {}, 1});
        acc_wait(1);
        break;
      default:
        break;
      }
    }
    steps.checkValue();
    EXPECT_GT(callsOf("cuGraphLaunch"), 500);
  });
}

TEST(Replay, AnAsynchronousQueueHoldsNothingBack) {
  expectOnStandIn([] {
    machine().isEager = true;
    Steps steps;
    for (uint64_t times = 1; times <= 4; ++times) {
      steps.run(batch, {Compute, {}, 1});
      EXPECT_EQ(steps.finished, times * batch.size());
      acc_wait(1);
    }
  });
}

TEST(Replay, GraphsStayFewAndGoAtShutdown) {
  expectOnStandIn([] {
    Steps steps;
    for (uint64_t last = 1; last <= 300; ++last)
      for (int times = 0; times < 4; ++times)
        steps.rehearse({1, 2, 3, last});
    steps.checkValue();
    EXPECT_EQ(callsOf("cuGraphInstantiateWithFlags"), 300);
    EXPECT_LE(machine().graphs, 256);
    acc_shutdown(acc_device_nvidia);
    EXPECT_EQ(machine().graphs, 0);
  });
}

TEST(Replay, GraphsThatAreNeverUsedStopBeingBuilt) {
  expectOnStandIn([] {
    Steps steps;
    for (uint64_t last = 1; last <= 200; ++last)
      steps.rehearse({1, 2, 3, last});
    steps.checkValue();
    EXPECT_LT(callsOf("cuGraphInstantiateWithFlags"), 50);
  });
}

TEST(Replay, LaunchesGoOnWhenThereIsNoRoomForAGraph) {
  expectOnStandIn([] {
    Steps steps;
    machine().memoryBytes = machine().allocatedBytes;
    steps.rehearse(batch);
    steps.rehearse(batch);
    steps.checkValue();
    EXPECT_EQ(callsOf("cuGraphLaunch"), 0);
    EXPECT_EQ(machine().graphs, 0);
  });
}

TEST(EarlyStart, IsOnlyForAKernelThatWaitsForItsTurn) {
  for (const bool waits : {false, true})
    expectOnStandIn([&] {
      Steps steps(waits ? image::waitsForItsTurn : "own");
      steps.rehearse(batch);
      steps.rehearse(batch);
      EXPECT_EQ(steps.startedEarly, waits ? steps.finished : 0);
    });
}

TEST(Replay, AnOlderDriverGetsPlainLaunches) {
  for (const int version : {9000, 12020, 12030})
    expectOnStandIn([&] {
      machine().cudaVersion = version;
      machine().architectures = {70};
      Steps steps(image::waitsForItsTurn);
      steps.rehearse(batch);
      steps.rehearse(batch);
      steps.checkValue();
      EXPECT_EQ(callsOf("cuLaunchKernel"), version == 12030 ? 0 : steps.finished);
      EXPECT_EQ(callsOf("cuGraphLaunch"), version == 12030 ? 2 : 0);
    });
}

TEST(Replay, EachDriverCallMayFail) {
  expectEachFailureIsReported([] {
    Steps steps(image::waitsForItsTurn);
    steps.rehearse({1, 2, 3, 4});
    steps.run({1, 2, 3, 4});
    steps.checkValue();
    steps.run({1, 2, 5});
    steps.catchUp();
    acc_shutdown(acc_device_nvidia);
    EXPECT_GT(callsOf("cuStreamBeginCapture_v2"), 0);
  });
}

} // namespace
} // namespace accord::test
