// What no program can provoke: a back end that fails, and lowerings that make mistakes.

#include "targets/spirv/isolated_tasks.h"
#include "targets/spirv/verify.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <gmock/gmock.h>

#include <csignal>
#include <cstring>

namespace accord::targets::spirv {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

TEST(IsolatedTasks, OneThatFailsCostsNoOther) {
  std::string large(1 << 20, 'x');
  const auto task = [&](size_t index) {
    if (index == 0)
      std::raise(SIGSEGV);
    if (index == 2)
      llvm::report_fatal_error("cannot select");
    return large;
  };
  EXPECT_THAT(runIsolated(4, task, [] {}),
              ElementsAre(FieldsAre(strsignal(SIGSEGV), false), FieldsAre(large, true),
                          FieldsAre("cannot select", false), FieldsAre(large, true)));
}

TEST(IsolatedTasks, EachSeesMemoryAsItWasAtTheStart) {
  int shared = 1;
  EXPECT_THAT(runIsolated(
                  2, [&](size_t) { return std::to_string(shared++); }, [&] { shared = 7; }),
              ElementsAre(FieldsAre("1", true), FieldsAre("1", true)));
  EXPECT_EQ(shared, 7);
}

std::string mistakeIn(const std::string &body, const std::string &globals = "") {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const auto module = llvm::parseAssemblyString(
      globals + "define spir_kernel void @k(ptr byval({i64}) %header, ptr addrspace(1) %global) {" +
          body + " ret void }",
      problem, context);
  return module ? findMistake(*module).value_or("") : problem.getMessage().str();
}

TEST(Verifier, RefusesWhatAGpuWould) {
  EXPECT_EQ(mistakeIn("%p = addrspacecast ptr addrspace(1) %global to ptr addrspace(4)"), "");
  EXPECT_THAT(mistakeIn("%p = addrspacecast ptr addrspace(1) %global to ptr"), HasSubstr("a cast"));
  EXPECT_THAT(mistakeIn("%p = inttoptr i64 8 to ptr"), HasSubstr("made from an integer"));
  EXPECT_THAT(mistakeIn("%p = load ptr, ptr addrspace(1) %global"), HasSubstr("kept in memory"));
  EXPECT_THAT(mistakeIn("store i64 0, ptr %header"), HasSubstr("the kernel's parameter"));
  EXPECT_THAT(mistakeIn("", "@v = global i32 0 "), HasSubstr("neither global nor local"));
}

} // namespace
} // namespace accord::targets::spirv
