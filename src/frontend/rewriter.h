// Replaces the directives in a function with the markers that ir/directive.h describes, and adds
// them to the table.

#pragma once

#include "frontend/unit.h"

namespace accord::frontend {

/// `function` has a body that depends on no template parameter. Its lambdas are left alone.
void rewriteFunction(Unit &unit, clang::FunctionDecl *function);

} // namespace accord::frontend
