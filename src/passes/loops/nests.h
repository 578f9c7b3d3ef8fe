// Parallel loops that can be moved and copied as a whole.

#pragma once

#include "ir/parallel_loop.h"
#include "passes/analysis/accesses.h"
#include "passes/analysis/affine.h"

namespace accord::passes {

/// Loops with nothing but arithmetic between them, from the outside in.
using Nest = llvm::SmallVector<ir::ParallelLoop, 3>;

Nest nestOf(const ir::ParallelLoop &outermost);

/// Its header has only inductions, it has one way round and one way out, and it leaves no value.
bool isPlain(const ir::ParallelLoop &parallel);

/// The parallel loop that straight code leads to from this one's end.
std::optional<ir::ParallelLoop> loopAfter(const ir::ParallelLoop &first,
                                          const llvm::LoopInfo &loops);

/// Whether all of that straight code is `wanted`.
bool allAfter(const ir::ParallelLoop &loop,
              llvm::function_ref<bool(const llvm::Instruction &)> wanted);

/// Whether two formulas, one of each nest, agree in every iteration.
bool agree(const llvm::SCEV *one, const llvm::SCEV *other, const std::array<Nest, 2> &nests);
bool areOnePlace(const Access &one, const Access &other, const std::array<Nest, 2> &nests,
                 Affine &affine);

/// The variable that a plain access or a lifetime marker names, if no pointer can lead to it.
const llvm::Value *localMemoryOf(const llvm::Instruction &instruction);

} // namespace accord::passes
