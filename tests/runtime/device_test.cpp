// Choosing a device, and what happens when one fails.

#include "runtime/devices/cuda/cuda_api.h"
#include "support/compiled.h"

#include <sys/wait.h>

#include <latch>
#include <thread>

namespace accord::test {
namespace {

namespace cuda = runtime::cuda;
using stand_in::machine;
using testing::Each;
using testing::HasSubstr;
using enum Action;
using enum Construct;

/// Hides the machine's own OpenCL GPUs from the default order.
Outcome byDefault(const std::function<void()> &body) {
  return runInChild({{"OCL_ICD_VENDORS", "/nonexistent"}}, body);
}

TEST(Devices, AGpuComesFirstAndTheCpuAfter) {
  EXPECT_THAT(byDefault([] { EXPECT_EQ(acc_get_device_type(), acc_device_nvidia); }), Succeeds());
  EXPECT_THAT(byDefault([] {
                machine().initResult = cuda::errorNoDevice;
                EXPECT_EQ(acc_get_device_type(), acc_device_multicore);
                EXPECT_EQ(acc_get_num_devices(acc_device_not_host), 0);
                EXPECT_EQ(acc_get_device_num(acc_device_nvidia), -1);
              }),
              Succeeds());
}

TEST(Devices, AGpuThatCannotBeUsedIsReported) {
  const std::vector<std::pair<std::function<void()>, std::string>> faults = {
      {[] { machine().cudaVersion = 8000; }, "CUDA 8.0, is too old.*install driver 384"},
      {[] { machine().architectures = {61}; }, "\\(sm_61\\) is too old.*needs sm_70"},
      {[] { machine().initResult = cuda::errorDriverMismatch; }, "cuInit.*SYSTEM_DRIVER_MISMATCH"}};
  for (const auto &[arrange, message] : faults) {
    const auto body = [&] {
      arrange();
      EXPECT_EQ(acc_get_device_type(), acc_device_multicore);
    };
    EXPECT_THAT(byDefault(body), WarnsOf("warning: a GPU is not being used: .*" + message));
    EXPECT_THAT(onStandIn(body), FailsWith(message));
  }
}

TEST(Devices, AskingForWhatIsAbsentIsAnError) {
  const auto start = [](const Environment &environment) {
    return runInChild(environment, [] { acc_malloc(1); });
  };
  EXPECT_THAT(start({{"ACC_DEVICE_TYPE", " NVIDIA "}}), Succeeds());
  EXPECT_THAT(start({{"ACC_DEVICE_TYPE", "radeon"}}), FailsWith("no device of type radeon"));
  EXPECT_THAT(start({{"ACC_DEVICE_TYPE", "gpu"}}), FailsWith("ACC_DEVICE_TYPE cannot be 'gpu'"));
  EXPECT_THAT(start({{"ACC_DEVICE_NUM", "1"}}), FailsWith("no nvidia device number 1"));
  EXPECT_THAT(start({{"ACC_NUM_CORES", "0"}}), FailsWith("bad-setting"));
  EXPECT_THAT(start({{"ACCORD_CACHE_SIZE", "1T"}}), FailsWith("bad-setting"));
  EXPECT_THAT(start({{"ACC_DEVICE_TYPE", "opencl"}, {"OCL_ICD_VENDORS", "/nonexistent"}}),
              FailsWith("no-opencl-"));
}

TEST(Devices, EachHasItsOwnDataAndEachThreadItsOwnChoice) {
  EXPECT_THAT(onStandIn([] {
                machine().architectures = {90, 80};
                int from = 5;
                int to = 0;
                acc_copyin(&from, 4);
                acc_set_device_num(1, acc_device_nvidia);
                EXPECT_FALSE(acc_is_present(&from, 4));
                acc_create(&to, 4);
                std::jthread([] {
                  EXPECT_EQ(acc_get_device_num(acc_device_nvidia), 1);
                  acc_set_device_type(acc_device_host);
                }).join();
                acc_memcpy_d2d(&to, &from, 4, 1, 0);
                acc_copyout(&to, 4);
                EXPECT_EQ(to, 5);
              }),
              Succeeds());
}

TEST(Devices, OneThreadKeepsSeveralBusyAtOnce) {
  EXPECT_THAT(onStandIn([] {
                machine().architectures = {90, 80, 90};
                std::vector<int> values(24);
                for (int round = 0; round < 2; ++round) {
                  for (size_t gpu = 0; gpu < 3; ++gpu) {
                    acc_set_device_num(static_cast<int>(gpu), acc_device_nvidia);
                    acc_copyin(&values[8 * gpu], 8 * sizeof(int));
                    incrementOnDevice(&values[8 * gpu], 8, {Compute, {}, 1});
                  }
                }
                EXPECT_THAT(values, Each(0));
                for (size_t gpu = 0; gpu < 3; ++gpu) {
                  acc_wait_device(1, static_cast<int>(gpu));
                  acc_set_device_num(static_cast<int>(gpu), acc_device_nvidia);
                  acc_copyout_finalize(&values[8 * gpu], 8 * sizeof(int));
                }
                EXPECT_THAT(values, Each(2));
                EXPECT_EQ(machine().loaded.size(), 3);
              }),
              Succeeds());
}

TEST(Devices, RanksTakeTheGpusInTurnUnlessTheUserChooses) {
  const auto expectGpu = [](int number, Environment environment) {
    environment["ACC_DEVICE_TYPE"] = "nvidia";
    EXPECT_THAT(runInChild(environment,
                           [&] {
                             machine().architectures = {90, 61, 80, 90};
                             int value = 0;
                             incrementOnDevice(&value, 1);
                             EXPECT_EQ(value, 1);
                             EXPECT_EQ(acc_get_current_cuda_device(), number);
                             acc_set_device_num(3, acc_device_nvidia);
                             EXPECT_EQ(acc_get_current_cuda_device(), 3);
                           }),
                Succeeds());
  };
  for (const char *rank : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                           "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID"})
    expectGpu(2, {{rank, "1"}, {"SLURM_LOCALID", "0"}});
  expectGpu(3, {{"SLURM_LOCALID", "2"}});
  expectGpu(0, {{"SLURM_LOCALID", "3"}});
  expectGpu(0, {{"SLURM_LOCALID", "1"}, {"ACC_DEVICE_NUM", "0"}});
}

TEST(Faults, AKernelsFaultNamesItsLineWheneverItSurfaces) {
  EXPECT_THAT(onStandIn([] {
                int host = 0;
                Kernel wild([&](const Arguments &) { stand_in::at(&host) = 1; });
                Region({Compute, {}, 1}).launch(wild);
                acc_wait_all();
              }),
              FailsWith("^heat.c:32: error: this loop crashed.*CUDA_ERROR_ILLEGAL_ADDRESS"));
}

TEST(Faults, ThePoolIsEmptiedBeforeMemoryRunsOut) {
  const Outcome outcome = onStandIn([] {
    machine().memoryBytes = 64 << 20;
    std::vector<char> bytes(120 << 20);
    char *big = bytes.data();
    execute({EnterData, {section(Create, "first", big, 0, 6 << 20)}, 1});
    execute({ExitData, {section(Delete, "first", big, 0, 6 << 20)}, 1});
    execute({EnterData, {section(Create, "second", big, 0, 60 << 20)}});
    EXPECT_EQ(acc_malloc(8 << 20), nullptr);
    execute({EnterData, {section(Create, "third", big, 60 << 20, 8 << 20)}});
  });
  EXPECT_THAT(
      outcome,
      FailsWith("heat.c:31: .*no room for third, which needs 8.0 MiB.*second \\(60.0 MiB\\)"));
  EXPECT_EQ(outcome.out, "");
}

TEST(Faults, AForkedChildIsRefusedTheGpuButExitsCleanly) {
  const Outcome outcome = onStandIn([] {
    std::vector<int> values(8);
    incrementOnDevice(values.data(), 8, {Compute, {}, 1});
    for (const bool usesGpu : {false, true}) {
      if (fork() == 0) {
        if (usesGpu)
          incrementOnDevice(values.data(), 8);
        std::exit(0);
      }
      int status = 0;
      wait(&status);
      EXPECT_EQ(WEXITSTATUS(status), usesGpu ? 1 : 0);
    }
    acc_wait(1);
    EXPECT_THAT(values, Each(1));
  });
  EXPECT_THAT(outcome, WarnsOf("gpu-after-fork"));
}

TEST(Faults, AForkDoesNotWaitForAThreadThatItLacks) {
  EXPECT_THAT(onStandIn([] {
                std::latch isInside(1);
                std::latch hasForked(1);
                machine().isEager = true;
                Kernel slow([&](const Arguments &) {
                  isInside.count_down();
                  hasForked.wait();
                });
                const std::jthread launcher([&] { Region({Compute, {}, 1}).launch(slow); });
                isInside.wait();
                if (fork() == 0) {
                  alarm(20);
                  acc_wait_all();
                }
                hasForked.count_down();
                int status = 0;
                wait(&status);
                EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 1);
              }),
              WarnsOf("gpu-after-fork"));
}

