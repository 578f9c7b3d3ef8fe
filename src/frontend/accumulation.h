// Recognises statements that fold a value into a variable, in ways that give the same result in
// any order: `s += e`, `s = s * e`, `s = fmax(s, e)`, `if (e < s) s = e` and their like.

#pragma once

#include "frontend/tree.h"
#include "ir/directive.h"

namespace accord::frontend {

struct Accumulation {
  ir::ReductionOperator op = ir::ReductionOperator::Add;
  /// Where the statement names its target as part of the pattern. Any other mention is a read.
  llvm::SmallVector<clang::Expr *, 3> mentions;
};

/// `statement` must be one whose value is not used.
std::optional<Accumulation> matchAccumulation(const clang::ASTContext &context,
                                              clang::Stmt *statement);

} // namespace accord::frontend
