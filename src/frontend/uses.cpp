#include "frontend/uses.h"

#include "frontend/accumulation.h"
#include "frontend/atomic.h"

#include <llvm/Support/SaveAndRestore.h>

namespace accord::frontend {
namespace {

using namespace clang;

/// Clang emits a value for it, or nothing, and never reads the variable.
bool needsNoStorage(const Expr *root) {
  const auto *reference = dyn_cast<DeclRefExpr>(root);
  if (reference == nullptr || reference->isNonOdrUse() == NOUR_None)
    return false;
  const QualType declared = reference->getDecl()->getType();
  return reference->isNonOdrUse() != NOUR_Constant || declared->isScalarType();
}

/// Whether the value of `child` is thrown away.
bool discards(Stmt *parent, const Stmt *child, bool parentDiscarded) {
  if (auto *branch = dyn_cast<IfStmt>(parent))
    return child != branch->getCond();
  if (auto *loop = dyn_cast<ForStmt>(parent))
    return child != loop->getCond();
  if (auto *loop = dyn_cast<WhileStmt>(parent))
    return child == loop->getBody();
  if (auto *loop = dyn_cast<DoStmt>(parent))
    return child == loop->getBody();
  if (auto *loop = dyn_cast<CXXForRangeStmt>(parent))
    return child == loop->getBody();
  if (auto *choice = dyn_cast<SwitchStmt>(parent))
    return child == choice->getBody();
  // The last statement of a block gives the value of a statement expression.
  if (auto *block = dyn_cast<CompoundStmt>(parent))
    return parentDiscarded || child != block->body_back();
  if (auto *op = dyn_cast<BinaryOperator>(parent); op != nullptr && op->isCommaOp())
    return parentDiscarded || child == op->getLHS();
  return parentDiscarded &&
         isa<SwitchCase, LabelStmt, AttributedStmt, ParenExpr, FullExpr, StmtExpr>(parent);
}

/// The pointers that a statement lets other code change, as `&p` and `std::swap(p, q)` do.
SmallVector<const Expr *, 2> pointersLentBy(const Stmt *statement) {
  SmallVector<const Expr *, 2> lent;
  if (const auto *op = dyn_cast<UnaryOperator>(statement);
      op != nullptr && op->getOpcode() == UO_AddrOf)
    lent.push_back(op->getSubExpr()->IgnoreParens());
  else if (const auto *call = dyn_cast<CallExpr>(statement))
    for (const Expr *argument : call->arguments())
      lent.push_back(argument->IgnoreParens());
  // What is passed by value or by a constant reference is under a conversion.
  llvm::erase_if(
      lent, [](const Expr *e) { return !isa<DeclRefExpr>(e) || !e->getType()->isPointerType(); });
  return lent;
}

class UseFinder {
public:
  UseFinder(const ASTContext &context, const Pragmas &pragmas)
      : context(context), pragmas(pragmas) {}

  std::vector<Use> take() { return std::move(uses); }

  void visit(Stmt *statement, bool discarded) {
    if (const std::optional<Construct> construct = Construct::at(pragmas, statement)) {
      visitConstruct(*construct);
      return;
    }
    if (auto *e = dyn_cast<Expr>(statement)) {
      if (const std::optional<Access> access = accessOf(e)) {
        record(*access);
        return;
      }
      if (auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(e);
          size != nullptr && !size->getTypeOfArgument()->isVariableArrayType())
        return;
      if (auto *copy = dyn_cast<ArrayInitLoopExpr>(e))
        visit(copy->getCommonExpr()->getSourceExpr(), false);
    }
    noteDeclarations(statement);
    if (Expr *target = assignedBy(statement))
      assigned.insert(target);
    assigned.insert_range(pointersLentBy(statement));
    if (discarded && atomic == nullptr)
      noteAccumulation(statement);
    forEachChild(statement,
                 [&](Stmt *child) { visit(child, discards(statement, child, discarded)); });
  }

