// Gives the short rows of a sparse matrix straight code of their own.
//
// A row of a few entries never reaches the vector loop, and the scalar one spends its time jumping
// back. Unrolled whole, with a way out after each entry, it jumps once.

#pragma once

#include "ir/parallel_loop.h"

#include <llvm/IR/ValueHandle.h>

namespace accord::targets::cpu {

/// Its length is data, and so are the places that it reads.
bool isSparseRow(const ir::ParallelLoop &loop);
/// Such a kernel reads its elements one by one, however wide its vectors are.
bool walksSparseRows(llvm::Function &kernel);

/// What is still known of a sparse row's loop once its marker has gone.
struct SparseRow {
  llvm::BasicBlock *header;
  llvm::WeakTrackingVH count;
};

void unrollWhenShort(const SparseRow &row);

} // namespace accord::targets::cpu
