// Puts right what Clang's code generator could not know when it made a module.

#pragma once

#include "ir/directive.h"

namespace llvm {
class Module;
}

namespace accord::plugin {

/// Without -O, the functions above a file's first directive were emitted never to be optimised.
void allowOptimization(llvm::Module &module);

/// Removes source locations that only the passes would have wanted.
void dropLocations(llvm::Module &module);

/// A lambda takes its closure as a first argument. Where `bind` pairs one with a plain function,
/// this binds to an adapter instead.
void adaptBoundLambdas(llvm::Module &module, std::vector<ir::Routine> &routines);

} // namespace accord::plugin
