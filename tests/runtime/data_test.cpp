// Data clauses and routines, on each kind of device that has memory of its own.

#include "support/compiled.h"

#include <sys/mman.h>

#include <numeric>

namespace accord::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using enum Action;
using enum Construct;

class Clauses : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    environment =
        GetParam() == "opencl" ? openClEnvironment() : Environment{{"ACC_DEVICE_TYPE", "nvidia"}};
    if (environment.empty())
      GTEST_SKIP() << "PoCL is not installed";
  }
  Outcome run(const std::function<void()> &body) { return runInChild(environment, body); }
  void check(const std::function<void()> &body) { EXPECT_THAT(run(body), Succeeds()); }

  Environment environment;
  std::vector<int> values = {0, 1, 2, 3, 4, 5, 6, 7};
  int *a = values.data();
};

INSTANTIATE_TEST_SUITE_P(On, Clauses, testing::Values("nvidia", "opencl"),
                         [](const auto &info) { return info.param; });

template <class T> void setOnDevice(T &host, T value) {
  acc_memcpy_to_device(acc_deviceptr(&host), &value, sizeof value);
}

struct Vector {
  int before;
  int *data;
  int after;
};

TEST_P(Clauses, CopiesOnlyWhenTheLastReferenceGoes) {
  check([&] {
    execute({EnterData, {section(CopyIn, "a", a, 0, 8)}});
    {
      const Region inner({Construct::Data, {section(Copy, "a", a, 2, 3)}});
      setOnDevice(a[2], 20);
      execute({ExitData, {section(CopyOut, "a", a, 0, 8)}});
      EXPECT_EQ(a[2], 2);
      setOnDevice(a[0], 50);
    }
    EXPECT_THAT(values, ElementsAre(0, 1, 20, 3, 4, 5, 6, 7));
    EXPECT_FALSE(acc_is_present(a, 4));
  });
}

TEST_P(Clauses, FinalizeDropsEveryDynamicReference) {
  check([&] {
    acc_copyin(a, 32);
    acc_copyin(a, 32);
    acc_copyin(a, 32);
    acc_delete(a, 32);
    EXPECT_TRUE(acc_is_present(a, 32));
    acc_delete_finalize(a, 32);
    EXPECT_FALSE(acc_is_present(a, 32));
  });
}

TEST_P(Clauses, ClausesOfOneDirectiveActAsTheirUnion) {
  check([&] {
    {
      const Region region({Construct::Data,
                           {section(CopyOut, "a", a, 2, 6), section(CopyIn, "a", a, 0, 4),
                            section(CopyIn, "a", a, 2, 6)}});
      EXPECT_TRUE(acc_is_present(a, 32));
      setOnDevice(a[0], 50);
      setOnDevice(a[7], 70);
    }
    EXPECT_THAT(values, ElementsAre(0, 1, 2, 3, 4, 5, 6, 70));
  });
}

TEST_P(Clauses, ZeroClearsNewMemory) {
  check([&] {
    Clause clause = section(CopyOut, "a", a, 0, 8);
    clause.data.flags = abi::Data::Zero;
    {
      const Region region({Construct::Data, {clause}});
    }
    EXPECT_THAT(values, Each(0));
  });
}

TEST_P(Clauses, AttachedPointersStayOnTheirOwnSides) {
  check([&] {
    Vector v{1, a, 2};
    {
      const Region region(
          {Construct::Data, {section(CopyIn, "v.data", v.data, 2, 4), whole(Copy, "v", v)}});
      int *deviceBase = static_cast<int *>(acc_deviceptr(a + 2)) - 2;
      v.after = 20;
      execute({Update, {whole(UpdateDevice, "v", v)}});
      EXPECT_EQ(onDevice(v).data, deviceBase);
      EXPECT_EQ(onDevice(v).after, 20);
      setOnDevice(v.before, 10);
      execute({Update, {whole(UpdateHost, "v", v)}});
      EXPECT_EQ(v.data, a);
      EXPECT_EQ(v.before, 10);
      setOnDevice(v.after, 30);
    }
    EXPECT_EQ(v.data, a);
    EXPECT_EQ(v.after, 30);
  });
}

TEST_P(Clauses, AttachmentsAreCounted) {
  check([&] {
    Vector v{1, a, 2};
    auto **slot = reinterpret_cast<void **>(&v.data);
    acc_copyin(&v, sizeof v);
    void *device = acc_copyin(a, 32);
    for (int times = 0; times < 3; ++times)
      acc_attach(slot);
    acc_detach(slot);
    EXPECT_EQ(onDevice(v).data, device);
    acc_detach_finalize(slot);
    EXPECT_EQ(onDevice(v).data, a);
  });
}

TEST_P(Clauses, RowsAreReachedThroughTheirPointers) {
  check([&] {
    std::vector<int> apart = {8, 9, 10, 11};
    std::array rows = {a, apart.data(), a + 4};
    int **m = rows.data();
    Clause clause = section(Copy, "m", m, 0, 3);
    clause.dimensions = {{0, 3, 8, 1}, {0, 4, 4, 0}};
    {
      const Region region({Construct::Data, {clause}});
      for (int *const &row : rows)
        EXPECT_EQ(onDevice(row), acc_deviceptr(row));
      EXPECT_TRUE(acc_is_present(a, 32));
      setOnDevice(apart[1], 90);
      setOnDevice(a[5], 50);
    }
    EXPECT_THAT(rows, ElementsAre(a, apart.data(), a + 4));
    EXPECT_EQ(apart[1] + a[5], 140);
    EXPECT_FALSE(acc_is_present(apart.data(), 4) || acc_is_present(a, 4) || acc_is_present(m, 8));
  });
}

