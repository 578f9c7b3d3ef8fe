#include "plugin/steps.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/PrettyStackTrace.h>

using namespace llvm;

namespace accord::plugin {
namespace {

template <class Unit>
void runAndCheck(StringRef name, StringRef printAfter, Unit &unit, function_ref<void()> step,
                 function_ref<bool(raw_ostream *)> isBroken) {
  const auto describe = [&](const std::string &detail) {
    return explain::render(unit.getName(),
                           explain::message(explain::Id::InternalError, name.str(), detail));
  };
  const std::string ifItCrashes = describe("");
  const PrettyStackTraceString context(ifItCrashes.c_str());
  step();
  if (printAfter == name || printAfter == "all")
    errs() << "; after " << name << "\n" << unit;
  std::string problem;
  raw_string_ostream out(problem);
  if (isBroken(&out))
    report_fatal_error(Twine(describe(problem)), /*gen_crash_diag=*/false);
}

} // namespace

void Steps::run(StringRef name, Function &function, function_ref<void()> step) const {
  runAndCheck(name, printAfter, function, step,
              [&](raw_ostream *out) { return verifyFunction(function, out); });
}

void Steps::run(StringRef name, Module &module, function_ref<void()> step) const {
  runAndCheck(name, printAfter, module, step,
              [&](raw_ostream *out) { return verifyModule(module, out); });
}

} // namespace accord::plugin
