#include "frontend/clauses.h"

#include "frontend/objects.h"
#include "image/abi.h"

namespace accord::frontend {
namespace {

using namespace clang;
using enum ClauseName;

/// `present(p)` and `no_create(p)` ask about what a pointer points to, as nvc's users expect,
/// unless the pointer itself was put on the device. So it is with an array of unknown size.
bool asksAboutElements(const Reference &reference, const DataScope &scope) {
  Expr *base = reference.base();
  if (!ClauseSet{Present, NoCreate}.has(reference.clause->name) || reference.hasSections() ||
      isa<CXXThisExpr>(base) || isArrayParameter(base))
    return false;
  const std::optional<Access> access = accessOf(base);
  const bool onDevice =
      access && llvm::any_of(scope.named, [&](const NamedData &data) {
        return data.whole && data.path == access->path && data.clause != DevicePtr;
      });
  return base->getType()->isIncompleteArrayType() ||
         (base->getType()->isPointerType() && !onDevice);
}

/// An object that has a constructor, such as a vector, is no good as bytes that were never set: the
/// device would follow its pointers, and `copyout` would then put them in the host's object. So it
/// is copied in, where the clause would only make room for it.
abi::Action keepingObjectWhole(abi::Action action, const Reference &reference,
                               const ir::Directive &directive) {
  const Expr *base = reference.base();
  const bool isThis = isa<CXXThisExpr>(base);
  const CXXRecordDecl *record =
      isThis ? base->getType()->getPointeeCXXRecordDecl() : base->getType()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || (reference.hasSections() && !isThis) ||
      (record->isAggregate() && record->isTriviallyCopyable()) || reference.clause->modified ||
      directive.kind == ir::DirectiveKind::ExitData || directive.kind == ir::DirectiveKind::Declare)
    return action;
  if (action == abi::Action::Create)
    return abi::Action::CopyIn;
  return action == abi::Action::CopyOut ? abi::Action::Copy : action;
}

void describeData(Unit &unit, const Construct &construct, MarkerBuilder &builder, DataScope &scope,
                  ir::Directive &directive) {
  ObjectDescriber describer(unit.context, builder, unit.diagnostics);
  const ClauseSet clauses = {Copy,   CopyIn, CopyOut,        Create, NoCreate, Present, Delete,
                             Attach, Detach, DeviceResident, Link,   Host,     Device,  DevicePtr};
  for (const Reference &reference : construct.references(clauses)) {
    Expr *base = reference.base();
    const ClauseName clause = reference.clause->name;
    const bool pointee = asksAboutElements(reference, scope);
    if (const std::optional<Access> access = containerOf(base)) {
      const bool whole = access->whole == base && !reference.hasSections() && !pointee &&
                         !isArrayParameter(base) && clause != Attach;
      scope.named.push_back({access->path, clause, whole});
    }
    // `extern double a[];` in a header: the file that defines the array knows its size.
    if (directive.kind == ir::DirectiveKind::Declare && !reference.hasSections() &&
        base->getType()->isIncompleteArrayType())
      continue;
    if (const std::optional<abi::Action> action = dataAction(clause); !action)
      describer.checkPointer(reference);
    else if (std::optional<ir::DataClause> data = describer.data(
                 construct, reference, keepingObjectWhole(*action, reference, directive), pointee))
      directive.data.push_back(std::move(*data));
  }
  for (const Reference &reference : distinctReferences(unit, construct, {UseDevice}))
    if (std::optional<ir::Variable> variable = describer.deviceAddress(reference))
      directive.variables.push_back(std::move(*variable));
}

/// Null without `if` or `self`.
Expr *conditionOf(const Construct &construct, const MarkerBuilder &builder) {
  const Clause *onlyIf = construct.syntax().find(If);
  const Clause *self = construct.syntax().find(Self);
  Expr *condition = onlyIf != nullptr ? construct.value(onlyIf->values.front()) : nullptr;
  if (self == nullptr)
    return condition;
  Expr *onHost = self->values.empty() ? builder.integer(1) : construct.value(self->values.front());
  Expr *onDevice = builder.arithmetic(BO_Xor, onHost, builder.integer(1));
  return condition != nullptr ? builder.arithmetic(BO_And, condition, onDevice) : onDevice;
}

void describeSetting(const Construct &construct, const Clause &clause, MarkerBuilder &builder,
                     DataScope &scope, ir::Directive &directive) {
  const auto first = [&] { return construct.value(clause.values.front()); };
  switch (clause.name) {
  case Async:
    directive.async =
        builder.add(clause.values.empty() ? builder.integer(abi::asyncNoValue) : first());
    break;
  case Wait:
    directive.waitsForAll |= clause.values.empty();
    if (clause.selector)
      directive.deviceNumber = builder.add(construct.value(*clause.selector));
    for (const ExpressionIndex queue : clause.values)
      directive.waits.push_back(builder.add(construct.value(queue)));
    break;
  case NumGangs: {
    Expr *product = first();
    for (const ExpressionIndex size : llvm::drop_begin(clause.values))
      product = builder.arithmetic(BO_Mul, product, construct.value(size));
    directive.gangs = builder.add(product);
    break;
  }
  case DeviceNum:
    directive.deviceNumber = builder.add(first());
    break;
  case DefaultAsync:
    directive.defaultAsync = builder.add(first());
    break;
  case Default:
    scope.byDefault =
        clause.word == "none" ? DataScope::Default::None : DataScope::Default::Present;
    break;
  default:
    break;
  }
}

} // namespace

