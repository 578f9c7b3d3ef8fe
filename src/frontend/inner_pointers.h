// Names the pointers inside a variable, so that a message about their data can say `grid.cells`.

#pragma once

#include "frontend/tree.h"
#include "ir/directive.h"

namespace accord::frontend {

/// `variable` is an object, a pointer to one, or `this`.
std::vector<ir::InnerPointer> innerPointersOf(const clang::ASTContext &context,
                                              const clang::Expr *variable, const std::string &name);

} // namespace accord::frontend
