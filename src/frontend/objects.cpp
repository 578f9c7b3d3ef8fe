#include "frontend/objects.h"

#include "frontend/inner_pointers.h"

#include <clang/AST/RecordLayout.h>

namespace accord::frontend {

using namespace clang;
using explain::Id;

namespace {

constexpr unsigned maxReductionFields = 1024;

/// The type as it was written, before an array parameter became a pointer.
QualType writtenType(const Expr *expression) {
  const auto *reference = dyn_cast<DeclRefExpr>(expression);
  const auto *parameter =
      reference != nullptr ? dyn_cast<ParmVarDecl>(reference->getDecl()) : nullptr;
  return parameter != nullptr && parameter->getOriginalType()->isArrayType()
             ? parameter->getOriginalType()
             : expression->getType();
}

bool isStorage(const Expr *expression) {
  return expression->isLValue() && expression->getObjectKind() == OK_Ordinary &&
         !expression->getType()->isFunctionType();
}

/// What a private copy or a reduction of the reference is made of.
QualType elementType(const ASTContext &context, const Reference &reference) {
  return context.getBaseElementType(writtenType(reference.levels.back()));
}

ir::Shape shapeOf(QualType type) {
  if (type->isPointerType() || type->isNullPtrType())
    return ir::Shape::Pointer;
  if (type->isIntegralOrEnumerationType())
    return ir::Shape::Integer;
  return type->isRealFloatingType() ? ir::Shape::Float : ir::Shape::Aggregate;
}

std::optional<ir::NumberKind> numberKind(QualType type) {
  if (type->isBooleanType())
    return ir::NumberKind::Bool;
  if (type->isIntegralOrEnumerationType())
    return type->isSignedIntegerOrEnumerationType() ? ir::NumberKind::Signed
                                                    : ir::NumberKind::Unsigned;
  if (type->isRealFloatingType())
    return ir::NumberKind::Float;
  if (type->isComplexType() || isStdComplex(type))
    return ir::NumberKind::Complex;
  return std::nullopt;
}

bool applies(ir::ReductionOperator op, ir::NumberKind kind) {
  using enum ir::ReductionOperator;
  if (kind == ir::NumberKind::Complex)
    return op == Add || op == Multiply;
  return kind != ir::NumberKind::Float || (op != BitAnd && op != BitOr && op != BitXor);
}

/// Lists the numbers in a `type` at `offset`. Returns the type that cannot be reduced, if any.
QualType addFields(const ASTContext &context, QualType type, uint64_t offset,
                   ir::Reduction &reduction) {
  const auto bytesOf = [&](QualType of) {
    return static_cast<uint64_t>(context.getTypeSizeInChars(of).getQuantity());
  };
  if (const std::optional<ir::NumberKind> kind = numberKind(type)) {
    reduction.fields.push_back({offset, *kind, static_cast<unsigned>(bytesOf(type))});
    return applies(reduction.op, *kind) ? QualType() : type;
  }

  SmallVector<std::pair<QualType, uint64_t>> parts;
  const RecordDecl *record = type->getAsRecordDecl();
  if (const ConstantArrayType *array = context.getAsConstantArrayType(type)) {
    for (uint64_t i = 0; i < std::min<uint64_t>(array->getZExtSize(), maxReductionFields + 1); ++i)
      parts.emplace_back(array->getElementType(), i * bytesOf(array->getElementType()));
  } else if (record != nullptr && !record->isUnion() && type.isTriviallyCopyableType(context)) {
    const ASTRecordLayout &layout = context.getASTRecordLayout(record);
    if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
      for (const CXXBaseSpecifier &base : derived->bases())
        parts.emplace_back(
            base.getType(),
            layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity());
    for (const FieldDecl *field : record->fields()) {
      if (field->isBitField())
        return type;
      parts.emplace_back(field->getType(),
                         layout.getFieldOffset(field->getFieldIndex()) / context.getCharWidth());
    }
  } else {
    return type;
  }
  for (const auto &[partType, partOffset] : parts) {
    const QualType refused = addFields(context, partType, offset + partOffset, reduction);
    if (!refused.isNull() || reduction.fields.size() > maxReductionFields)
      return refused;
  }
  return {};
}

} // namespace

bool isArrayParameter(const Expr *expression) {
  const QualType type = writtenType(expression);
  return expression->getType()->isPointerType() && type->isArrayType() &&
         !type->isIncompleteArrayType();
}

bool ObjectDescriber::fail(const Reference &reference, Id id, const auto &...more) {
  diagnostics.report(reference.base()->getBeginLoc(), id, reference.syntax->text, more...);
  return false;
}

std::string ObjectDescriber::spell(QualType type) const {
  return type.getAsString(context.getPrintingPolicy());
}

ir::Object ObjectDescriber::whole(Expr *expression, std::string name) {
  if (isa<CXXThisExpr>(expression))
    expression = builder.dereference(expression);
  ir::Object object;
  object.name = std::move(name);
  object.base = builder.add(builder.addressOf(expression));
  object.bytes = builder.add(builder.sizeOf(expression->getType()));
  return object;
}

ir::Object ObjectDescriber::pointedTo(Expr *pointer, std::string name) {
  ir::Object object;
  object.name = std::move(name);
  if (pointer->isLValue()) {
    pointer = builder.once(pointer);
    object.pointer = builder.add(builder.addressOf(pointer));
  }
  object.base = builder.add(builder.valueOf(pointer));
  object.bytes = builder.add(builder.integer(0));
  return object;
}

/// The number of elements; null if the type does not say.
Expr *ObjectDescriber::extentOf(const Expr *container) {
  const ArrayType *array = context.getAsArrayType(writtenType(container));
  if (const auto *fixed = dyn_cast_or_null<ConstantArrayType>(array))
    return builder.integer(fixed->getSExtSize());
  if (!isa_and_nonnull<VariableArrayType>(array))
    return nullptr;
  return builder.arithmetic(BO_Div, builder.sizeOf(QualType(array, 0)),
                            builder.sizeOf(array->getElementType()));
}

bool ObjectDescriber::addSection(ir::Object &object, const Construct &construct,
                                 const Reference &reference, size_t level) {
  const SectionSyntax &syntax = reference.syntax->sections[level];
  const Expr *container = reference.levels[level];
  const Expr *element = reference.levels[level + 1];
  if (level > 0 && container->getType()->isPointerType())
    object.sections.back().holdsPointers = true;
  else if ((level > 0 && !container->getType()->isArrayType()) ||
           (!isStorage(element) && !element->getType()->isVoidType()))
    return fail(reference, Id::ScatteredSection, spelling(reference.clause->name));

  Expr *lower = syntax.lower ? builder.once(construct.value(*syntax.lower)) : builder.integer(0);
  Expr *length = syntax.length ? builder.once(construct.value(*syntax.length)) : builder.integer(1);
  if (!syntax.length && !syntax.single) {
    Expr *extent = extentOf(container);
    if (extent == nullptr)
      return fail(reference, Id::SizeUnknown, reference.syntax->baseText);
    length = builder.arithmetic(BO_Sub, extent, lower);
  }

  Expr::EvalResult count;
  if (length->EvaluateAsInt(count, context)) {
    const ConstantArrayType *array = context.getAsConstantArrayType(container->getType());
    const int64_t first = syntax.lower ? construct.constant(context, *syntax.lower).value_or(0) : 0;
    // A last member of one element or none is the old way to write a flexible array.
    const bool bounded = array != nullptr && array->getZExtSize() > 1;
    if (count.Val.getInt() < 0 ||
        (bounded && (first < 0 || count.Val.getInt() > array->getSExtSize() - first)))
      return fail(reference, Id::SectionOutOfBounds);
  }
  object.sections.push_back(
      {builder.add(lower), builder.add(length), builder.add(builder.sizeOf(element->getType()))});
  return true;
}

std::optional<ir::Object> ObjectDescriber::object(const Construct &construct,
                                                  const Reference &reference) {
  Expr *base = reference.base();
  const std::string &name = reference.syntax->text;
  const bool throughPointer =
      base->getType()->isPointerType() && (reference.hasSections() || isArrayParameter(base));
  Expr *storage =
      reference.hasSections() && base->getType()->isRecordType() ? reference.levels[1] : base;
  if (!throughPointer && !isStorage(storage) && !isa<CXXThisExpr>(storage)) {
    fail(reference, Id::NotAVariable, spelling(reference.clause->name));
    return std::nullopt;
  }
  if (!reference.hasSections() && base->getType()->isIncompleteType()) {
    fail(reference, Id::SizeUnknown, name);
    return std::nullopt;
  }

  ir::Object object = throughPointer ? pointedTo(base, name) : whole(storage, name);
  if (throughPointer && !reference.hasSections())
    object.sections.push_back({builder.add(builder.integer(0)), builder.add(extentOf(base)),
                               builder.add(builder.sizeOf(base->getType()->getPointeeType()))});
  for (size_t level = 0; level < reference.syntax->sections.size(); ++level)
    if (!addSection(object, construct, reference, level))
      return std::nullopt;
  return object;
}

/// An object that each thread has a copy of, so the passes must be able to find its uses.
std::optional<ir::Object> ObjectDescriber::copiedObject(const Construct &construct,
                                                        const Reference &reference) {
  const std::string_view clause = spelling(reference.clause->name);
  if (reference.hasSections() &&
      (reference.base()->getType()->isRecordType() || isa<CallExpr>(reference.base()))) {
    fail(reference, Id::CannotPrivatize);
    return std::nullopt;
  }
  if (!containerOf(reference.base())) {
    fail(reference, Id::NotAVariable, clause);
    return std::nullopt;
  }
  std::optional<ir::Object> copied = object(construct, reference);
  if (copied && llvm::any_of(copied->sections,
                             [](const ir::Section &section) { return section.holdsPointers; })) {
    fail(reference, Id::ScatteredSection, clause);
    return std::nullopt;
  }
  return copied;
}

ir::Variable ObjectDescriber::variable(Expr *expression, std::string name, ir::Sharing sharing) {
  ir::Variable variable;
  variable.object = whole(expression, std::move(name));
  variable.sharing = sharing;
  variable.shape =
      isa<CXXThisExpr>(expression) ? ir::Shape::Aggregate : shapeOf(expression->getType());
  variable.restricted = expression->getType().isRestrictQualified();
  variable.pointers = innerPointersOf(context, expression, variable.object.name);
  return variable;
}

std::optional<ir::Variable> ObjectDescriber::privateVariable(const Construct &construct,
                                                             const Reference &reference) {
  std::optional<ir::Object> copied = copiedObject(construct, reference);
  if (!copied)
    return std::nullopt;
  if (const QualType element = elementType(context, reference);
      element->isRecordType() && !element.isTriviallyCopyableType(context)) {
    fail(reference, Id::PrivateNotCopyable, spell(element));
    return std::nullopt;
  }
  ir::Variable variable;
  variable.object = std::move(*copied);
  variable.sharing = reference.clause->name == ClauseName::Private ? ir::Sharing::Private
                                                                   : ir::Sharing::FirstPrivate;
  if (variable.object.sections.empty() && !isa<CXXThisExpr>(reference.base())) {
    variable.shape = shapeOf(reference.base()->getType());
    variable.restricted = reference.base()->getType().isRestrictQualified();
    variable.pointers = innerPointersOf(context, reference.base(), variable.object.name);
  }
  return variable;
}

std::optional<ir::Variable> ObjectDescriber::deviceAddress(const Reference &reference) {
  Expr *base = reference.base();
  if (!isStorage(base) || !containerOf(base) ||
      (reference.hasSections() && base->getType()->isRecordType())) {
    fail(reference, Id::NotAVariable, spelling(reference.clause->name));
    return std::nullopt;
  }
  if (!base->getType()->isPointerType())
    return variable(base, reference.syntax->baseText, ir::Sharing::Shared);
  ir::Variable pointer;
  pointer.object = pointedTo(base, reference.syntax->baseText);
  pointer.sharing = ir::Sharing::FirstPrivate;
  pointer.shape = ir::Shape::Pointer;
  return pointer;
}

bool ObjectDescriber::checkPointer(const Reference &reference) {
  const bool onDevice = reference.clause->name == ClauseName::DevicePtr;
  const Expr *named = onDevice ? reference.base() : reference.levels.back();
  const QualType type = named->getType();
  if (!type->isPointerType() && !(onDevice && type->isArrayType()))
    return fail(reference, Id::PointerExpected, spelling(reference.clause->name), spell(type));
  return isStorage(named) || fail(reference, Id::NotAVariable, spelling(reference.clause->name));
}

std::optional<ir::DataClause> ObjectDescriber::data(const Construct &construct,
                                                    const Reference &reference, abi::Action action,
                                                    bool pointee) {
  Expr *base = reference.base();
  ir::DataClause clause{action, {}, reference.clause->modified && action != abi::Action::CopyIn};
  if (action == abi::Action::Attach || action == abi::Action::Detach) {
    const std::vector<SectionSyntax> &sections = reference.syntax->sections;
    if (!checkPointer(reference))
      return std::nullopt;
    if (sections.size() > 1 ||
        (sections.size() == 1 && (!sections[0].single || base->getType()->isRecordType()))) {
      fail(reference, Id::NotAVariable, spelling(reference.clause->name));
      return std::nullopt;
    }
    if (const auto index = sections.empty() ? std::nullopt : sections[0].lower)
      base = builder.element(base, construct.value(*index));
    clause.object = whole(base, reference.syntax->text);
    clause.object.pointer = clause.object.base;
  } else if (pointee) {
    clause.object = base->getType()->isPointerType() ? pointedTo(base, reference.syntax->text)
                                                     : whole(base, reference.syntax->text);
    const ir::Operand one = builder.add(builder.integer(1));
    clause.object.sections.push_back({builder.add(builder.integer(0)), one, one});
  } else if (std::optional<ir::Object> named = object(construct, reference)) {
    clause.object = std::move(*named);
  } else {
    return std::nullopt;
  }
  return clause;
}

std::optional<ir::Reduction> ObjectDescriber::reduction(const Construct &construct,
                                                        const Reference &reference) {
  std::optional<ir::Object> copied = copiedObject(construct, reference);
  if (!copied)
    return std::nullopt;
  const QualType element = elementType(context, reference);
  ir::Reduction reduction{std::move(*copied), reference.clause->op, 0, {}};
  if (const QualType refused = addFields(context, element, 0, reduction);
      !refused.isNull() || element.isConstQualified()) {
    fail(reference, Id::ReductionType, spell(refused.isNull() ? element : refused),
         spelling(reduction.op));
    return std::nullopt;
  }
  if (reduction.fields.size() > maxReductionFields) {
    diagnostics.report(reference.base()->getBeginLoc(), Id::DirectiveLimit, maxReductionFields,
                       "numbers in a struct to reduce");
    return std::nullopt;
  }
  reduction.elementBytes = context.getTypeSizeInChars(element).getQuantity();
  return reduction;
}

ir::Reduction ObjectDescriber::reduction(const Access &access, ir::ReductionOperator op) {
  const QualType type = access.whole->getType();
  ir::Reduction reduction{whole(access.whole, frontend::spell(access.path)), op, 0, {}};
  reduction.elementBytes = context.getTypeSizeInChars(type).getQuantity();
  addFields(context, type, 0, reduction);
  return reduction;
}

} // namespace accord::frontend
