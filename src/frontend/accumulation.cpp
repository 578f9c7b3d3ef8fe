#include "frontend/accumulation.h"

#include <llvm/ADT/StringSwitch.h>

namespace accord::frontend {
namespace {

using namespace clang;
using Operator = ir::ReductionOperator;

/// A built-in operator, or one of std::complex.
struct Binary {
  BinaryOperatorKind op;
  Expr *left;
  Expr *right;
};

std::optional<Binary> asBinary(Expr *expression) {
  Expr *e = bare(expression);
  if (auto *op = dyn_cast<BinaryOperator>(e))
    return Binary{op->getOpcode(), op->getLHS(), op->getRHS()};
  auto *call = dyn_cast<CXXOperatorCallExpr>(e);
  if (call != nullptr && call->isInfixBinaryOp() && isStdComplex(call->getType()))
    return Binary{BinaryOperator::getOverloadedOpcode(call->getOperator()), call->getArg(0),
                  call->getArg(1)};
  return std::nullopt;
}

std::optional<Operator> reductionFor(BinaryOperatorKind op) {
  switch (op) {
  case BO_Add:
  case BO_Sub:
    return Operator::Add;
  case BO_Mul:
    return Operator::Multiply;
  case BO_And:
    return Operator::BitAnd;
  case BO_Or:
    return Operator::BitOr;
  case BO_Xor:
    return Operator::BitXor;
  case BO_LAnd:
    return Operator::And;
  case BO_LOr:
    return Operator::Or;
  default:
    return std::nullopt;
  }
}

/// Max or Min for the library's functions of those meanings.
std::optional<Operator> reductionFor(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  if (callee == nullptr || callee->getIdentifier() == nullptr || call->getNumArgs() != 2)
    return std::nullopt;
  StringRef name = callee->getName();
  name.consume_front("__builtin_");
  if (!callee->isInStdNamespace() && !name.starts_with("f"))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<Operator>>(name)
      .Cases({"max", "fmax", "fmaxf", "fmaxl"}, Operator::Max)
      .Cases({"min", "fmin", "fminf", "fminl"}, Operator::Min)
      .Default(std::nullopt);
}

class Matcher {
public:
  Matcher(const ASTContext &context, Expr *target)
      : context(context), target(target), type(target->getType()) {}

  /// `statement` assigns to the target, and only if `guard` holds when there is one.
  std::optional<Accumulation> match(Expr *statement, Expr *guard) {
    if (type.isVolatileQualified() || type->isEnumeralType() ||
        !(type->isArithmeticType() || isStdComplex(type)))
      return std::nullopt;
    mentions = {target};
    const std::optional<Operator> op = findOperator(statement, guard);
    // A bool does not wrap around, so sums and products of it depend on the order.
    const bool wraps = op == Operator::Add || op == Operator::Multiply || op == Operator::BitXor;
    if (!op || (type->isBooleanType() && wraps))
      return std::nullopt;
    return Accumulation{*op, mentions};
  }

private:
  std::optional<Operator> findOperator(Expr *statement, Expr *guard) {
    if (isa<UnaryOperator>(statement) && guard == nullptr)
      return Operator::Add;
    const std::optional<Binary> assignment = asBinary(statement);
    if (!assignment)
      return std::nullopt;
    if (guard != nullptr)
      return assignment->op == BO_Assign ? matchChoice(guard, assignment->right, target)
                                         : std::nullopt;
    if (assignment->op == BO_Assign)
      return matchValue(assignment->right);
    if (truncates(assignment->right))
      return std::nullopt;
    return reductionFor(BinaryOperator::getOpForCompoundAssignment(assignment->op));
  }

  /// Storing it in the target would drop a fraction or an imaginary part at every step.
  bool truncates(const Expr *value) const {
    if (type->isIntegerType())
      return !value->getType()->isIntegralOrEnumerationType();
    return type->isRealFloatingType() && value->getType()->isAnyComplexType();
  }

  /// Comparing `value` with the target orders them as the target's own type would.
  bool comparesExactly(Expr *value) const {
    return !type->isIntegerType() || context.hasSameUnqualifiedType(value->getType(), type) ||
           context.hasSameUnqualifiedType(bare(value)->getType(), type);
  }

  bool takeMention(Expr *e) {
    if (!same(context, e, target))
      return false;
    mentions.push_back(bare(e));
    return true;
  }

  /// The operator by which `value` combines the target with other things.
  std::optional<Operator> matchValue(Expr *value) {
    Expr *e = bare(value);
    if (truncates(e))
      return std::nullopt;
    if (auto *choice = dyn_cast<ConditionalOperator>(e))
      return matchChoice(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());

    std::optional<Operator> op;
    SmallVector<Expr *, 2> candidates;
    if (const std::optional<Binary> binary = asBinary(e)) {
      // Whether the right side of && or || runs would depend on the order.
      if (BinaryOperator::isLogicalOp(binary->op) && hasEffects(binary->right))
        return std::nullopt;
      op = reductionFor(binary->op);
      candidates = {binary->left};
      if (binary->op != BO_Sub)
        candidates.push_back(binary->right);
    } else if (auto *call = dyn_cast<CallExpr>(e); call != nullptr && comparesExactly(call)) {
      op = reductionFor(call);
      candidates.assign(call->arg_begin(), call->arg_end());
    }
    const auto holdsTarget = [&](Expr *operand) {
      return takeMention(operand) || matchValue(operand) == op;
    };
    const size_t known = mentions.size();
    for (Expr *operand : candidates) {
      if (op && holdsTarget(operand))
        return op;
      mentions.truncate(known);
    }
    return std::nullopt;
  }

  /// `condition ? chosen : otherwise`, where the condition compares the same two values.
  std::optional<Operator> matchChoice(Expr *condition, Expr *chosen, Expr *otherwise) {
    const std::optional<Binary> test = asBinary(condition);
    if (!test || !BinaryOperator::isRelationalOp(test->op) || hasEffects(condition))
      return std::nullopt;
    const bool choosesLeft =
        same(context, test->left, chosen) && same(context, test->right, otherwise);
    const bool choosesRight =
        same(context, test->right, chosen) && same(context, test->left, otherwise);
    if (!choosesLeft && !choosesRight)
      return std::nullopt;
    const bool targetIsLeft = takeMention(test->left);
    if ((!targetIsLeft && !takeMention(test->right)) ||
        !comparesExactly(targetIsLeft ? test->right : test->left))
      return std::nullopt;
    takeMention(targetIsLeft == choosesLeft ? chosen : otherwise);
    const bool leftIsGreater = test->op == BO_GT || test->op == BO_GE;
    return leftIsGreater == choosesLeft ? Operator::Max : Operator::Min;
  }

  bool hasEffects(const Expr *e) const {
    return e->HasSideEffects(context, /*IncludePossibleEffects=*/false);
  }

  const ASTContext &context;
  Expr *target;
  QualType type;
  SmallVector<Expr *, 3> mentions;
};

} // namespace

std::optional<Accumulation> matchAccumulation(const ASTContext &context, Stmt *statement) {
  Expr *guard = nullptr;
  if (auto *branch = dyn_cast<IfStmt>(statement);
      branch != nullptr && branch->getElse() == nullptr) {
    guard = branch->getCond();
    statement = unwrapped(branch->getThen());
  }
  auto *expression = dyn_cast<Expr>(statement);
  Expr *target = expression != nullptr ? assignedBy(bare(expression)) : nullptr;
  if (target == nullptr || target->refersToBitField())
    return std::nullopt;
  return Matcher(context, target).match(bare(expression), guard);
}

} // namespace accord::frontend
