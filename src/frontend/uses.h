// Lists how a statement uses the variables that are declared outside it.

#pragma once

#include "frontend/construct.h"

namespace accord::frontend {

struct Use : Access {
  /// It only accumulates with this operator, or is under a `reduction` clause that says so.
  std::optional<ir::ReductionOperator> accumulates;
  /// What accumulates is an element of it.
  bool element = false;
  bool assigned = false;
  /// It is the location of an `atomic`.
  bool atomic = false;
  /// A loop in the statement has its own copy.
  bool privatized = false;
  /// It is in a clause of such a loop, or is a variable that the clause names.
  bool coveredByClause = false;
};

/// In the order of the source. Constants that need no storage are left out.
std::vector<Use> findUses(const clang::ASTContext &context, const Pragmas &pragmas,
                          clang::Stmt *statement);

/// The same for the statement of a compute construct, with the clauses that apply inside it.
std::vector<Use> findUses(const clang::ASTContext &context, const Pragmas &pragmas,
                          const Construct &construct);

} // namespace accord::frontend
