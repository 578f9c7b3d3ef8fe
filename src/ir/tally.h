// What the passes tell the targets about atomic additions; see targets/tallies.h.

#pragma once

#include <llvm/IR/Instructions.h>

namespace accord::ir {

/// The metadata of an addition whose sum its own iteration may go on to use, through another name.
/// It cannot be put off.
inline constexpr const char *urgentMetadata = "accord.urgent";

/// Whether the instruction adds atomically to a counter, and nothing uses the value that it finds.
inline bool onlyCounts(const llvm::Instruction &instruction) {
  const auto *addition = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  return addition &&
         (addition->getOperation() == llvm::AtomicRMWInst::Add ||
          addition->getOperation() == llvm::AtomicRMWInst::FAdd) &&
         addition->use_empty() && addition->getType()->getScalarSizeInBits() >= 32;
}

} // namespace accord::ir
