// The `accord` command, on an object file that holds two images.

#include "image/elf.h"
#include "runtime/modules/files.h"
#include "support/compiled.h"

namespace accord::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char *realPtx = ".version 6.0\n.target sm_70\n.address_size 64\n"
                                ".visible .entry first() { ret; }\n";

Outcome accord(std::vector<std::string> arguments, Environment environment = {}) {
  arguments.insert(arguments.begin(), ACCORD_TOOL);
  environment.insert({{"LD_LIBRARY_PATH", STAND_IN_DIR}, {"OCL_ICD_VENDORS", "/nonexistent"}});
  return runCommand(environment, arguments);
}

class Tool : public testing::Test {
protected:
  Tool() {
    first.file = "a \"b\"\xff.c";
    first.codes = {{image::CodeKind::Ptx, 70, 60, 0, realPtx},
                   {image::CodeKind::Spirv, 0, 12, 0, "words"}};
    makeObject(image::write({0, {first}}) + image::write({0, {Kernel::describe("second")}}));
  }

  void makeObject(const std::string &images) {
    runtime::replaceFile(folder.path / "images", images);
    runtime::replaceFile(folder.path / "images.s",
                         ".section .accord.image,\"a\"\n.incbin \"images\"\n");
    EXPECT_THAT(runCommand({}, {ACCORD_CLANG, "-c", "-I", folder.path, folder.path / "images.s",
                                "-o", object}),
                Succeeds());
  }

  Folder folder;
  std::string object = folder.path / "images.o";
  image::Kernel first = Kernel::describe("first");
};

TEST_F(Tool, InspectListsAndPrintsKernels) {
  EXPECT_THAT(accord({"inspect", object}).out,
              AllOf(HasSubstr("second\n  heat.c:32, in main\n"), HasSubstr("SPIR-V 1.2: 5 bytes")));
  EXPECT_THAT(accord({"inspect", "--json", object}).out,
              HasSubstr(R"("file": "a \u0022b\u0022\ufffd.c", "line": 32)"));
  EXPECT_EQ(accord({"inspect", object, "--ptx", "first"}).out, realPtx);
  EXPECT_EQ(accord({"inspect", object, "--spirv=first"}).out, "words");

  const std::string archive = folder.path / "images.a";
  ASSERT_THAT(runCommand({}, {ARCHIVER, "rc", archive, object}), Succeeds());
  EXPECT_EQ(accord({"inspect", archive}).out, accord({"inspect", object}).out);
}

TEST_F(Tool, BadInputIsAClearError) {
  EXPECT_THAT(accord({"inspect", object, "--ptx", "third"}), FailsWith("no kernel named third"));
  EXPECT_THAT(accord({"inspect", object, "--spirv", "second"}), FailsWith("second has no SPIR-V"));
  EXPECT_THAT(accord({"inspect", object, "--jsn"}), FailsWith("'--jsn' means nothing"));
  EXPECT_THAT(accord({"inspect", folder.path}), FailsWith("cannot read .*directory"));
  EXPECT_THAT(accord({"inspect", folder.path / "images.s"}), FailsWith("not-a-program"));
  EXPECT_THAT(accord({"module", "compile", object, "x", "--gpu", "sm_1"}),
              FailsWith("not one of sm_70"));
  EXPECT_THAT(accord({"module", "seal", object}), FailsWith("not-a-module"));
  std::string images = image::write({0, {first}});
  images[images.find("words")] = 'x';
  makeObject(images);
  EXPECT_THAT(accord({"inspect", object}), FailsWith("damaged-image"));
}

TEST_F(Tool, ExtractedModulesAreTheOnesThatAProgramLoads) {
  const std::string modules = folder.path / "modules";
  ASSERT_THAT(accord({"module", "extract", object, modules}), Succeeds());
  const std::string module = modules + "/second.0000000000001234.sm_70.ptx";
  runtime::replaceFile(module, ptx(60, 70, "tuned").bytes);
  EXPECT_THAT(accord({"module", "seal", module}), Succeeds());
  EXPECT_THAT(runInChild({{"ACC_DEVICE_TYPE", "nvidia"}, {"ACCORD_MODULE_PATH", modules}},
                         [] {
                           Kernel kernel(Kernel::describe("second"));
                           Region({Construct::Compute}).launch(kernel);
                           EXPECT_THAT(stand_in::machine().loaded, testing::ElementsAre("tuned"));
                         }),
              Succeeds());
}

TEST_F(Tool, CompileMakesMachineCode) {
  std::vector<std::string> command = {"module",      "compile",        object,    folder.path,
                                      "--gpu=sm_90", "--kernel=first", "--ptxas", "/nonexistent"};
  EXPECT_THAT(accord(command), FailsWith("ptxas could not compile first"));
  command.back() = PTXAS;
  if (!std::filesystem::exists(PTXAS))
    GTEST_SKIP() << "ptxas is not installed";
  ASSERT_THAT(accord(command), Succeeds());
  const std::string cubin = *runtime::readFile(folder.path / "first.0000000000001234.sm_90.cubin");
  EXPECT_FALSE(image::readSections(cubin.substr(0, cubin.size() - 1)));
  first.codes = {{image::CodeKind::Cubin, 90, 0, 0, cubin}};
  makeObject(image::write({0, {first}}));
  EXPECT_THAT(accord({"inspect", object}).out,
              ContainsRegex("machine code for sm_90: .* [1-9] registers"));
}

TEST(ToolDevices, ShowsTheDefaultAndWhyOthersCannotBeUsed) {
  EXPECT_THAT(accord({"devices"}).out,
              HasSubstr("* nvidia:0      Stand-in GPU (sm_90, 1.0 GiB, CUDA 13.0)"));
  EXPECT_THAT(accord({"devices", "--json"}, {{"STAND_IN_ARCHITECTURE", "61"}}).out,
              AllOf(HasSubstr(R"("default": "multicore:0")"), HasSubstr("(sm_61) is too old")));
  EXPECT_THAT(
      accord({"devices"}, {{"STAND_IN_INIT_RESULT", "100"}, {"ACC_DEVICE_TYPE", "nvidia"}}).out,
      HasSubstr("A program would not start: NVIDIA's driver finds no GPU"));
}

TEST(ToolDevices, ADriverThatDoesNotLoadIsNoDriver) {
  const Folder folder;
  runtime::replaceFile(folder.path / "libcuda.so.1", "not a library");
  EXPECT_THAT(accord({"devices"}, {{"LD_LIBRARY_PATH", folder.path}}).out,
              AllOf(HasSubstr("no-nvidia-driver"), HasSubstr("would use multicore:0")));
}

TEST(ManagedMemory, TheHeapIsSharedWithTheStandIn) {
  EXPECT_THAT(runCommand({{"ACC_DEVICE_TYPE", "nvidia"}}, {MANAGED_PROGRAM}), Succeeds());
}

TEST(ManagedMemory, TheHeapIsSharedWithOpenCl) {
  if (openClEnvironment().empty())
    GTEST_SKIP() << "PoCL is not installed";
  EXPECT_THAT(runCommand(openClEnvironment(), {MANAGED_PROGRAM}), Succeeds());
}

} // namespace
} // namespace accord::test
