// Finds the functions that `routine` directives speak of. This waits for the end of the file,
// since programs often name a function, in `bind` above all, before they declare it.

#pragma once

#include "frontend/unit.h"

namespace accord::frontend {

/// Fills `unit.directives.routines`. `instantiations` are the functions made from templates.
/// Returns the functions that `bind` names, which must be emitted although nothing calls them.
std::vector<clang::FunctionDecl *>
describeRoutines(Unit &unit, llvm::ArrayRef<clang::FunctionDecl *> instantiations);

} // namespace accord::frontend
