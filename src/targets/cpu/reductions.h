// Puts a reduction in the form that LLVM's vectoriser knows.
//
// That is one operation on the running value in each iteration, free to be reordered. People also
// write `if (x > most) most = x`, or add a double to a float. There each iteration reduces into a
// variable of its own, as a GPU's thread does, and ends by folding that into the running value.

#pragma once

#include "ir/reduction.h"

#include <llvm/Analysis/LoopInfo.h>

namespace accord::targets::cpu {

void prepareForLanes(const ir::LoopReduction &reduction, const llvm::Loop &loop);

} // namespace accord::targets::cpu
