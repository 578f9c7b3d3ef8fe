// Finds the loops that make up one time step of a stencil in one or two dimensions.
//
// Each loop walks a box of cells, writes only the cell that it is at, and reads what any of them
// writes only a few cells from there. Whether the step is really repeated, and whether its arrays
// lie apart, is left to the runtime. So the time loop may be anywhere, even in another file.

#pragma once

#include "passes/analysis/affine.h"
#include "passes/loops/nests.h"

namespace accord::passes {

/// Columns, then rows. An array of one dimension is a single column.
using Cells = std::array<int64_t, 2>;

struct TimeStep {
  struct Array {
    llvm::Value *base;
    /// Zero for a table, which is only read, and in some other way.
    uint64_t cellBytes;
    bool isWritten = false;
    bool isReadAround = false;
    /// The stage that writes each of its cells, if none has touched the array before.
    std::optional<size_t> replacedBy = std::nullopt;
  };
  /// A load or a store of a cell.
  struct Touch {
    llvm::Instruction *instruction;
    llvm::Value *base;
    /// From the cell that the loop is at.
    Cells offset;
  };
  struct Stage {
    Nest nest;
    /// The first iteration's cell, counted from the start of an array.
    const llvm::SCEV *start;
    llvm::SmallVector<Touch> touches;
    /// How far it reads to each side.
    Cells before{};
    Cells after{};
  };

  [[nodiscard]] bool hasColumns() const { return stages.front().nest.size() == 2; }
  /// The sum over the stages of `before` or of `after`.
  [[nodiscard]] Cells reach(Cells Stage::*side) const;

  llvm::SmallVector<Stage, 2> stages;
  /// Tables come last.
  llvm::SmallVector<Array> arrays;
  /// The cells in a row.
  const llvm::SCEV *pitch = nullptr;
  /// Arrays may each have a variable for that, and these pairs of them must be equal.
  llvm::SmallSetVector<std::pair<llvm::Value *, llvm::Value *>, 2> equalities;
};

/// The step that consists of all the parallel loops directly in `loop`, or if that is null, in the
/// region. They must be mapped.
std::optional<TimeStep> findTimeStep(const llvm::Loop *loop, Affine &affine);

/// Whether the region as a whole is one.
bool isTimeStep(llvm::Function &region);

} // namespace accord::passes
