// Inlines the regions that a joined region calls, and leaves one prologue with one root for each
// pointer. What one construct was promised, by `restrict` for one, need not hold across several, so
// the roots lose such flags.

#pragma once

#include "passes/analysis/accesses.h"

namespace accord::passes {

/// The roots that `joined` has beforehand are memory that the host has read early, which is noted
/// in `assumption`. Returns false, and leaves a function that is fit only to be erased, if it
/// cannot.
bool mergePrologues(llvm::Function &joined, Assumption &assumption);

} // namespace accord::passes
