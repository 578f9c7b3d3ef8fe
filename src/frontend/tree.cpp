#include "frontend/tree.h"

namespace accord::frontend {

using namespace clang;

namespace {

Stmt *copyExpression(const ASTContext &context, Expr *e) {
  if (auto *parens = dyn_cast<ParenExpr>(e))
    return new (context) ParenExpr(parens->getLParen(), parens->getRParen(), parens->getSubExpr());
  if (auto *cast = dyn_cast<ImplicitCastExpr>(e); cast != nullptr && cast->path_empty())
    return ImplicitCastExpr::Create(context, e->getType(), cast->getCastKind(), cast->getSubExpr(),
                                    nullptr, e->getValueKind(), cast->getFPFeatures());
  if (auto *op = dyn_cast<UnaryOperator>(e))
    return UnaryOperator::Create(context, op->getSubExpr(), op->getOpcode(), e->getType(),
                                 e->getValueKind(), e->getObjectKind(), op->getOperatorLoc(),
                                 op->canOverflow(), op->getFPOptionsOverride());
  if (auto *op = dyn_cast<CompoundAssignOperator>(e))
    return CompoundAssignOperator::Create(
        context, op->getLHS(), op->getRHS(), op->getOpcode(), e->getType(), e->getValueKind(),
        e->getObjectKind(), op->getOperatorLoc(), op->getFPFeatures(), op->getComputationLHSType(),
        op->getComputationResultType());
  if (auto *op = dyn_cast<BinaryOperator>(e))
    return BinaryOperator::Create(context, op->getLHS(), op->getRHS(), op->getOpcode(),
                                  e->getType(), e->getValueKind(), e->getObjectKind(),
                                  op->getOperatorLoc(), op->getFPFeatures());
  if (auto *choice = dyn_cast<ConditionalOperator>(e))
    return new (context) ConditionalOperator(
        choice->getCond(), choice->getQuestionLoc(), choice->getLHS(), choice->getColonLoc(),
        choice->getRHS(), e->getType(), e->getValueKind(), e->getObjectKind());
  return e;
}

} // namespace

Stmt *shallowCopy(const ASTContext &context, Stmt *s) {
  if (auto *e = dyn_cast<Expr>(s))
    return copyExpression(context, e);
  if (auto *block = dyn_cast<CompoundStmt>(s))
    return CompoundStmt::Create(context, {block->body_begin(), block->body_end()},
                                block->getStoredFPFeaturesOrDefault(), block->getLBracLoc(),
                                block->getRBracLoc());
  if (auto *branch = dyn_cast<IfStmt>(s))
    return IfStmt::Create(context, branch->getIfLoc(), branch->getStatementKind(),
                          branch->getInit(), branch->getConditionVariable(), branch->getCond(),
                          branch->getLParenLoc(), branch->getRParenLoc(), branch->getThen(),
                          branch->getElseLoc(), branch->getElse());
  if (auto *loop = dyn_cast<ForStmt>(s))
    return new (context) ForStmt(context, loop->getInit(), loop->getCond(),
                                 loop->getConditionVariable(), loop->getInc(), loop->getBody(),
                                 loop->getForLoc(), loop->getLParenLoc(), loop->getRParenLoc());
  if (auto *loop = dyn_cast<WhileStmt>(s))
    return WhileStmt::Create(context, loop->getConditionVariable(), loop->getCond(),
                             loop->getBody(), loop->getWhileLoc(), loop->getLParenLoc(),
                             loop->getRParenLoc());
  if (auto *loop = dyn_cast<DoStmt>(s))
    return new (context) DoStmt(loop->getBody(), loop->getCond(), loop->getDoLoc(),
                                loop->getWhileLoc(), loop->getRParenLoc());
  if (auto *attributed = dyn_cast<AttributedStmt>(s))
    return AttributedStmt::Create(context, attributed->getAttrLoc(), attributed->getAttrs(),
                                  attributed->getSubStmt());
  return s;
}

void forEachChild(Stmt *statement, llvm::function_ref<void(Stmt *&)> visit) {
  // An OpenMP region does not count its statement among its children.
  if (auto *captured = dyn_cast<CapturedStmt>(statement)) {
    Stmt *body = captured->getCapturedStmt();
    visit(body);
    return;
  }
  const auto *lambda = dyn_cast<LambdaExpr>(statement);
  for (Stmt *&child : statement->children())
    if (child != nullptr && (lambda == nullptr || child != lambda->getBody()))
      visit(child);
}

Stmt *mapChildren(const ASTContext &context, Stmt *statement,
                  llvm::function_ref<Stmt *(Stmt *)> replace) {
  SmallVector<Stmt *> children;
  bool changed = false;
  forEachChild(statement, [&](Stmt *child) {
    children.push_back(replace(child));
    changed |= children.back() != child;
  });
  if (!changed)
    return statement;
  Stmt *copy = shallowCopy(context, statement);
  size_t next = 0;
  forEachChild(copy, [&](Stmt *&child) { child = children[next++]; });
  return copy;
}

Expr *bare(Expr *expression) {
  expression = expression->IgnoreParenImpCasts();
  if (auto *temporary = dyn_cast<CXXBindTemporaryExpr>(expression))
    return bare(temporary->getSubExpr());
  auto *copy = dyn_cast<CXXConstructExpr>(expression);
  if (copy != nullptr && copy->getNumArgs() == 1 && copy->getConstructor()->isTrivial())
    return bare(copy->getArg(0));
  return expression;
}

Stmt *unwrapped(Stmt *statement) {
  if (auto *attributed = dyn_cast<AttributedStmt>(statement))
    return unwrapped(attributed->getSubStmt());
  if (auto *block = dyn_cast<CompoundStmt>(statement); block != nullptr && block->size() == 1)
    return unwrapped(block->body_front());
  return statement;
}

bool same(const ASTContext &context, Expr *a, Expr *b) {
  llvm::FoldingSetNodeID first;
  llvm::FoldingSetNodeID second;
  bare(a)->Profile(first, context, /*Canonical=*/true);
  bare(b)->Profile(second, context, /*Canonical=*/true);
  return first == second;
}

Expr *assignedBy(Stmt *statement) {
  if (auto *op = dyn_cast<BinaryOperator>(statement); op != nullptr && op->isAssignmentOp())
    return bare(op->getLHS());
  if (auto *op = dyn_cast<UnaryOperator>(statement); op != nullptr && op->isIncrementDecrementOp())
    return bare(op->getSubExpr());
  auto *call = dyn_cast<CXXOperatorCallExpr>(statement);
  if (call != nullptr && (call->isAssignmentOp() || call->getOperator() == OO_PlusPlus ||
                          call->getOperator() == OO_MinusMinus))
    return bare(call->getArg(0));
  return nullptr;
}

Stmt *forBody(Stmt *statement) {
  if (auto *loop = dyn_cast<ForStmt>(statement))
    return loop->getBody();
  if (auto *loop = dyn_cast<CXXForRangeStmt>(statement))
    return loop->getBody();
  return nullptr;
}

bool isStdComplex(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return record != nullptr && record->isInStdNamespace() && record->getName() == "complex";
}

bool startsWith(const Path &path, const Path &prefix) {
  return path.size() >= prefix.size() && std::equal(prefix.begin(), prefix.end(), path.begin());
}

std::string spell(const Path &path) {
  std::string text;
  for (const ValueDecl *step : path)
    if (step != nullptr && !step->getDeclName().isEmpty())
      text += (text.empty() ? "" : ".") + step->getNameAsString();
  return text.empty() ? "*this" : text;
}

std::optional<Access> accessOf(Expr *expression) {
  Expr *e = expression->IgnoreParenImpCasts();
  if (isa<CXXThisExpr>(e))
    return Access{{nullptr}, e, e};
  if (auto *op = dyn_cast<UnaryOperator>(e);
      op != nullptr && op->getOpcode() == UO_Deref && isa<CXXThisExpr>(bare(op->getSubExpr())))
    return Access{{nullptr}, bare(op->getSubExpr()), e};

  auto *member = dyn_cast<MemberExpr>(e);
  ValueDecl *named = member != nullptr ? member->getMemberDecl() : nullptr;
  if (auto *reference = dyn_cast<DeclRefExpr>(e))
    named = reference->getDecl();
  if (isa_and_nonnull<VarDecl, BindingDecl>(named))
    return Access{{cast<ValueDecl>(named->getCanonicalDecl())}, e, e};
  if (member == nullptr || !isa<FieldDecl>(named))
    return std::nullopt;

  std::optional<Access> access = accessOf(member->getBase());
  if (access) {
    access->indirect |= member->isArrow() && !isa<CXXThisExpr>(access->whole);
    access->path.push_back(named);
    access->whole = e;
  }
  return access;
}

std::optional<Access> containerOf(Expr *expression) {
  if (std::optional<Access> access = accessOf(expression))
    return access;
  Expr *e = bare(expression);
  if (auto *subscript = dyn_cast<ArraySubscriptExpr>(e))
    return containerOf(subscript->getBase());
  if (auto *member = dyn_cast<MemberExpr>(e))
    return containerOf(member->getBase());
  if (auto *op = dyn_cast<UnaryOperator>(e); op != nullptr && op->getOpcode() == UO_Deref)
    return containerOf(op->getSubExpr());
  return std::nullopt;
}

} // namespace accord::frontend
