// Some flags make Clang emit code that only the host's thread can make sense of. Device code does
// without: it rounds to nearest whatever -frounding-math allows, and counts nothing for coverage.

#pragma once

namespace llvm {
class Function;
}

namespace accord::passes {

/// For a function whose calls have been inlined. Returns whether anything changed.
bool dropHostModes(llvm::Function &function);

} // namespace accord::passes
