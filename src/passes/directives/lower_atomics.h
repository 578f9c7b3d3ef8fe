// Makes each `atomic` statement one atomic operation. The rest of the statement runs once, outside
// it.

#pragma once

#include "ir/reporter.h"

namespace llvm {
class Function;
}

namespace accord::passes {

void lowerAtomics(llvm::Function &function, const ir::Directives &directives,
                  ir::Reporter &reporter);

} // namespace accord::passes
