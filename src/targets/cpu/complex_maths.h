// The C library has no vector forms of its functions of complex numbers, and one call keeps a whole
// loop out of the lanes. The device library has them in terms of real numbers.

#pragma once

#include "ir/options.h"

namespace llvm {
class Function;
}

namespace accord::targets::cpu {

/// Spells out products, `cabs`, `carg` and `cexp`, unless there are many.
void inlineComplexMaths(llvm::Function &function, const ir::Options &options);

} // namespace accord::targets::cpu
