// Makes a loop and the one around it change places. All of the outer loop's own code is then run
// in every iteration of both, so the caller must know that this changes nothing.

#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace accord::ir {

/// Whether the two loops have the shape for it. It may move the inner one's bounds out of both.
bool canMoveOutwards(llvm::Loop &inner, const llvm::DominatorTree &dominators);

/// Afterwards the function's analyses are out of date.
void moveOutwards(llvm::Loop &inner);

} // namespace accord::ir
