// The functions of <math.h> that every GPU's own library has.

#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace llvm {
class Function;
}

namespace accord::ir {

/// If the function is one of them, by its C name or as an LLVM intrinsic, the name of its `double`
/// form. They touch no memory: device code does not set errno.
std::optional<llvm::StringRef> mathsFunctionOf(const llvm::Function &function);

/// Whether a GPU computes the function of ir/maths.h with an instruction, or a few.
bool isOneInstruction(llvm::StringRef name);

} // namespace accord::ir
