// Rewrites the code of one lane as the code of many.
//
// A value that differs between lanes becomes a vector. Where lanes part, a mask says which of them
// go on, and the branch is taken if any does; the others' loads and stores are masked off, and
// their values are blended in again where they all meet.

#pragma once

#include "targets/cpu/lane_shapes.h"
#include "targets/cpu/vectorize.h"

namespace accord::targets::cpu {

/// Whether `widen` can take a function that has this instruction.
bool canWiden(const llvm::Instruction &instruction, const LaneShapes &shapes);
/// Whether the processor will still have to do it for one lane after another.
bool goesLaneByLane(const llvm::Instruction &instruction, const LaneShapes &shapes);

/// `lanes` is a power of two. Afterwards `shapes` is out of date.
void widen(const LaneShapes &shapes, unsigned lanes, VectorWidth width);

/// Vectors cannot divide integers, but for 32 bits a quotient of doubles truncates to the right
/// one.
bool dividesAsDoubles(const llvm::Instruction &instruction);

} // namespace accord::targets::cpu
