#include "frontend/construct.h"

namespace accord::frontend {

using namespace clang;

namespace {

/// The one `for` among the statements of a loop's body.
Stmt *onlyLoopIn(Stmt *body) {
  body = unwrapped(body);
  if (!isa<CompoundStmt>(body))
    return forBody(body) != nullptr ? body : nullptr;
  SmallVector<Stmt *, 1> loops;
  for (Stmt *child : body->children())
    if (Stmt *loop = onlyLoopIn(child))
      loops.push_back(loop);
  return loops.size() == 1 ? loops.front() : nullptr;
}

void findAssigned(Stmt *statement, std::vector<Access> &assigned) {
  if (statement == nullptr)
    return;
  if (Expr *target = assignedBy(statement))
    if (std::optional<Access> access = accessOf(target); access && !access->indirect)
      assigned.push_back(*access);
  forEachChild(statement, [&](Stmt *child) { findAssigned(child, assigned); });
}

} // namespace

std::optional<Construct> Construct::at(const Pragmas &pragmas, Stmt *statement) {
  auto *marker = dyn_cast<IfStmt>(statement);
  // One that has been rewritten has lost its block of expressions.
  if (marker == nullptr || !isa<CompoundStmt>(marker->getThen()))
    return std::nullopt;
  if (const Pragma *pragma = pragmas.byMarker.lookup(marker->getIfLoc()))
    return Construct(pragma, marker);
  return std::nullopt;
}

Expr *Construct::value(ExpressionIndex index) const {
  auto *discarded = cast<Expr>(cast<CompoundStmt>(marker->getThen())->body_begin()[index]);
  return cast<CStyleCastExpr>(discarded->IgnoreImplicit())->getSubExpr();
}

std::optional<int64_t> Construct::constant(const ASTContext &context, ExpressionIndex index) const {
  Expr::EvalResult result;
  if (!value(index)->EvaluateAsInt(result, context))
    return std::nullopt;
  return result.Val.getInt().getExtValue();
}

std::vector<Reference> Construct::references(ClauseSet clauses) const {
  std::vector<Reference> references;
  for (const Clause &clause : syntax().clauses) {
    if (!clauses.has(clause.name))
      continue;
    for (const VariableSyntax &variable : clause.variables) {
      Reference reference{&clause, &variable, {value(variable.base)->IgnoreParenImpCasts()}};
      while (reference.levels.size() <= variable.sections.size()) {
        Expr *element = bare(reference.base());
        auto *call = dyn_cast<CXXOperatorCallExpr>(element);
        Expr *container = call != nullptr ? call->getArg(0) : cast<Expr>(*element->child_begin());
        reference.levels.insert(reference.levels.begin(), container->IgnoreParenImpCasts());
      }
      references.push_back(std::move(reference));
    }
  }
  return references;
}

unsigned Construct::loopCount(const ASTContext &context) const {
  int64_t count = 1;
  if (const Clause *collapse = syntax().find(ClauseName::Collapse))
    count = constant(context, collapse->values.front()).value_or(0);
  if (count < 1 || count > int64_t{maxJoinedLoops})
    return 0;
  const Clause *tile = syntax().find(ClauseName::Tile);
  return std::max(static_cast<unsigned>(count), tile != nullptr ? tile->count : 0);
}

std::vector<Stmt *> Construct::loops(const ASTContext &context) const {
  Stmt *first = unwrapped(statement());
  if (forBody(first) == nullptr)
    return {};
  std::vector<Stmt *> nest = {first};
  while (nest.size() < loopCount(context)) {
    Stmt *inner = onlyLoopIn(forBody(nest.back()));
    if (inner == nullptr)
      break;
    nest.push_back(inner);
  }
  return nest;
}

void Construct::replaceWith(const ASTContext &context, Stmt *replacement) const {
  marker->setThen(new (context) NullStmt(location()));
  marker->setElse(replacement);
}

std::vector<Access> controlVariables(Stmt *loop) {
  std::vector<Access> started;
  std::vector<Access> stepped;
  if (auto *plain = dyn_cast<ForStmt>(loop)) {
    findAssigned(plain->getInit(), started);
    findAssigned(plain->getInc(), stepped);
  }
  std::erase_if(started, [&](const Access &variable) {
    return llvm::none_of(stepped, [&](const Access &other) { return other.path == variable.path; });
  });
  return started;
}

} // namespace accord::frontend