TEST_P(Clauses, StridedUpdatesTouchOnlyWhatTheyName) {
  check([&] {
    using Cube = std::array<int, 4 * 4 * 4>;
    Cube cube{};
    acc_copyin(&cube, sizeof cube);
    Clause clause = whole(UpdateDevice, "cube", cube);
    clause.dimensions = {{1, 2, 64, 0}, {0, 3, 16, 0}, {2, 1, 4, 0}};
    Cube expected{};
    for (const int index : {18, 22, 26, 34, 38, 42})
      expected.at(index) = 1;

    cube.fill(1);
    execute({Update, {clause}});
    EXPECT_EQ(onDevice(cube), expected);
    cube.fill(0);
    Cube ones;
    ones.fill(1);
    setOnDevice(cube, ones);
    clause.data.action = UpdateHost;
    execute({Update, {clause}});
    EXPECT_EQ(cube, expected);
  });
}

TEST_P(Clauses, LargeCopiesArriveWhole) {
  check([&] {
    std::vector<int> large(3'000'017);
    std::iota(large.begin(), large.end(), 0);
    const std::vector<int> original = large;
    acc_copyin(large.data(), large.size() * 4);
    std::ranges::fill(large, 0);
    acc_copyout(large.data(), large.size() * 4);
    EXPECT_TRUE(large == original);
  });
}

TEST_P(Clauses, ConstantsAreNotCopiedBack) {
  check([&] {
    static constexpr std::array table = {1, 2, 3};
    const Region region({Construct::Data, {whole(Copy, "table", table)}});
    EXPECT_EQ(onDevice(table), table);
  });
}

TEST_P(Clauses, MappedMemoryOutlastsDeletes) {
  check([&] {
    void *device = acc_malloc(32);
    acc_map_data(a, device, 32);
    acc_delete_finalize(a, 32);
    EXPECT_EQ(acc_deviceptr(a), device);
    EXPECT_EQ(acc_hostptr(static_cast<int *>(device) + 1), a + 1);
    acc_unmap_data(a);
    EXPECT_EQ(acc_deviceptr(a), nullptr);
    const size_t before = acc_get_property(0, acc_device_current, acc_property_free_memory);
    acc_free(device);
    EXPECT_GE(acc_get_property(0, acc_device_current, acc_property_free_memory), before + 32);
  });
}

TEST_P(Clauses, DeclaredDataComesBackAfterAShutdown) {
  check([&] {
    static int declared = 7;
    execute({Declare, {whole(CopyIn, "declared", declared)}});
    EXPECT_EQ(callsOf("cuInit"), 0);
    acc_copyin(a, 32);
    acc_delete_finalize(&declared, 4);
    EXPECT_EQ(onDevice(declared), 7);
    acc_shutdown(acc_get_device_type());
    EXPECT_EQ(stand_in::machine().allocatedBytes, 0);
    EXPECT_FALSE(acc_is_present(a, 32));
    EXPECT_EQ(onDevice(declared), 7);
  });
}

TEST_P(Clauses, QueuesDeliverInOrderByTheirWaits) {
  check([&] {
    std::vector<int> b(8);
    acc_copyin_async(a, 32, 1);
    acc_create_async(b.data(), 32, 2);
    acc_wait_async(1, 2);
    acc_memcpy_device_async(acc_deviceptr(b.data()), acc_deviceptr(a), 32, 2);
    acc_copyout_async(b.data(), 32, 2);
    std::array queues = {int{acc_async_sync}, 2};
    EXPECT_EQ(acc_wait_any(2, queues.data()), 1);
    EXPECT_EQ(b, values);
  });
}

TEST_P(Clauses, MistakesNameTheVariableAndTheLine) {
  EXPECT_THAT(
      run([&] { const Region region({Construct::Data, {section(Present, "a[0:8]", a, 0, 8)}}); }),
      FailsWith("heat.c:31: error: a\\[0:8\\] is not on the device .*not-present"));
  EXPECT_THAT(run([&] {
                execute({EnterData, {section(Create, "a[2:2]", a, 2, 2)}});
                execute({Update, {section(UpdateHost, "a[0:8]", a, 0, 8)}});
              }),
              FailsWith("only a part of a\\[0:8\\].*a\\[2:2\\] put bytes 8 to 16"));
  EXPECT_THAT(run([&] { execute({EnterData, {section(Create, "a", a, 0, -1)}}); }),
              FailsWith("bad-section-length"));
  EXPECT_THAT(run([&] { acc_free(a); }), FailsWith("acc_free: error: .*not-from-acc-malloc"));
  EXPECT_THAT(run([&] { acc_wait(-7); }), FailsWith("-7 is not the number of a queue"));
  EXPECT_THAT(run([&] {
                void *page =
                    mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                acc_copyin(page, 64);
                munmap(page, 4096);
                acc_copyout(page, 64);
              }),
              FailsWith("host-memory-gone"));
  check([&] {
    execute({.construct = Update,
             .clauses = {section(UpdateHost, "a", a, 0, 8)},
             .flags = abi::Directive::IfPresent});
  });
}

} // namespace
} // namespace accord::test
