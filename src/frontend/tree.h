// Walking and copying Clang's statements, and telling which variable an expression names.

#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <optional>

namespace accord::frontend {

/// Visits the children that run as part of `statement`: a lambda's captures, but not its body.
void forEachChild(clang::Stmt *statement, llvm::function_ref<void(clang::Stmt *&)> visit);

/// A node that can be changed: the instantiations of a template share those that do not depend on
/// its arguments. A kind that Clang always rebuilds, such as `switch`, is returned as it is.
clang::Stmt *shallowCopy(const clang::ASTContext &context, clang::Stmt *s);
/// Gives `statement` with each child replaced, as a copy if one changes.
clang::Stmt *mapChildren(const clang::ASTContext &context, clang::Stmt *statement,
                         llvm::function_ref<clang::Stmt *(clang::Stmt *)> replace);

/// Without parentheses, implicit conversions, temporaries and trivial copies.
clang::Expr *bare(clang::Expr *expression);
/// Without attributes, or braces around a single statement.
clang::Stmt *unwrapped(clang::Stmt *statement);
/// The two are written alike.
bool same(const clang::ASTContext &context, clang::Expr *a, clang::Expr *b);
/// What an assignment, `++` or `--` changes; null for anything else.
clang::Expr *assignedBy(clang::Stmt *statement);
/// The body of a `for` of either kind; null for any other statement.
clang::Stmt *forBody(clang::Stmt *statement);
bool isStdComplex(clang::QualType type);

/// A variable, then members of it: {s, a, b} for `s.a.b`. Null stands for `*this`.
using Path = llvm::SmallVector<const clang::ValueDecl *, 2>;

bool startsWith(const Path &path, const Path &prefix);
inline bool overlap(const Path &a, const Path &b) { return startsWith(a, b) || startsWith(b, a); }
std::string spell(const Path &path);

/// An expression that names a variable or a member of one.
struct Access {
  Path path;
  /// The part that names the variable, or `this`.
  clang::Expr *root = nullptr;
  clang::Expr *whole = nullptr;
  /// A member is reached through a pointer other than `this`.
  bool indirect = false;
};

std::optional<Access> accessOf(clang::Expr *expression);
/// The same, or else for the array or pointer that the expression is an element of.
std::optional<Access> containerOf(clang::Expr *expression);

} // namespace accord::frontend