TEST(Faults, AFaultThatSurfacesAtExitFailsTheProgram) {
  EXPECT_THAT(onStandIn([] {
                static Kernel wild([](const Arguments &given) { stand_in::reach(&given, 1); });
                Region({Compute, {}, 1}).launch(wild);
              }),
              FailsWith("^heat.c:32: error: this loop crashed"));
}

TEST(Faults, WhatIsYoungerThanTheDriverMayUseItAtExit) {
  const Outcome outcome = onStandIn([] {
    static int value = 0;
    acc_copyin(&value, sizeof value);
    std::atexit([] {
      acc_copyout(&value, sizeof value);
      std::printf("%d", value);
    });
    incrementOnDevice(&value, 1, {Compute, {}, 1});
    acc_wait_all();
  });
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.out, "1");
}

TEST(Faults, WhatIsOlderThanTheDriverMayOnlyDeleteItsDataAtExit) {
  static std::array<int, 8> values;
  static int *pointer = values.data();
  static void *memory = nullptr;
  const auto exitThrough = [](void (*destructor)()) {
    return onStandIn([&] {
      std::atexit(destructor);
      acc_copyin(static_cast<void *>(&pointer), sizeof pointer);
      execute({EnterData, {section(CopyIn, "pointer", pointer, 0, 8)}});
      incrementOnDevice(pointer, 8, {Compute, {}, 1});
      memory = acc_malloc(8);
    });
  };
  EXPECT_THAT(exitThrough([] {
                execute({ExitData, {section(Delete, "pointer", pointer, 0, 8)}, 2, {1}});
                while (acc_async_test_all() == 0)
                  continue;
                acc_delete(static_cast<void *>(&pointer), sizeof pointer);
                acc_free(memory);
                acc_shutdown(acc_device_nvidia);
              }),
              Succeeds());
  EXPECT_THAT(exitThrough([] { acc_copyout(pointer, sizeof values); }),
              FailsWith("gpu-after-exit"));
  EXPECT_THAT(exitThrough([] { incrementOnDevice(pointer, 8); }), FailsWith("gpu-after-exit"));
}

