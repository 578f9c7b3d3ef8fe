// Keeps a kernel's tallies on the stack of each thread that runs it.

#pragma once

namespace llvm {
class Function;
}

namespace accord::targets::cpu {

/// Returns whether it had any.
bool keepTalliesInThread(llvm::Function &kernel);

} // namespace accord::targets::cpu
