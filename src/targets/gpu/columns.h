// Shares a sum down a column among threads that are not neighbours.
//
// When a loop runs down the columns of a matrix, neighbouring threads should take neighbouring
// columns. But there may be too few columns to fill a GPU. So a block takes a strip of them, its
// rows of threads take turns at the matrix's rows, and the first row of threads adds up what the
// others found.

#pragma once

namespace llvm {
class Function;
}

namespace accord::targets::gpu {

/// The threads along each side of a block.
inline constexpr unsigned columnBlockSide = 16;

/// Whether the kernel is one loop around one Team loop that only reduces, with no effect before
/// that.
bool sumsColumns(llvm::Function &kernel);

void scheduleColumns(llvm::Function &kernel);

} // namespace accord::targets::gpu