  void visitConstruct(const Construct &construct) {
    if (construct.name() == DirectiveName::Atomic) {
      const llvm::SaveAndRestore inAtomic(atomic, atomicLocation(context, construct));
      visit(construct.statement(), true);
      return;
    }
    const size_t outer = named.size();
    ClauseSet inside = {ClauseName::Reduction};
    if (isLoop(construct.name())) {
      inside = inside | ClauseSet{ClauseName::Private};
      for (Stmt *loop : construct.loops(context))
        for (const Access &variable : controlVariables(loop))
          named.push_back({variable.path, true, std::nullopt, false});
    }
    for (const Reference &reference : construct.references(inside))
      visitReference(construct, reference);
    visit(construct.statement(), true);
    named.resize(outer);
  }

private:
  /// A variable in a `private` or `reduction` clause around the statement being visited.
  struct Named {
    Path path;
    bool privatized = false;
    std::optional<ir::ReductionOperator> op;
    bool element = false;
  };

  void visitReference(const Construct &construct, const Reference &reference) {
    if (const std::optional<Access> access = containerOf(reference.base())) {
      const bool element = reference.hasSections() || access->whole != reference.base();
      // A private section of a pointer still needs the pointer's own value.
      const bool ownsStorage = !element || (access->whole == reference.base() &&
                                            access->whole->getType()->isArrayType());
      if (reference.clause->name == ClauseName::Private)
        named.push_back({access->path, ownsStorage, std::nullopt, element});
      else
        named.push_back({access->path, false, reference.clause->op, element});
    }
    const llvm::SaveAndRestore clause(inClause, true);
    visit(reference.base(), false);
    for (const SectionSyntax &section : reference.syntax->sections)
      for (const std::optional<ExpressionIndex> bound : {section.lower, section.length})
        if (bound)
          visit(construct.value(*bound), false);
  }

  void noteDeclarations(Stmt *statement) {
    if (auto *handler = dyn_cast<CXXCatchStmt>(statement);
        handler != nullptr && handler->getExceptionDecl() != nullptr)
      declared.insert(handler->getExceptionDecl());
    auto *declarations = dyn_cast<DeclStmt>(statement);
    if (declarations == nullptr)
      return;
    for (Decl *declaration : declarations->decls()) {
      if (auto *variable = dyn_cast<VarDecl>(declaration);
          variable != nullptr && !variable->hasExternalStorage())
        declared.insert(variable);
      if (auto *decomposition = dyn_cast<DecompositionDecl>(declaration))
        declared.insert_range(decomposition->bindings());
    }
  }

  void noteAccumulation(Stmt *statement) {
    const std::optional<Accumulation> accumulation = matchAccumulation(context, statement);
    if (!accumulation)
      return;
    for (Expr *mention : accumulation->mentions)
      if (const std::optional<Access> access = containerOf(mention))
        accumulating.try_emplace(access->whole, accumulation->op, access->whole != mention);
  }

  void record(const Access &access) {
    if (declared.contains(access.path.front()) || needsNoStorage(access.root))
      return;
    Use use;
    static_cast<Access &>(use) = access;
    if (const auto found = accumulating.find(access.whole); found != accumulating.end())
      std::tie(use.accumulates, use.element) = found->second;
    use.assigned = assigned.contains(access.whole);
    use.atomic = atomic != nullptr && same(context, atomic, access.whole);
    use.coveredByClause = inClause;
    for (const Named &variable : named) {
      if (!startsWith(access.path, variable.path))
        continue;
      use.coveredByClause = true;
      use.privatized |= variable.privatized;
      if (variable.op) {
        use.accumulates = variable.op;
        use.element = variable.element;
      }
    }
    uses.push_back(std::move(use));
  }

  const ASTContext &context;
  const Pragmas &pragmas;
  std::vector<Use> uses;
  std::vector<Named> named;
  llvm::DenseSet<const ValueDecl *> declared;
  llvm::DenseSet<const Expr *> assigned;
  llvm::DenseMap<const Expr *, std::pair<ir::ReductionOperator, bool>> accumulating;
  Expr *atomic = nullptr;
  bool inClause = false;
};

} // namespace

std::vector<Use> findUses(const ASTContext &context, const Pragmas &pragmas, Stmt *statement) {
  UseFinder finder(context, pragmas);
  finder.visit(statement, true);
  return finder.take();
}

std::vector<Use> findUses(const ASTContext &context, const Pragmas &pragmas,
                          const Construct &construct) {
  UseFinder finder(context, pragmas);
  finder.visitConstruct(construct);
  return finder.take();
}

} // namespace accord::frontend
