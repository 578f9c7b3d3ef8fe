#include "frontend/sharing.h"

#include "frontend/objects.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/MapVector.h>

namespace accord::frontend {
namespace {

using namespace clang;
using ir::Sharing;

/// All the uses of one variable.
struct Summary {
  Expr *root = nullptr;
  /// The first use that no clause inside the construct accounts for.
  const Use *uncovered = nullptr;
  bool alwaysPrivatized = true;
  bool assigned = false;
  bool atomic = false;
};

llvm::MapVector<const ValueDecl *, Summary> summarize(ArrayRef<Use> uses) {
  llvm::MapVector<const ValueDecl *, Summary> summaries;
  for (const Use &use : uses) {
    Summary &summary = summaries[use.path.front()];
    if (summary.root == nullptr)
      summary.root = use.root;
    if (summary.uncovered == nullptr && !use.coveredByClause)
      summary.uncovered = &use;
    const bool itself = use.path.size() == 1;
    summary.alwaysPrivatized &= itself && use.privatized;
    summary.assigned |= itself && use.assigned && !use.privatized;
    summary.atomic |= itself && use.atomic && !use.privatized;
  }
  return summaries;
}

/// A global that device code has its own copy of: a constant, or a stream that it can print to.
bool needsNoTransfer(const ASTContext &context, const ValueDecl *declaration) {
  const auto *variable = dyn_cast_or_null<VarDecl>(declaration);
  if (variable == nullptr || !variable->hasGlobalStorage())
    return false;
  if (variable->isExternC() && (variable->getName() == "stdout" || variable->getName() == "stderr"))
    return true;
  const VarDecl *definition = nullptr;
  const Expr *initial = variable->getAnyInitializer(definition);
  const QualType element = context.getBaseElementType(variable->getType());
  if (initial == nullptr || element->isPointerType() ||
      !variable->getType().isConstantStorage(context, true, true))
    return false;
  return !context.getLangOpts().CPlusPlus || definition->hasConstantInitialization();
}

class Classifier {
public:
  Classifier(Unit &unit, const Construct &construct, const RegionUses &region,
             const DataScope &scope, MarkerBuilder &builder, ir::Directive &directive)
      : unit(unit), construct(construct), region(region), scope(scope), directive(directive),
        describer(unit.context, builder, unit.diagnostics) {}

  void run() {
    for (const Reference &reference : construct.references({ClauseName::Reduction})) {
      const std::optional<Access> access = containerOf(reference.base());
      // One number of a method's own object says nothing about the arrays beside it.
      if (access &&
          (access->path.front() != nullptr || !reference.base()->getType()->isArithmeticType()))
        reduced.insert(access->path.front());
    }
    for (const Reference &reference : region.clauses)
      addWritten(reference);
    for (const auto &[declaration, summary] : summarize(region.uses))
      if (!described.contains(declaration) && !needsNoTransfer(unit.context, declaration))
        addImplicit({declaration}, summary);
  }

private:
  void addWritten(const Reference &reference) {
    if (reference.clause->name == ClauseName::Reduction) {
      if (std::optional<ir::Reduction> reduction = describer.reduction(construct, reference))
        directive.reductions.push_back(std::move(*reduction));
      return;
    }
    std::optional<ir::Variable> variable = describer.privateVariable(construct, reference);
    if (!variable)
      return;
    const Access access = *containerOf(reference.base());
    inSharingClause.insert(access.path.front());
    // After a section of a pointer, the pointer itself has yet to be listed.
    const bool itself =
        variable->object.sections.empty() || reference.base()->getType()->isArrayType();
    if (itself && access.whole == reference.base() && access.path.size() == 1)
      described.insert(access.path.front());
    add(std::move(*variable), access.path);
  }

  void addImplicit(const Path &path, const Summary &summary) {
    const bool named = inSharingClause.contains(path.front()) ||
                       llvm::any_of(scope.named, [&](const NamedData &data) {
                         return startsWith(data.path, path);
                       });
    if (scope.byDefault == DataScope::Default::None && !named && summary.uncovered != nullptr)
      reportUnnamed(path, summary);
    add(describer.variable(summary.root, spell(path), classify(path, summary)), path);
  }

  void reportUnnamed(const Path &path, const Summary &summary) const {
    const QualType type = summary.root->getType();
    std::vector<PlacedNote> notes;
    // A pointer needs a length, which only the user knows.
    if (path.front() != nullptr && !type->isPointerType() && !type->isIncompleteArrayType()) {
      const std::string clause =
          (classify(path, summary) == Sharing::Shared ? "copy(" : "firstprivate(") + spell(path) +
          ")";
      const SourceLocation end =
          Lexer::getLocForEndOfToken(construct.pragma().tokens.end()[-2], 0,
                                     unit.context.getSourceManager(), unit.context.getLangOpts());
      notes.push_back(
          {end, explain::phrase(explain::Id::ClauseGoesHere, clause), {end, 0, " " + clause}});
    }
    unit.diagnostics.show(summary.uncovered->whole->getExprLoc(),
                          explain::message(type->isArithmeticType() ? explain::Id::DefaultNoneNumber
                                                                    : explain::Id::DefaultNone,
                                           spell(path)),
                          {}, notes);
  }

  [[nodiscard]] Sharing classify(const Path &path, const Summary &summary) const {
    const QualType type = summary.root->getType();
    if (path.front() == nullptr)
      return Sharing::Shared;
    if (summary.alwaysPrivatized)
      return Sharing::Private;
    const bool mapped = llvm::any_of(scope.named, [&](const NamedData &data) {
      return data.whole && data.path == path && data.clause != ClauseName::DevicePtr;
    });
    // Steps that run at once cannot share a counter, though programs write `create(i, j, k)`.
    if (mapped && type->isIntegerType() && llvm::is_contained(region.innerCounters, path))
      return Sharing::FirstPrivate;
    if (!type->isScalarType() || mapped || summary.atomic ||
        llvm::is_contained(region.results, path))
      return Sharing::Shared;
    if (directive.kind == ir::DirectiveKind::Kernels &&
        (!type->isPointerType() || summary.assigned))
      return Sharing::Shared;
    return Sharing::FirstPrivate;
  }

  void add(ir::Variable variable, const Path &path) {
    for (const NamedData &data : scope.named)
      if (data.path == path)
        (data.clause == ClauseName::DevicePtr ? variable.devicePointer : variable.inDataClause) =
            true;
    variable.isReduced = reduced.contains(path.front());
    directive.variables.push_back(std::move(variable));
  }

  Unit &unit;
  const Construct &construct;
  const RegionUses &region;
  const DataScope &scope;
  ir::Directive &directive;
  ObjectDescriber describer;
  llvm::DenseSet<const ValueDecl *> described;
  llvm::DenseSet<const ValueDecl *> inSharingClause;
  llvm::DenseSet<const ValueDecl *> reduced;
};

} // namespace

void describeSharing(Unit &unit, const Construct &construct, const RegionUses &region,
                     const DataScope &scope, MarkerBuilder &builder, ir::Directive &directive) {
  Classifier(unit, construct, region, scope, builder, directive).run();
}

} // namespace accord::frontend