TEST(Faults, AThreadThatOutlivesTheDriverIsKeptOutOfIt) {
  EXPECT_THAT(onStandIn([] {
                static std::latch hasClosed(1);
                static std::latch hasStarted(1);
                std::atexit([] {
                  const uint64_t calls = machine().callCount;
                  hasClosed.count_down();
                  hasStarted.wait();
                  std::this_thread::sleep_for(std::chrono::milliseconds(50));
                  if (machine().callCount != calls)
                    std::_Exit(1);
                });
                static int value = 0;
                incrementOnDevice(&value, 1);
                std::thread([] {
                  hasClosed.wait();
                  hasStarted.count_down();
                  acc_copyin(&value, sizeof value);
                }).detach();
              }),
              Succeeds());
}

TEST(Faults, AThreadThatADestructorWaitsForIsLetGo) {
  EXPECT_THAT(
      onStandIn([] {
        static int value = 0;
        std::atexit([] {
          std::thread([] { std::_Exit(acc_is_present(&value, sizeof value) != 0 ? 0 : 1); }).join();
        });
        acc_copyin(&value, sizeof value);
      }),
      Succeeds());
}

TEST(Events, NotifyAndTimeReportBySourceLine) {
  const auto report = [](const std::string &variable, const std::string &value) {
    return runInChild({{"ACC_DEVICE_TYPE", "nvidia"}, {variable, value}},
                      [] {
                        std::vector<int> values(8);
                        for (int times = 0; times < 2; ++times)
                          incrementOnDevice(values.data(), 8);
                      })
        .err;
  };
  const std::string launch = "heat.c:31: launch kernel0 device=nvidia:0 grid=1 block=8\n";
  EXPECT_EQ(report("NV_ACC_NOTIFY", "1"), launch + launch);
  EXPECT_THAT(report("NV_ACC_NOTIFY", "2"),
              HasSubstr("heat.c:31: upload a device=nvidia:0 bytes=32\n"));
  EXPECT_THAT(report("NV_ACC_TIME", "1"),
              testing::ContainsRegex(" 2 +64 bytes +heat.c:31: download a on nvidia:0"));
}

} // namespace
} // namespace accord::test
