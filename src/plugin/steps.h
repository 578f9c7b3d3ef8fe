// What surrounds each step of the pipeline: checking its result, printing it, and passing on its
// words.

#pragma once

#include "ir/reporter.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace accord::plugin {

class Steps {
public:
  explicit Steps(llvm::StringRef printAfter) : printAfter(printAfter) {}

  /// A step that leaves invalid IR ends the compiler, since nothing later could be trusted.
  void run(llvm::StringRef name, llvm::Function &function, llvm::function_ref<void()> step) const;
  void run(llvm::StringRef name, llvm::Module &module, llvm::function_ref<void()> step) const;

private:
  llvm::StringRef printAfter;
};

/// Passes on the messages that are at least as severe as `least`.
class FilteredReporter final : public ir::Reporter {
public:
  FilteredReporter(ir::Reporter &next, explain::Severity least) : next(next), least(least) {}

private:
  void show(const ir::Location &location, const explain::Message &message) override {
    if (message.severity >= least)
      next.report(location, message);
  }

  ir::Reporter &next;
  explain::Severity least;
};

} // namespace accord::plugin
