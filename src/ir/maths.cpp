#include "ir/maths.h"

#include <llvm/IR/Function.h>

using namespace llvm;

namespace accord::ir {

std::optional<StringRef> mathsFunctionOf(const Function &function) {
  static constexpr std::array<StringLiteral, 46> names = {
      "acos",      "acosh", "asin",      "asinh", "atan",   "atan2",    "atanh", "cbrt",
      "ceil",      "cos",   "cosh",      "erf",   "erfc",   "copysign", "exp",   "exp10",
      "exp2",      "expm1", "fabs",      "fdim",  "floor",  "fma",      "fmax",  "fmin",
      "fmod",      "hypot", "ilogb",     "ldexp", "log",    "lgamma",   "log10", "log1p",
      "log2",      "logb",  "pow",       "rint",  "round",  "sin",      "sinh",  "sqrt",
      "nextafter", "tan",   "remainder", "tanh",  "tgamma", "trunc"};
  if (!function.isDeclarationForLinker() || function.arg_empty())
    return std::nullopt;
  const Type *type = function.getArg(0)->getType();
  if (!type->isFloatTy() && !type->isDoubleTy())
    return std::nullopt;

  StringRef name = function.getName();
  if (name.consume_front("llvm."))
    name = name.take_until([](char c) { return c == '.'; });
  else if (type->isFloatTy() && !name.consume_back("f"))
    return std::nullopt;
  return is_contained(names, name) ? std::optional(name) : std::nullopt;
}

bool isOneInstruction(StringRef name) {
  return is_contained({"ceil", "copysign", "fabs", "floor", "fma", "fmax", "fmin", "rint", "round",
                       "sqrt", "trunc"},
                      name);
}

} // namespace accord::ir
