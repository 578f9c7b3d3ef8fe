// Finds the jumps that cross the edge of a statement.

#pragma once

#include "frontend/tree.h"

namespace accord::frontend {

/// The first jump of each kind, or null.
struct Crossings {
  /// A `return` or `goto` that leaves.
  const clang::Stmt *escape = nullptr;
  const clang::Stmt *breakOut = nullptr;
  const clang::Stmt *continueOut = nullptr;
  /// A `goto` outside, or a `case` inside whose `switch` is outside.
  const clang::Stmt *entry = nullptr;
};

class Jumps {
public:
  explicit Jumps(clang::Stmt *functionBody);
  [[nodiscard]] Crossings across(clang::Stmt *statement) const;

private:
  std::vector<const clang::GotoStmt *> gotos;
};

} // namespace accord::frontend
