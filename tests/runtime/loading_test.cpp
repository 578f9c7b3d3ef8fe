// Which code a kernel runs: the program's own, a repository's or the cache's.

#include "runtime/modules/files.h"
#include "runtime/modules/repository.h"
#include "runtime/settings.h"
#include "support/compiled.h"

#include <sys/auxv.h>
#include <unistd.h>

namespace accord::test {
namespace {

using stand_in::machine;
using testing::Each;
using testing::HasSubstr;

image::Kernel withCodes(std::vector<image::Code> codes) {
  image::Kernel kernel = Kernel::describe("main_32");
  kernel.codes = std::move(codes);
  return kernel;
}

/// Prints the text of the module that was loaded.
Outcome launch(const image::Kernel &description, unsigned gpu = 90, int cuda = 13000,
               Environment environment = {}) {
  environment["ACC_DEVICE_TYPE"] = "nvidia";
  return runInChild(environment, [&] {
    machine().architectures = {gpu};
    machine().cudaVersion = cuda;
    Kernel kernel(description);
    for (int times = 0; times < 2; ++times)
      Region({Construct::Compute}).launch(kernel);
    for (const std::string &text : machine().loaded)
      std::printf("%s", text.c_str());
  });
}

TEST(Selection, MachineCodeComesFirstAndThenTheNewestPtxThatLoads) {
  const image::Kernel kernel =
      withCodes({ptx(60, 70, "ptx70"), cubin(80, "cubin80"), ptx(70, 80, "ptx80"),
                 cubin(86, "cubin86"), ptx(78, 90, "ptx90")});
  EXPECT_EQ(launch(kernel, 75).out, "ptx70");
  EXPECT_EQ(launch(kernel, 80).out, "cubin80");
  EXPECT_EQ(launch(kernel, 89).out, "cubin86");
  EXPECT_EQ(launch(kernel, 90).out, "ptx90");
  EXPECT_EQ(launch(kernel, 90, 11070).out, "ptx80");
  EXPECT_EQ(launch(kernel, 200, 15000).out, "ptx90");
}

TEST(Selection, ARefusalFallsToTheNextBestWithAWarning) {
  const Outcome outcome = launch(withCodes({ptx(60, 70, "ptx70"), cubin(90, "garbled")}));
  EXPECT_THAT(outcome, WarnsOf("machine code for sm_90.*CUDA_ERROR_INVALID_IMAGE"));
  EXPECT_EQ(outcome.out, "ptx70");
}

TEST(Selection, WhenNothingRunsTheErrorSaysWhatWould) {
  EXPECT_THAT(launch(withCodes({ptx(78, 90, "")}), 90, 11040),
              FailsWith("reads PTX 7.8.*up to 7.4.*driver 520"));
  EXPECT_THAT(launch(withCodes({cubin(90, ""), ptx(78, 90, "")}), 80),
              FailsWith("no code for .*sm_80.*-gpu=cc80"));
  EXPECT_THAT(launch(withCodes({})), FailsWith("not-built-for-device"));
  EXPECT_THAT(launch(withCodes({ptx(60, 70, "garbled")})),
              FailsWith("heat.c:31: .*CUDA_ERROR_INVALID_PTX.*line 2: syntax error"));
}

TEST(Selection, ADamagedImageIsAnError) {
  const auto damaged = [](const std::function<void(Kernel &)> &damage) {
    return onStandIn([&] {
      Kernel kernel(Kernel::describe("main_32"));
      damage(kernel);
      Region({Construct::Compute}).launch(kernel);
    });
  };
  EXPECT_THAT(damaged([](Kernel &kernel) { kernel.module.imageBytes -= 16; }),
              FailsWith("cut short"));
  EXPECT_THAT(damaged([](Kernel &kernel) { kernel.image[kernel.image.find("own")] = 'x'; }),
              FailsWith("bytes have changed"));
  EXPECT_THAT(damaged([](Kernel &kernel) { ++kernel.image[8]; }), FailsWith("other-image-version"));
  EXPECT_THAT(damaged([](Kernel &kernel) { ++kernel.module.version; }),
              FailsWith("other-abi-version"));
}

class Repository : public testing::Test {
protected:
  Outcome run() {
    return launch(kernel, 90, 13000, {{"ACCORD_MODULE_PATH", ":" + folder.path.string()}});
  }
  void expectRefused(const std::filesystem::path &module, const std::string &why) {
    const Outcome outcome = run();
    EXPECT_THAT(outcome, WarnsOf(why));
    EXPECT_THAT(outcome.err, HasSubstr(module.string()));
    EXPECT_EQ(outcome.out, "own");
  }

