// Runs each task in its own copy of this process. They go on beside the compiler's other work, one
// that crashes or aborts takes nothing with it, and none sees the static variables that another
// left.

#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

namespace accord::targets::spirv {

struct TaskResult {
  /// What the task returned; if it did not, why.
  std::string text;
  bool hasReturned = false;
};

/// Runs `task(0)` to `task(count - 1)` on memory as it is now, and `meanwhile` in this process.
std::vector<TaskResult> runIsolated(size_t count, llvm::function_ref<std::string(size_t)> task,
                                    llvm::function_ref<void()> meanwhile);

} // namespace accord::targets::spirv
