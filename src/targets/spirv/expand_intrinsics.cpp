#include "targets/spirv/lowerings.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

/// The wrapped result, and whether it differs from the true one.
std::pair<Value *, Value *> computeChecked(IRBuilderBase &builder, BinaryOpIntrinsic &call) {
  Value *a = call.getLHS();
  Value *b = call.getRHS();
  Value *result = builder.CreateBinOp(call.getBinaryOp(), a, b);
  if (call.getBinaryOp() == Instruction::Mul) {
    const auto widen = [&](Value *value) {
      return builder.CreateIntCast(value, a->getType()->getExtendedType(), call.isSigned());
    };
    Value *wideA = widen(a);
    Value *exact = builder.CreateMul(wideA, widen(b));
    return {result, builder.CreateICmpNE(exact, widen(result))};
  }
  const bool adds = call.getBinaryOp() == Instruction::Add;
  if (!call.isSigned())
    return {result, adds ? builder.CreateICmpULT(result, a) : builder.CreateICmpULT(a, b)};
  Value *moved = adds ? builder.CreateICmpSLT(result, a) : builder.CreateICmpSGT(result, a);
  return {result, builder.CreateXor(moved, builder.CreateIsNeg(b))};
}

Value *saturate(IRBuilderBase &builder, SaturatingInst &call) {
  const auto [result, overflows] = computeChecked(builder, call);
  Type *type = call.getType();
  const unsigned bits = type->getScalarSizeInBits();
  Value *limit = ConstantInt::getSigned(type, call.getBinaryOp() == Instruction::Add ? -1 : 0);
  if (call.isSigned())
    limit = builder.CreateXor(builder.CreateAShr(result, bits - 1), APInt::getSignMask(bits));
  return builder.CreateSelect(overflows, limit, result);
}

Value *funnelShift(IRBuilderBase &builder, IntrinsicInst &call) {
  Type *type = call.getType();
  const unsigned bits = type->getScalarSizeInBits();
  Value *high = call.getArgOperand(0);
  Value *low = call.getArgOperand(1);
  Value *left = builder.CreateURem(call.getArgOperand(2), ConstantInt::get(type, bits));
  Value *right = builder.CreateSub(ConstantInt::get(type, bits - 1), left);
  // One bit moves apart from the rest, so that no shift is by the whole width.
  if (call.getIntrinsicID() == Intrinsic::fshl) {
    low = builder.CreateLShr(low, 1);
  } else {
    high = builder.CreateShl(high, 1);
    std::swap(left, right);
  }
  high = builder.CreateShl(high, left);
  return builder.CreateOr(high, builder.CreateLShr(low, right));
}

Value *reversePieces(IRBuilderBase &builder, Value *value, unsigned pieceBits) {
  const unsigned bits = value->getType()->getScalarSizeInBits();
  Value *reversed = Constant::getNullValue(value->getType());
  for (unsigned at = 0; at < bits; at += pieceBits) {
    Value *piece =
        builder.CreateAnd(builder.CreateLShr(value, at), APInt::getLowBitsSet(bits, pieceBits));
    reversed = builder.CreateOr(builder.CreateShl(piece, bits - pieceBits - at), reversed);
  }
  return reversed;
}

Value *asBits(IRBuilderBase &builder, Value *number) {
  Type *type = number->getType();
  return builder.CreateBitCast(
      number, type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits())));
}

/// Each class of number is a range of bit patterns.
Value *testClass(IRBuilderBase &builder, Value *number, FPClassTest wanted) {
  const fltSemantics &format = number->getType()->getScalarType()->getFltSemantics();
  const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt();
  const APInt infinity = APFloat::getInf(format).bitcastToAPInt();
  const APInt quiet = APFloat::getQNaN(format).bitcastToAPInt();
  const APInt sign = APInt::getSignMask(normal.getBitWidth());
  const APInt zero = APInt::getZero(normal.getBitWidth());
  const std::array<APInt, 7> starts = {zero, zero + 1, normal, infinity, infinity + 1, quiet, sign};
  const std::array classes = {fcPosZero, fcPosSubnormal, fcPosNormal, fcPosInf, fcSNan, fcQNan};

  Value *bits = asBits(builder, number);
  Type *type = bits->getType();
  Value *isWanted = ConstantInt::getFalse(CmpInst::makeCmpResultType(type));
  for (auto [index, positive] : enumerate(classes))
    for (const auto &[each, offset] : {std::pair(positive, zero), std::pair(fneg(positive), sign)})
      if ((wanted & each) != 0) {
        Value *into = builder.CreateSub(bits, ConstantInt::get(type, starts[index] + offset));
        Value *length = ConstantInt::get(type, starts[index + 1] - starts[index]);
        isWanted = builder.CreateOr(builder.CreateICmpULT(into, length), isWanted);
      }
  return isWanted;
}

