#include "frontend/atomic.h"

namespace accord::frontend {
namespace {

using namespace clang;

ClauseName formOf(const Construct &construct) {
  const std::vector<Clause> &clauses = construct.syntax().clauses;
  return clauses.empty() ? ClauseName::Update : clauses.front().name;
}

std::string_view examplesOf(ClauseName form) {
  switch (form) {
  case ClauseName::Read:
    return "v = x;";
  case ClauseName::Write:
    return "x = e;";
  case ClauseName::Capture:
    return "v = x++;  v = x += e;  { v = x; x = e; }  { x *= e; v = x; }";
  default:
    return "x++;  x += e;  x = x * e;  x = e - x;";
  }
}

BinaryOperator *asAssignment(Stmt *statement) {
  auto *expression = dyn_cast<Expr>(statement);
  auto *op = expression != nullptr ? dyn_cast<BinaryOperator>(bare(expression)) : nullptr;
  return op != nullptr && op->getOpcode() == BO_Assign ? op : nullptr;
}

/// `x` in `v = x`.
Expr *readBy(Stmt *statement) {
  BinaryOperator *assignment = asAssignment(statement);
  Expr *source = assignment != nullptr ? assignment->getRHS()->IgnoreParenCasts() : nullptr;
  return source != nullptr && source->isLValue() && assignedBy(source) == nullptr ? source
                                                                                  : nullptr;
}

/// `x` in `x = e`, `x += e` or `x++`.
Expr *writtenBy(Stmt *statement) {
  auto *expression = dyn_cast<Expr>(statement);
  return expression != nullptr ? assignedBy(expression->IgnoreParenCasts()) : nullptr;
}

bool isMention(const ASTContext &context, Stmt *statement, Expr *location) {
  auto *e = dyn_cast<Expr>(statement);
  return e != nullptr && e == bare(e) && same(context, e, location);
}

bool mentions(const ASTContext &context, Stmt *statement, Expr *location) {
  bool found = isMention(context, statement, location);
  forEachChild(statement,
               [&](Stmt *child) { found = found || mentions(context, child, location); });
  return found;
}

/// `x` in a statement that computes the new `x` from the old.
Expr *updatedBy(const ASTContext &context, Stmt *statement) {
  Expr *location = writtenBy(statement);
  BinaryOperator *assignment = asAssignment(statement);
  return assignment == nullptr || mentions(context, assignment->getRHS(), location) ? location
                                                                                    : nullptr;
}

Expr *capturedBy(const ASTContext &context, Stmt *statement) {
  if (BinaryOperator *assignment = asAssignment(statement))
    return updatedBy(context, assignment->getRHS());
  auto *block = dyn_cast<CompoundStmt>(statement);
  if (block == nullptr || block->size() != 2)
    return nullptr;
  const auto agree = [&](Expr *read, Expr *changed) {
    return read != nullptr && changed != nullptr && same(context, read, changed);
  };
  Stmt *first = block->body_front();
  Stmt *second = block->body_back();
  if (agree(readBy(first), writtenBy(second)))
    return readBy(first);
  return agree(readBy(second), updatedBy(context, first)) ? readBy(second) : nullptr;
}

Stmt *markMentions(const ASTContext &context, Stmt *statement, Expr *location,
                   const MarkerBuilder &builder) {
  if (isMention(context, statement, location))
    return builder.atomic(cast<Expr>(statement));
  return mapChildren(context, statement,
                     [&](Stmt *child) { return markMentions(context, child, location, builder); });
}

} // namespace

Expr *atomicLocation(const ASTContext &context, const Construct &construct) {
  Stmt *statement = unwrapped(construct.statement());
  switch (formOf(construct)) {
  case ClauseName::Read:
    return readBy(statement);
  case ClauseName::Write:
    return asAssignment(statement) != nullptr ? writtenBy(statement) : nullptr;
  case ClauseName::Capture:
    return capturedBy(context, statement);
  default:
    return updatedBy(context, statement);
  }
}

Stmt *markAtomic(const ASTContext &context, const Construct &construct,
                 const MarkerBuilder &builder, Diagnostics &diagnostics) {
  Expr *location = atomicLocation(context, construct);
  if (location == nullptr) {
    const ClauseName form = formOf(construct);
    diagnostics.report(construct.statement()->getBeginLoc(), explain::Id::AtomicForm,
                       spelling(form), examplesOf(form));
    return nullptr;
  }
  const QualType type = location->getType();
  if (!type->isScalarType() || context.getTypeSize(type) > 64 ||
      !location->isOrdinaryOrBitFieldObject() || location->refersToBitField()) {
    diagnostics.report(location->getExprLoc(), explain::Id::AtomicType,
                       type.getAsString(context.getPrintingPolicy()));
    return nullptr;
  }
  return markMentions(context, construct.statement(), location, builder);
}

} // namespace accord::frontend
