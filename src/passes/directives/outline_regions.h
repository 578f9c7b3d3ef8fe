// Moves each compute construct into a function of its own, called between accord_enter and
// accord_leave. In it, every variable of the host is either a private copy or an ir::Root.

#pragma once

#include "ir/reporter.h"

namespace llvm {
class Function;
}

namespace accord::passes {

void outlineRegions(llvm::Function &function, const ir::Directives &directives,
                    ir::Reporter &reporter);

} // namespace accord::passes
