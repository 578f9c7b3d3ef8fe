#include "targets/gpu/maths.h"

#include "ir/maths.h"
#include "targets/gpu/library_calls.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

/// Calls the C function that suits the first argument's type.
Value *callC(IRBuilderBase &builder, StringRef name, Type *result, ArrayRef<Value *> arguments) {
  return callNamed(builder, (name + (arguments[0]->getType()->isFloatTy() ? "f" : "")).str(),
                   result, arguments);
}

/// For an intrinsic that returns a pair, where C returns one half through a pointer.
Value *callForPair(IRBuilderBase &builder, StringRef name, IntrinsicInst &call) {
  Value *x = call.getArgOperand(0);
  Type *second = call.getType()->getStructElementType(1);
  Value *slot = new AllocaInst(second, 0, "", call.getFunction()->getEntryBlock().begin());
  Value *pair = builder.CreateInsertValue(PoisonValue::get(call.getType()),
                                          callC(builder, name, x->getType(), {x, slot}), 0);
  return builder.CreateInsertValue(pair, builder.CreateLoad(second, slot), 1);
}

bool isWide(const Type *type) {
  return type->isIntegerTy() && type->getIntegerBitWidth() > 64 &&
         type->getIntegerBitWidth() <= 128;
}

/// The top 64 bits are converted, with the lowest set if any bit was lost, so that it rounds once.
Value *wideToFloat(IRBuilderBase &builder, Value *x, Type *type, bool isSigned) {
  Type *word = builder.getInt64Ty();
  x = builder.CreateIntCast(x, builder.getInt128Ty(), isSigned);
  Value *isNegative = isSigned ? builder.CreateIsNeg(x) : builder.getFalse();
  x = builder.CreateSelect(isNegative, builder.CreateNeg(x), x);
  Value *zeros = builder.CreateBinaryIntrinsic(
      Intrinsic::ctlz, builder.CreateTrunc(builder.CreateLShr(x, 64), word), builder.getFalse());
  Value *lost = builder.CreateZExt(builder.CreateSub(builder.getInt64(64), zeros), x->getType());
  Value *top = builder.CreateLShr(x, lost);
  Value *isInexact = builder.CreateICmpNE(builder.CreateShl(top, lost), x);
  top = builder.CreateOr(top, builder.CreateZExt(isInexact, x->getType()));
  Value *size = callC(builder, "ldexp", type,
                      {builder.CreateUIToFP(builder.CreateTrunc(top, word), type),
                       builder.CreateTrunc(lost, builder.getInt32Ty())});
  return builder.CreateSelect(isNegative, builder.CreateFNeg(size), size);
}

Value *floatToWide(IRBuilderBase &builder, Value *x, Type *type) {
  const auto toInteger = [&](Value *part) {
    return builder.CreateZExt(builder.CreateFPToUI(part, builder.getInt64Ty()), type);
  };
  const auto times = [&](Value *value, double factor) {
    return builder.CreateFMul(value, ConstantFP::get(x->getType(), factor));
  };
  Value *size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, x);
  Value *high = builder.CreateUnaryIntrinsic(Intrinsic::trunc, times(size, 0x1p-64));
  Value *low = toInteger(builder.CreateFSub(size, times(high, 0x1p64)));
  Value *whole = builder.CreateOr(builder.CreateShl(toInteger(high), 64), low);
  Value *isNegative = builder.CreateFCmpOLT(x, ConstantFP::getZero(x->getType()));
  return builder.CreateSelect(isNegative, builder.CreateNeg(whole), whole);
}

Value *lower(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  Type *type = instruction.getType();
  if (instruction.getOpcode() == Instruction::FRem)
    return callC(builder, "fmod", type, {instruction.getOperand(0), instruction.getOperand(1)});
  if (isa<SIToFPInst, UIToFPInst>(instruction) && isWide(instruction.getOperand(0)->getType()))
    return wideToFloat(builder, instruction.getOperand(0), type, isa<SIToFPInst>(instruction));
  if (isa<FPToSIInst, FPToUIInst>(instruction) && isWide(type))
    return floatToWide(builder, instruction.getOperand(0), type);
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call || call->arg_empty())
    return nullptr;
  Value *x = call->getArgOperand(0);
  switch (call->getIntrinsicID()) {
  case Intrinsic::frexp:
    return callForPair(builder, "frexp", *call);
  case Intrinsic::modf:
    return callForPair(builder, "modf", *call);
  case Intrinsic::sincos: {
    Value *pair = builder.CreateInsertValue(PoisonValue::get(type),
                                            builder.CreateUnaryIntrinsic(Intrinsic::sin, x), 0);
    return builder.CreateInsertValue(pair, builder.CreateUnaryIntrinsic(Intrinsic::cos, x), 1);
  }
  case Intrinsic::powi:
    return callC(builder, "pow", type, {x, builder.CreateSIToFP(call->getArgOperand(1), type)});
  case Intrinsic::lround:
  case Intrinsic::llround:
    return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(Intrinsic::round, x), type);
  case Intrinsic::lrint:
  case Intrinsic::llrint:
    return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(Intrinsic::rint, x), type);
  case Intrinsic::nearbyint:
  case Intrinsic::roundeven:
    return builder.CreateUnaryIntrinsic(Intrinsic::rint, x);
  default:
    return nullptr;
  }
}

} // namespace

void lowerMathsToLibrary(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (Value *replacement = lower(instruction)) {
        instruction.replaceAllUsesWith(replacement);
        instruction.eraseFromParent();
      }
}

void bindMaths(Module &module, function_ref<std::string(StringRef, const Function &)> symbolOf) {
  lowerMathsToLibrary(module);
  for (Function *function : to_vector(make_pointer_range(module))) {
    const std::optional<StringRef> name = ir::mathsFunctionOf(*function);
    if (!name)
      continue;
    const std::string symbol = symbolOf(*name, *function);
    Function *bound = nullptr;
    if (symbol.empty()) {
      const StringRef stem = *name == "fmax" ? "maxnum" : *name == "fmin" ? "minnum" : *name;
      bound = Intrinsic::getOrInsertDeclaration(
          &module, Intrinsic::lookupIntrinsicID(("llvm." + stem).str()), function->getReturnType());
    } else {
      bound = cast<Function>(
          module.getOrInsertFunction(symbol, function->getFunctionType()).getCallee());
    }
    if (bound != function) {
      function->replaceAllUsesWith(bound);
      function->eraseFromParent();
    }
  }
}

std::string openclSymbolOf(StringRef name, const Function &declaration) {
  std::string symbol = "_Z" + std::to_string(name.size()) + name.str();
  for (const Argument &parameter : declaration.args())
    symbol += parameter.getType()->isIntegerTy() ? 'i'
              : parameter.getType()->isFloatTy() ? 'f'
                                                 : 'd';
  return symbol;
}

} // namespace accord::targets::gpu
