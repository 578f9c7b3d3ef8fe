// Lets a team of threads share one iteration of a kernel's grid.
//
// Between the loops that it shares, every thread of the team runs the same code on the same values,
// so nothing has to be handed from one to another. Only what changes shared memory is left to the
// first thread, with the team waiting before and after it.

#pragma once

#include "ir/parallel_loop.h"

namespace accord::targets::gpu {

/// Lowers every loop whose role is Team, and guards the code around them.
void scheduleTeams(llvm::Function &kernel, unsigned unrolling);

} // namespace accord::targets::gpu
