// The statements that `atomic` accepts.

#pragma once

#include "frontend/builder.h"
#include "frontend/construct.h"

namespace accord::frontend {

/// The location that the construct reads or changes; null if its statement has no valid form.
clang::Expr *atomicLocation(const clang::ASTContext &context, const Construct &construct);

/// The statement with each mention of the location marked; null after an error.
clang::Stmt *markAtomic(const clang::ASTContext &context, const Construct &construct,
                        const MarkerBuilder &builder, Diagnostics &diagnostics);

} // namespace accord::frontend