bool checkNumbers(Unit &unit, const Construct &construct) {
  bool valid = true;
  for (const auto &[index, expression] : llvm::enumerate(construct.syntax().expressions)) {
    if (expression.role != Expression::Role::Integer)
      continue;
    const Expr *written =
        cast<CStyleCastExpr>(construct.value(index)->IgnoreImplicit())->getSubExprAsWritten();
    // A class got here through a conversion of its own.
    if (const QualType type = written->getType();
        !type->isIntegralOrEnumerationType() && !type->isRecordType() && !type->isAtomicType()) {
      unit.diagnostics.report(written->getBeginLoc(), explain::Id::IntegerExpected,
                              type.getAsString(unit.context.getPrintingPolicy()));
      valid = false;
    }
  }
  for (const Clause &clause : construct.syntax().clauses) {
    if (!ClauseSet{NumGangs, NumWorkers, VectorLength, Tile}.has(clause.name))
      continue;
    for (const ExpressionIndex size : clause.values)
      if (construct.constant(unit.context, size).value_or(1) < 0)
        unit.diagnostics.report(construct.value(size)->getBeginLoc(), explain::Id::NegativeSize,
                                spelling(clause.name));
  }
  return valid;
}

void describeClauses(Unit &unit, const Construct &construct, MarkerBuilder &builder,
                     DataScope &scope, ir::Directive &directive) {
  if (Expr *condition = conditionOf(construct, builder))
    directive.condition = builder.add(condition);
  for (const Clause &clause : construct.syntax().clauses)
    describeSetting(construct, clause, builder, scope, directive);
  directive.deviceTypes = construct.syntax().deviceTypes;
  directive.finalize = construct.syntax().has(Finalize);
  directive.ifPresent = construct.syntax().has(IfPresent);
  directive.defaultPresent =
      isCompute(construct.name()) && scope.byDefault == DataScope::Default::Present;
  describeData(unit, construct, builder, scope, directive);
}

std::vector<Reference> distinctReferences(Unit &unit, const Construct &construct,
                                          ClauseSet clauses) {
  std::vector<Reference> distinct;
  llvm::StringMap<const Clause *> seen;
  for (Reference &reference : construct.references(clauses)) {
    const Clause *clause = reference.clause;
    const auto [earlier, isNew] = seen.try_emplace(reference.syntax->text, clause);
    if (isNew)
      distinct.push_back(std::move(reference));
    else if (earlier->second->name != clause->name || earlier->second->op != clause->op)
      unit.diagnostics.report(reference.base()->getBeginLoc(), explain::Id::TwoSharingClauses,
                              reference.syntax->text, spelling(earlier->second->name),
                              spelling(clause->name));
  }
  return distinct;
}

} // namespace accord::frontend
