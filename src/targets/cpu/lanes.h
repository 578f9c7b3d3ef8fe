// Runs neighbouring iterations of an outer loop in the lanes of the CPU's vectors.
//
// LLVM vectorises only innermost loops. That is no help when the innermost loop is sequential, as
// in a search, or jumps through memory, as in a matrix product. But the iterations of axis 0 are
// independent, and were chosen for lying side by side, so they can go through the inner loops
// together as the threads of a GPU's warp do.

#pragma once

#include "ir/options.h"
#include "targets/cpu/vectorize.h"

namespace accord::targets::cpu {

struct LaneVersion {
  /// Null if the kernel does not suit, or would gain little.
  llvm::Function *function = nullptr;
  unsigned lanes = 0;
  /// Each group of columns goes down all the rows before the next, so what they share stays cached.
  bool goesByStrips = false;

  void compileAs(const llvm::Function &kernel) const;
  /// Makes a scheduled kernel start by handing over each chunk that is wider than `tooFew`.
  void callFrom(llvm::Function &kernel, unsigned tooFew) const;
};

/// `kernel` is not scheduled yet, and is not changed.
LaneVersion createLaneVersion(llvm::Function &kernel, VectorWidth width,
                              const ir::Options &options);

} // namespace accord::targets::cpu
