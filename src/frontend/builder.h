// Makes the calls that ir/directive.h describes, and the expressions that go into them.

#pragma once

#include "frontend/tree.h"
#include "ir/directive.h"

namespace accord::frontend {

/// Builds the markers of one directive. Every whole number here is a `long`.
class MarkerBuilder {
public:
  MarkerBuilder(clang::FunctionDecl *function, clang::SourceLocation location, unsigned id)
      : context(function->getASTContext()), function(function), location(location),
        directiveId(id) {}

  [[nodiscard]] unsigned id() const { return directiveId; }

  [[nodiscard]] clang::Expr *integer(int64_t value) const;
  [[nodiscard]] clang::Expr *arithmetic(clang::BinaryOperatorKind op, clang::Expr *left,
                                        clang::Expr *right) const;
  /// Zero for a type of unknown size.
  [[nodiscard]] clang::Expr *sizeOf(clang::QualType type) const;
  [[nodiscard]] clang::Expr *addressOf(clang::Expr *object) const;
  [[nodiscard]] clang::Expr *dereference(clang::Expr *pointer) const;
  /// `container[index]`, for an array or a pointer.
  [[nodiscard]] clang::Expr *element(clang::Expr *container, clang::Expr *index) const;
  [[nodiscard]] clang::Expr *valueOf(clang::Expr *expression) const;
  /// An expression that can be used twice, although `expression` is evaluated once.
  clang::Expr *once(clang::Expr *expression);

  /// Appends a number or a pointer to the operands.
  ir::Operand add(clang::Expr *operand);
  /// Declares a null pointer that accord_leave cleans up, and appends its address.
  ir::Operand addHandle();

  /// The begin marker as a declaration, whose variables live to the end of the block it is put in.
  clang::Stmt *beginAsDeclaration();
  /// A block of the begin marker, then `statement`, then the end marker if `withEnd`.
  clang::Stmt *around(clang::Stmt *statement, bool withEnd);
  /// A loop's condition, which may be null, after the iterate marker.
  [[nodiscard]] clang::Expr *iterate(clang::Expr *condition) const;
  /// `*(T *)__accord_atomic(&object)`.
  [[nodiscard]] clang::Expr *atomic(clang::Expr *object) const;

private:
  [[nodiscard]] clang::Expr *convert(clang::Expr *value, clang::QualType type,
                                     clang::CastKind kind) const;
  [[nodiscard]] clang::Expr *withCleanups(clang::Expr *expression) const;
  [[nodiscard]] clang::Expr *referTo(clang::ValueDecl *declaration) const;
  [[nodiscard]] clang::FunctionDecl *declareFunction(llvm::StringRef name, clang::QualType result,
                                                     clang::QualType parameter,
                                                     bool variadic) const;
  [[nodiscard]] clang::Expr *call(clang::FunctionDecl *callee,
                                  llvm::ArrayRef<clang::Expr *> arguments) const;
  [[nodiscard]] clang::Expr *callMarker(llvm::StringRef name,
                                        llvm::ArrayRef<clang::Expr *> rest = {}) const;
  clang::VarDecl *declareVariable(clang::Expr *initial);
  clang::Stmt *declarations();

  clang::ASTContext &context;
  clang::FunctionDecl *function;
  clang::SourceLocation location;
  unsigned directiveId;
  llvm::SmallVector<clang::Decl *> variables;
  llvm::SmallVector<clang::Expr *> operands;
};

} // namespace accord::frontend