  Folder folder;
  image::Kernel kernel = withCodes({cubin(90, "own")});
};

TEST_F(Repository, ItsModulesReplaceTheProgramsOnlyWhenItIsNamed) {
  runtime::storeModule(folder.path, kernel, ptx(78, 90, "better"));
  runtime::storeModule(folder.path, kernel, cubin(80, "for another GPU"));
  EXPECT_THAT(run(), Succeeds());
  EXPECT_EQ(run().out, "better");

  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path);
  EXPECT_EQ(launch(kernel, 90, 13000, {{"ACCORD_MODULE_PATH", "::"}}).out, "own");
  std::filesystem::current_path(before);
}

TEST_F(Repository, AStaleModuleIsRefusedByName) {
  image::Kernel other = kernel;
  other.signature = "ptr,f64";
  expectRefused(runtime::storeModule(folder.path, other, ptx(78, 90, "old")), "module-stale");
  ++kernel.identity;
  kernel.signature = other.signature;
  EXPECT_THAT(run(), WarnsOf("module-stale"));
}

TEST_F(Repository, AChangedModuleIsRefusedUntilItIsSealed) {
  const auto path = runtime::storeModule(folder.path, kernel, ptx(78, 90, "better"));
  runtime::replaceFile(path, ptx(78, 90, "tuned").bytes);
  expectRefused(path, "module-damaged");
  runtime::sealModule(path);
  EXPECT_EQ(run().out, "tuned");

  runtime::replaceFile(path, ptx(78, 90, "garbled").bytes);
  runtime::sealModule(path);
  expectRefused(path, "syntax error");
  std::filesystem::remove(path.string() + ".label");
  expectRefused(path, "module-unlabelled");
}

// The test starts itself again with two different groups, which the system treats like setuid.
TEST(Setuid, TakesNoCodeFromItsCallersFolders) {
  if (getauxval(AT_SECURE) != 0) {
    EXPECT_THAT(runtime::settings().modulePath, testing::IsEmpty());
    EXPECT_EQ(runtime::settings().cacheFolder, "");
    return;
  }
  if (geteuid() != 0)
    GTEST_SKIP() << "only root can change its group";
  const Folder folder;
  const Outcome outcome =
      runInChild({{"ACCORD_MODULE_PATH", folder.path}, {"ACCORD_CACHE_DIR", folder.path}}, [] {
        ASSERT_THAT(runtime::settings().modulePath, testing::SizeIs(1));
        ASSERT_EQ(setegid(getgid() + 1), 0);
        execl("/proc/self/exe", "tests", "--gtest_filter=Setuid.*", "--gtest_output=", nullptr);
      });
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("[  PASSED  ] 1 test"));
}

class OpenCl : public testing::Test {
protected:
  void SetUp() override {
    if (environment.empty())
      GTEST_SKIP() << "PoCL is not installed";
  }

  Outcome run() {
    return runInChild(environment, [&] {
      std::vector<int> values(1000);
      Kernel kernel(description);
      for (const int64_t async : {int64_t{1}, abi::asyncSync}) {
        Region region({Construct::Compute, {}, async});
        region.bind({bounded("a", readWrite, values.data(), 0, 1000)});
        region.launch(kernel, 1000);
      }
      EXPECT_THAT(values, Each(2));
    });
  }

  Environment environment = openClEnvironment();
  image::Kernel description = [] {
    image::Kernel kernel = Kernel::describe("increment");
    kernel.codes = {
        {image::CodeKind::Spirv, 0, 12, 0, *runtime::readFile(TEST_BUILD_DIR "/increment.spv")}};
    return kernel;
  }();
};

TEST_F(OpenCl, ASecondRunFindsTheKernelInTheCache) {
  const Folder folder;
  environment["ACCORD_CACHE_DIR"] = folder.path;
  environment["ACCORD_CACHE_SIZE"] = "8M";
  ASSERT_THAT(run(), Succeeds());
  const std::filesystem::path entry = *std::filesystem::directory_iterator(folder.path);
  // An entry that was written again would be another file.
  std::filesystem::create_hard_link(entry, folder.path / "link");
  EXPECT_THAT(run(), Succeeds());
  EXPECT_EQ(std::filesystem::hard_link_count(entry), 2);
  std::filesystem::resize_file(entry, 100);
  EXPECT_THAT(run(), Succeeds());
  EXPECT_EQ(std::filesystem::hard_link_count(entry), 1);
}

TEST_F(OpenCl, WhatAKernelLacksIsNamed) {
  description.codes.front().version = 19;
  EXPECT_THAT(run(), FailsWith("does not support SPIR-V 1.9"));
  description.codes.clear();
  description.whyNoSpirv = "fib calls itself";
  EXPECT_THAT(run(), FailsWith("cannot run on the OpenCL device .*: fib calls itself"));
}

TEST_F(OpenCl, ACpuIsNotTheDefaultDevice) {
  environment.erase("ACC_DEVICE_TYPE");
  EXPECT_THAT(runInChild(environment,
                         [] {
                           machine().architectures.clear();
                           EXPECT_EQ(acc_get_device_type(), acc_device_multicore);
                           EXPECT_EQ(acc_get_num_devices(acc_device_opencl), 1);
                         }),
              Succeeds());
}

} // namespace
} // namespace accord::test
