// Gives each parallel loop its ir::Role. The user's `gang`, `worker` and `vector` are hints: what
// decides is which loop walks through neighbouring memory, since a GPU is fast only when
// neighbouring threads touch neighbouring addresses.
//
// Loops that are nested with nothing but arithmetic between them form the kernel's grid. A parallel
// loop deeper inside is shared by a team of threads if that reads memory better, and otherwise
// stays in one thread.

#pragma once

#include "ir/reporter.h"
#include "passes/analysis/accesses.h"

namespace accord::passes {

void mapLoops(llvm::Function &region, Assumption &assumption, ir::Reporter &reporter);

} // namespace accord::passes