/// Unlike fmin and fmax, these put -0 below +0, and two of them pass a NaN on.
Value *orderStrictly(IRBuilderBase &builder, IntrinsicInst &call, bool isMinimum, bool keepsNan) {
  Value *a = call.getArgOperand(0);
  Value *b = call.getArgOperand(1);
  Value *result = isMinimum ? builder.CreateMinNum(a, b) : builder.CreateMaxNum(a, b);
  Value *isNegative = builder.CreateIsNeg(asBits(builder, a));
  Value *ofEqual = builder.CreateSelect(isNegative, isMinimum ? a : b, isMinimum ? b : a);
  result = builder.CreateSelect(builder.CreateFCmpOEQ(a, b), ofEqual, result);
  return keepsNan ? builder.CreateSelect(builder.CreateFCmpUNO(a, b),
                                         ConstantFP::getQNaN(a->getType()), result)
                  : result;
}

Value *expandArithmetic(IntrinsicInst &call) {
  IRBuilder<> builder(&call);
  Type *type = call.getType();
  if (auto *checked = dyn_cast<WithOverflowInst>(&call)) {
    const auto [result, overflows] = computeChecked(builder, *checked);
    return builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(type), result, 0),
                                     overflows, 1);
  }
  if (auto *saturating = dyn_cast<SaturatingInst>(&call))
    return saturate(builder, *saturating);
  if (call.arg_empty())
    return nullptr;
  Value *a = call.getArgOperand(0);
  Value *b = call.arg_size() > 1 ? call.getArgOperand(1) : nullptr;
  if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&call))
    return builder.CreateSelect(builder.CreateICmp(extreme->getPredicate(), a, b), a, b);
  if (auto *order = dyn_cast<CmpIntrinsic>(&call)) {
    Value *above = builder.CreateZExt(builder.CreateICmp(order->getGTPredicate(), a, b), type);
    return builder.CreateSelect(builder.CreateICmp(order->getLTPredicate(), a, b),
                                Constant::getAllOnesValue(type), above);
  }
  switch (const Intrinsic::ID id = call.getIntrinsicID()) {
  case Intrinsic::abs: {
    Value *negated = builder.CreateNeg(a);
    return builder.CreateSelect(builder.CreateIsNeg(a), negated, a);
  }
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(builder, call);
  case Intrinsic::bswap:
    return reversePieces(builder, a, 8);
  case Intrinsic::bitreverse:
    return reversePieces(builder, a, 1);
  case Intrinsic::is_fpclass:
    return testClass(builder, a, static_cast<FPClassTest>(cast<ConstantInt>(b)->getZExtValue()));
  case Intrinsic::minimum:
  case Intrinsic::maximum:
    return orderStrictly(builder, call, id == Intrinsic::minimum, /*keepsNan=*/true);
  case Intrinsic::minimumnum:
  case Intrinsic::maximumnum:
    return orderStrictly(builder, call, id == Intrinsic::minimumnum, /*keepsNan=*/false);
  case Intrinsic::fmuladd:
    // The back end would choose OpenCL's `mad`, which may be as inexact as it likes.
    return builder.CreateFMA(a, b, call.getArgOperand(2));
  case Intrinsic::ptrmask: {
    Value *address = builder.CreatePtrToInt(a, b->getType());
    return builder.CreatePtrAdd(a, builder.CreateSub(builder.CreateAnd(address, b), address));
  }
  case Intrinsic::canonicalize:
  case Intrinsic::arithmetic_fence:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::strip_invariant_group:
    return a;
  default:
    return nullptr;
  }
}

bool isHint(const IntrinsicInst &call) {
  return call.isAssumeLikeIntrinsic() ||
         is_contained({Intrinsic::prefetch, Intrinsic::donothing}, call.getIntrinsicID());
}

} // namespace

void expandIntrinsics(Function &function) {
  for (IntrinsicInst *call : allOf<IntrinsicInst>(function)) {
    if (auto *fill = dyn_cast<MemSetInst>(call)) {
      expandMemSetAsLoop(fill);
      fill->eraseFromParent();
    } else if (auto *move = dyn_cast<MemMoveInst>(call)) {
      if (expandMemMoveAsLoop(move, TargetTransformInfo(function.getDataLayout())))
        move->eraseFromParent();
    } else if (isHint(*call) && call->use_empty()) {
      call->eraseFromParent();
    } else if (Value *expansion = expandArithmetic(*call)) {
      replace(*call, expansion);
    }
  }
}

} // namespace accord::targets::spirv
