#include "frontend/builder.h"

#include <clang/AST/Attr.h>

namespace accord::frontend {

using namespace clang;

Expr *MarkerBuilder::integer(int64_t value) const {
  return IntegerLiteral::Create(context, llvm::APInt(64, value, /*isSigned=*/true), context.LongTy,
                                location);
}

Expr *MarkerBuilder::arithmetic(BinaryOperatorKind op, Expr *left, Expr *right) const {
  return BinaryOperator::Create(context, left, right, op, right->getType(), VK_PRValue, OK_Ordinary,
                                location, {});
}

Expr *MarkerBuilder::sizeOf(QualType type) const {
  if (type->isIncompleteType())
    return integer(type->isVoidType() ? 1 : 0);
  Expr *size = new (context)
      UnaryExprOrTypeTraitExpr(UETT_SizeOf, context.getTrivialTypeSourceInfo(type, location),
                               context.getSizeType(), location, location);
  return convert(size, context.LongTy, CK_IntegralCast);
}

Expr *MarkerBuilder::addressOf(Expr *object) const {
  return UnaryOperator::Create(context, object, UO_AddrOf,
                               context.getPointerType(object->getType()), VK_PRValue, OK_Ordinary,
                               location, false, {});
}

Expr *MarkerBuilder::dereference(Expr *pointer) const {
  return UnaryOperator::Create(context, pointer, UO_Deref, pointer->getType()->getPointeeType(),
                               VK_LValue, OK_Ordinary, location, false, {});
}

Expr *MarkerBuilder::element(Expr *container, Expr *index) const {
  const QualType type = container->getType();
  Expr *first = type->isArrayType()
                    ? convert(container, context.getArrayDecayedType(type), CK_ArrayToPointerDecay)
                    : valueOf(container);
  return dereference(arithmetic(BO_Add, index, first));
}

Expr *MarkerBuilder::valueOf(Expr *expression) const {
  if (expression->isPRValue())
    return expression;
  return convert(expression, expression->getType().getUnqualifiedType(), CK_LValueToRValue);
}

Expr *MarkerBuilder::once(Expr *expression) {
  if (!expression->HasSideEffects(context))
    return expression;
  if (expression->isGLValue())
    return dereference(once(addressOf(expression)));
  return valueOf(referTo(declareVariable(expression)));
}

ir::Operand MarkerBuilder::add(Expr *operand) {
  operands.push_back(operand->getType()->isPointerType()
                         ? convert(operand, context.VoidPtrTy, CK_BitCast)
                         : operand);
  return operands.size() - 1;
}

ir::Operand MarkerBuilder::addHandle() {
  VarDecl *handle = declareVariable(convert(integer(0), context.VoidPtrTy, CK_NullToPointer));
  handle->addAttr(CleanupAttr::CreateImplicit(
      context, declareFunction("accord_leave", context.VoidTy,
                               context.getPointerType(context.VoidPtrTy), false)));
  return add(addressOf(referTo(handle)));
}

Stmt *MarkerBuilder::beginAsDeclaration() {
  declareVariable(arithmetic(BO_Comma, callMarker(ir::beginMarker, operands), integer(0)));
  return declarations();
}

Stmt *MarkerBuilder::around(Stmt *statement, bool withEnd) {
  SmallVector<Stmt *> block;
  if (!variables.empty())
    block.push_back(declarations());
  block.append({withCleanups(callMarker(ir::beginMarker, operands)), statement});
  if (withEnd)
    block.push_back(callMarker(ir::endMarker));
  return CompoundStmt::Create(context, block, {}, location, statement->getEndLoc());
}

Expr *MarkerBuilder::iterate(Expr *condition) const {
  return arithmetic(BO_Comma, callMarker(ir::iterateMarker),
                    condition != nullptr ? condition : integer(1));
}

Expr *MarkerBuilder::atomic(Expr *object) const {
  Expr *address = addressOf(object);
  Expr *marked =
      call(declareFunction(ir::atomicMarker, context.VoidPtrTy, context.VoidPtrTy, false),
           convert(address, context.VoidPtrTy, CK_BitCast));
  return dereference(convert(marked, address->getType(), CK_BitCast));
}

Expr *MarkerBuilder::convert(Expr *value, QualType type, CastKind kind) const {
  return ImplicitCastExpr::Create(context, type, kind, value, nullptr, VK_PRValue, {});
}

Expr *MarkerBuilder::withCleanups(Expr *expression) const {
  return ExprWithCleanups::Create(context, expression, /*CleanupsHaveSideEffects=*/true, {});
}

Expr *MarkerBuilder::referTo(ValueDecl *declaration) const {
  declaration->setIsUsed();
  return DeclRefExpr::Create(context, {}, {}, declaration, false, location, declaration->getType(),
                             VK_LValue);
}

FunctionDecl *MarkerBuilder::declareFunction(StringRef name, QualType result, QualType parameter,
                                             bool variadic) const {
  FunctionProtoType::ExtProtoInfo prototype;
  prototype.Variadic = variadic;
  FunctionDecl *callee = FunctionDecl::Create(
      context, context.getTranslationUnitDecl(), location, location, &context.Idents.get(name),
      context.getFunctionType(result, parameter, prototype), nullptr, SC_Extern);
  callee->setParams(ParmVarDecl::Create(context, callee, location, location, nullptr, parameter,
                                        nullptr, SC_None, nullptr));
  callee->setImplicit();
  callee->addAttr(AsmLabelAttr::CreateImplicit(context, name));
  callee->addAttr(NoThrowAttr::CreateImplicit(context));
  callee->addAttr(NoDebugAttr::CreateImplicit(context));
  return callee;
}

Expr *MarkerBuilder::call(FunctionDecl *callee, ArrayRef<Expr *> arguments) const {
  Expr *pointer = convert(referTo(callee), context.getPointerType(callee->getType()),
                          CK_FunctionToPointerDecay);
  return CallExpr::Create(context, pointer, arguments, callee->getReturnType(), VK_PRValue,
                          location, {});
}

Expr *MarkerBuilder::callMarker(StringRef name, ArrayRef<Expr *> rest) const {
  SmallVector<Expr *> arguments = {integer(directiveId)};
  llvm::append_range(arguments, rest);
  return call(declareFunction(name, context.VoidTy, context.LongTy, name == ir::beginMarker),
              arguments);
}

VarDecl *MarkerBuilder::declareVariable(Expr *initial) {
  VarDecl *variable =
      VarDecl::Create(context, function, location, location, &context.Idents.get("accord"),
                      initial->getType(), nullptr, SC_None);
  variable->setImplicit();
  variable->addAttr(NoDebugAttr::CreateImplicit(context));
  variable->setInit(withCleanups(initial));
  variables.push_back(variable);
  return variable;
}

Stmt *MarkerBuilder::declarations() {
  return new (context) DeclStmt(DeclGroupRef::Create(context, variables.data(), variables.size()),
                                location, location);
}

} // namespace accord::frontend
