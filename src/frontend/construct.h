// A directive as it stands in one function: its syntax, joined to what Clang made of its
// expressions and of the statement after it.

#pragma once

#include "frontend/pragma.h"
#include "frontend/tree.h"

namespace accord::frontend {

/// One item of a clause's list of variables.
struct Reference {
  const Clause *clause = nullptr;
  const VariableSyntax *syntax = nullptr;
  /// `a`, `a[0]`, `a[0][0]`...: the name, then one more for each section.
  llvm::SmallVector<clang::Expr *, 2> levels;

  [[nodiscard]] clang::Expr *base() const { return levels.front(); }
  [[nodiscard]] bool hasSections() const { return levels.size() > 1; }
};

class Construct {
public:
  /// Nothing unless `statement` is the `if` of a directive.
  static std::optional<Construct> at(const Pragmas &pragmas, clang::Stmt *statement);

  [[nodiscard]] const Pragma &pragma() const { return *source; }
  [[nodiscard]] const DirectiveSyntax &syntax() const { return source->syntax; }
  [[nodiscard]] DirectiveName name() const { return syntax().name; }
  [[nodiscard]] clang::SourceLocation location() const { return source->location(); }
  [[nodiscard]] clang::SourceLocation location(const Clause &clause) const {
    return source->tokens[clause.token];
  }
  [[nodiscard]] clang::Stmt *statement() const { return marker->getElse(); }

  /// An Integer or a Condition, as a `long`.
  [[nodiscard]] clang::Expr *value(ExpressionIndex index) const;
  [[nodiscard]] std::optional<int64_t> constant(const clang::ASTContext &context,
                                                ExpressionIndex index) const;
  [[nodiscard]] std::vector<Reference> references(ClauseSet clauses) const;

  /// How many loops `collapse` or `tile` asks for; zero if the count is not valid.
  [[nodiscard]] unsigned loopCount(const clang::ASTContext &context) const;
  /// The `for` loops that the directive applies to, outermost first, as far as they are there.
  [[nodiscard]] std::vector<clang::Stmt *> loops(const clang::ASTContext &context) const;

  /// Makes `replacement` the only code that is emitted for the construct.
  void replaceWith(const clang::ASTContext &context, clang::Stmt *replacement) const;

private:
  Construct(const Pragma *source, clang::IfStmt *marker) : source(source), marker(marker) {}

  const Pragma *source;
  clang::IfStmt *marker;
};

/// The variables that a `for` assigns in its first clause and steps in its third.
std::vector<Access> controlVariables(clang::Stmt *loop);

} // namespace accord::frontend
