// Compute regions on the stand-in GPU: roots, reads, queues, launches and output.

#include "support/compiled.h"

#include <sys/mman.h>

namespace accord::test {
namespace {

using stand_in::at;
using testing::Each;
using testing::ElementsAre;
using enum Action;
using enum Construct;

class Regions : public testing::Test {
protected:
  static void check(const std::function<void()> &body) { EXPECT_THAT(onStandIn(body), Succeeds()); }

  std::vector<int> values = std::vector<int>(8);
  int *a = values.data();
};

TEST_F(Regions, AWarmRegionIsOneLaunchAndOneWait) {
  check([&] {
    execute({EnterData, {section(CopyIn, "a", a, 0, 8)}});
    int sum = 0;
    Kernel add([](const Arguments &it) { at(it.root<int>(1)) += 1; }, image::Kernel::Reduces);
    const auto step = [&] {
      Region region({Compute, {section(Present, "a", a, 0, 8)}});
      EXPECT_EQ(region.read(a[3]), 0);
      region.bind({unbounded("a", Root::Read, a),
                   bounded("sum", readWrite | Root::ResultOnly, &sum, 0, 1)});
      abi::Launch launch{};
      std::ranges::fill(launch.count, 8);
      launch.partialBytes = 16;
      region.launch(add, launch);
    };
    step();
    stand_in::machine().calls.clear();
    step();
    stand_in::machine().calls.erase("cuCtxGetCurrent");
    EXPECT_THAT(stand_in::machine().calls,
                ElementsAre(std::pair("cuLaunchKernel", 1), std::pair("cuStreamSynchronize", 1)));
    EXPECT_EQ(sum, 2);
  });
}

TEST_F(Regions, AbsentRootsThatOverlapShareACopy) {
  check([&] {
    Kernel kernel([](const Arguments &it) {
      at(it.root<int>(0) + 3) = 5;
      at(it.root<int>(0)) = at(it.root<int>(1) + 1);
    });
    {
      Region region({Compute});
      EXPECT_FALSE(
          region.bind({bounded("p", Root::Written, a, 0, 4), bounded("q", Root::Read, a + 2, 0, 6),
                       unbounded("end", 0, a + 8)}));
      EXPECT_EQ(region.roots[2].device, static_cast<int *>(region.roots[0].device) + 8);
      region.launch(kernel);
      EXPECT_EQ(region.read(a[3]), 5);
      a[7] = 9;
    }
    EXPECT_THAT(values, ElementsAre(5, 0, 0, 5, 0, 0, 0, 9));
  });
}

TEST_F(Regions, ARootIsFoundAsTheBaseOfASection) {
  check([&] {
    execute({EnterData, {section(CopyIn, "a", a, 5, 3)}});
    Region region({Compute});
    region.bind({unbounded("a", readWrite, a)});
    EXPECT_EQ(static_cast<int *>(region.roots[0].device) + 5, acc_deviceptr(a + 5));
  });
}

TEST_F(Regions, APointerWithSeveralSectionsPresentLeadsToTheRightOnes) {
  check([&] {
    Kernel kernel(
        [](const Arguments &it) { at(it.root<int>(0) + 6) += at(it.root<int>(0) + 3) + 1; });
    const auto run = [&] {
      Region region({Compute});
      region.bind({unbounded("a", readWrite, a)});
      region.launch(kernel);
      return region.roots[0].device;
    };
    execute({EnterData, {section(CopyIn, "a", a, 0, 2)}});
    {
      const Region chunk({Construct::Data, {section(Copy, "a", a, 3, 5)}});
      EXPECT_EQ(static_cast<int *>(run()) + 3, acc_deviceptr(a + 3));
    }
    execute({EnterData, {section(CopyIn, "a", a, 3, 1), section(CopyIn, "a", a, 6, 1)}});
    run();
    EXPECT_EQ(onDevice(a[6]), 2);
  });
}

TEST_F(Regions, LooseBoundsTouchNeitherNeighboursNorMissingPages) {
  check([&] {
    auto *pages =
        static_cast<int *>(mmap(nullptr, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    int *array = pages + 1024;
    mprotect(array, 4096, PROT_READ | PROT_WRITE);
    Kernel kernel(increment);
    {
      Region region({Compute});
      region.bind({bounded("array", readWrite | Root::Loose, array, -1, 1030)});
      region.launch(kernel, 100);
      array[500] = 7;
    }
    EXPECT_EQ(array[99], 1);
    EXPECT_EQ(array[500], 7);
  });
}

TEST_F(Regions, AVariableThatIsPresentInSeveralPartsIsGathered) {
  check([&] {
    execute({EnterData, {section(CopyIn, "a", a, 0, 2), section(CopyIn, "a", a, 4, 2)}});
    a[0] = 100;
    incrementOnDevice(a, 8);
    EXPECT_THAT(values, ElementsAre(100, 0, 1, 1, 0, 0, 1, 1));
    EXPECT_EQ(onDevice(a[0]) + onDevice(a[5]), 2);
  });
}

TEST_F(Regions, AConstructThatNamesOnePartOfAVariableLeavesTheOthersAlone) {
  check([&] {
    execute({EnterData, {section(CopyIn, "a", a, 0, 2)}});
    Region region({Compute, {section(Copy, "a", a, 4, 2)}});
    region.bind({bounded("a", readWrite | Root::Variable, a, 0, 8)});
    EXPECT_EQ(static_cast<int *>(region.roots[0].device) + 4, acc_deviceptr(a + 4));
  });
}

TEST_F(Regions, AbsentDataIsAnErrorOnlyIfItMustBeUsed) {
  const auto bind = [&](const Root &root, const std::vector<Clause> &clauses = {}) {
    return onStandIn([&] {
      const Region outer({Construct::Data, clauses});
      Region({Compute}).bind({root});
    });
  };
  EXPECT_THAT(bind(unbounded("a", Root::Read, a)), FailsWith("heat.c:31: .*copy\\(a\\[0:n\\]\\)"));
  EXPECT_THAT(bind(bounded("a", Root::Read | Root::MustBePresent, a, 0, 8)),
              FailsWith("not-present"));
  EXPECT_THAT(bind(bounded("a", Root::Read, a, 0, 8), {section(Copy, "a", a, 0, 7)}),
              FailsWith("partly-present"));
  EXPECT_THAT(
      bind(bounded("a", Root::Read | Root::Variable, a, 0, 8), {section(Copy, "a", a, 0, 7)}),
      Succeeds());
  EXPECT_THAT(bind(unbounded("a", Root::Read | Root::OnlyIfSlow, a)), Succeeds());
  EXPECT_THAT(bind(unbounded("a", Root::Read, nullptr)), Succeeds());
  EXPECT_THAT(bind(unbounded("a", Root::Read, a), {section(Copy, "a", a, 0, 0)}), Succeeds());
  EXPECT_THAT(bind(unbounded("a", Root::Read, a), {section(NoCreate, "a", a, 0, 8)}), Succeeds());
}

TEST_F(Regions, TheFastVersionNeedsWrittenRootsToBeApart) {
  for (const char *type : {"nvidia", "multicore"}) {
    const Outcome outcome = runInChild({{"ACC_DEVICE_TYPE", type}}, [&] {
      execute({EnterData, {section(CopyIn, "a", a, 0, 4), section(CopyIn, "b", a + 4, 0, 4)}});
      const auto isFast = [](const Root &first, const Root &second) {
        return Region({Compute}).bind({first, second});
      };
      const Root written = unbounded("a", Root::Written, a);
      EXPECT_TRUE(isFast(written, unbounded("b", Root::Read, a + 4)));
      EXPECT_FALSE(isFast(written, unbounded("b", Root::Read, a + 3)));
      EXPECT_TRUE(isFast(written, unbounded("b", Root::Read | Root::Restricted, a + 3)));
      EXPECT_TRUE(isFast(bounded("a", Root::Written, a, 0, 2), bounded("b", Root::Read, a, 2, 4)));
      EXPECT_FALSE(isFast(written, bounded("b", Root::Read | Root::OnDevice,
                                           static_cast<int *>(acc_deviceptr(a)), 0, 1)));
    });
    EXPECT_THAT(outcome, Succeeds()) << type;
  }
}

TEST_F(Regions, ReadsSeeTheDeviceAndCopyOnlyAfterAWrite) {
  check([&] {
    struct {
      int count;
      int *data;
    } object{8, a};
    execute({EnterData,
             {whole(CopyIn, "object", object), section(CopyIn, "object.data", object.data, 0, 8)}});
    object.count = 0;
    Region region({Compute});
    EXPECT_EQ(region.read(object.count), 8);
    EXPECT_EQ(region.read(object.data, abi::ReadPointer), a);
    EXPECT_EQ(callsOf("cuMemcpyDtoHAsync_v2"), 0);

    incrementOnDevice(&object.count, 1);
    EXPECT_EQ(region.read(object.count), 9);
    EXPECT_EQ(region.read(object.count), 9);
    EXPECT_EQ(callsOf("cuMemcpyDtoHAsync_v2"), 1);

    Kernel deep([](const Arguments &it) { at(at(it.root<int *>(0))) = 4; });
    EXPECT_EQ(region.read(a[0]), 0);
    region.bind({bounded("object", Root::Read | Root::LeadsToWrites, &object.data, 0, 1)});
    region.launch(deep);
    EXPECT_EQ(region.read(a[0]), 4);
    abi::accord_write(region.handle, &object.count, 4, 77);
    EXPECT_EQ(onDevice(object.count), 77);
    EXPECT_EQ(abi::accord_read(region.handle, reinterpret_cast<void *>(0x123450), 8,
                               abi::ReadSpeculative),
              0);
  });
}

TEST_F(Regions, DataThatTheProgramCanWriteItselfIsAlwaysFetched) {
  check([&] {
    auto *device = static_cast<int *>(acc_copyin(a, 32));
    Region region({Compute});
    EXPECT_EQ(region.read(a[0]), 0);
    at(device) = 3;
    EXPECT_EQ(region.read(a[0]), 3);
  });
}

TEST_F(Regions, AsyncResultsArriveByTheWaitThatCoversThem) {
  check([&] {
    incrementOnDevice(a, 8, {Compute, {}, 1});
    EXPECT_EQ(callsOf("cuStreamSynchronize"), 0);
    EXPECT_FALSE(acc_async_test(1));
    incrementOnDevice(a, 8, {Compute, {}, 1});
    execute({Wait, {}, 2, {1}});
    acc_wait(2);
    EXPECT_THAT(values, Each(2));
  });
}

TEST_F(Regions, MemoryFreedOnOneQueueIsNotGivenToAnotherEarly) {
  check([&] {
    std::vector<int> other(8, 100);
    incrementOnDevice(a, 8, {Compute, {}, 1});
    acc_copyin_async(other.data(), 32, 2);
    acc_wait(2);
    acc_wait(1);
    EXPECT_THAT(values, Each(1));
    EXPECT_EQ(onDevice(other[0]), 100);
  });
}

TEST_F(Regions, DataDoesNotLeaveBeforeTheQueuesThatUseIt) {
  check([&] {
    {
      const Region data({Construct::Data, {section(Copy, "a", a, 0, 8)}});
      incrementOnDevice(a, 8, {Compute, {}, 5});
    }
    EXPECT_THAT(values, Each(1));
  });
}

TEST_F(Regions, ALaunchReturnsItsResultAndCoversItsSpaceWithinTheBudget) {
  check([&] {
    std::vector<int> visits(300 * 7);
    Kernel kernel([&](const Arguments &it) {
      const abi::Header &header = it.header;
      const uint64_t threads =
          (header.end[0] - header.first[0]) * (header.end[1] - header.first[1]);
      stand_in::reach(header.threadMemory, threads << 20);
      for (uint64_t y = header.first[1]; y < header.end[1]; ++y)
        for (uint64_t x = header.first[0]; x < header.end[0]; ++x)
          ++visits.at((y * 300) + x);
      ++at(reinterpret_cast<int *>(header.result));
    });
    int launches = 0;
    abi::Launch launch{};
    std::ranges::copy(std::array{300, 7, 1}, launch.count);
    launch.threadBytes = 1 << 20;
    launch.result = &launches;
    launch.resultBytes = sizeof launches;
    Region region({Compute});
    region.launch(kernel, launch);
    EXPECT_THAT(visits, Each(1));
    EXPECT_GT(launches, 1);
    EXPECT_EQ(launches, callsOf("cuLaunchKernel"));
  });
}

void print(const Arguments &it, uint64_t stream, uint64_t value, const char *format) {
  struct Line {
    abi::Record record;
    uint64_t value;
    std::array<char, 16> format;
  };
  abi::Services &services = at(it.header.services);
  Line &line = at(
      reinterpret_cast<Line *>(reinterpret_cast<char *>(it.header.services + 1) + services.used));
  line = {{sizeof line, stream, 1}, value, {}};
  std::strncpy(line.format.data(), format, line.format.size() - 1);
  services.used += sizeof line;
  at(services.alarm) = 1;
}

TEST_F(Regions, OutputAppearsAtWaitsAndAtExit) {
  const Outcome outcome = onStandIn([&] {
    Kernel kernel([](const Arguments &it) { print(it, 1, it.header.end[0], "%d "); },
                  image::Kernel::Prints);
    Region({Compute}).launch(kernel, 1);
    Region({Compute, {}, 3}).launch(kernel, 3);
    Region({Compute}).launch(kernel, 2);
    std::printf("host ");
  });
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.out, "1 2 host 3 ");
}

TEST_F(Regions, AKernelCanStopTheProgramEvenAsItExits) {
  for (const int64_t async : {abi::asyncSync, int64_t{1}}) {
    const Outcome outcome = onStandIn([&] {
      Kernel kernel(
          [](const Arguments &it) {
            print(it, 2, 7, "bad %d");
            at(it.header.services).stopped = 1 + 42;
          },
          image::Kernel::Prints);
      Region({Compute, {}, async}).launch(kernel);
    });
    EXPECT_EQ(outcome.status, 42);
    EXPECT_EQ(outcome.err, "bad 7");
  }
}

TEST_F(Regions, RecursiveKernelsGetLargerStacks) {
  check([&] {
    Kernel kernel([](const Arguments &) {}, image::Kernel::Recursive);
    Region({Compute}).launch(kernel);
    EXPECT_GT(stand_in::machine().stackBytes, 1024);
  });
}

} // namespace
} // namespace accord::test
