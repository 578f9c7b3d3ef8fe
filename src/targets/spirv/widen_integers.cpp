// The bits of a holder above the integer's own are always zero.

#include "targets/spirv/retype.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

class Widener final : public Retyper {
public:
  using Retyper::Retyper;

private:
  Type *holderOf(Type *type) override {
    if (!type->isIntegerTy() || isNativeInteger(type))
      return type;
    return builder.getIntNTy(std::max(8U, std::bit_ceil(type->getIntegerBitWidth())));
  }

  Value *convert(Value *value, Type *type) override {
    return builder.CreateZExtOrTrunc(value, type);
  }

  unsigned spareBits(Type *type) {
    return holderOf(type)->getScalarSizeInBits() - type->getScalarSizeInBits();
  }

  Value *extended(Value *value, bool isSigned) {
    const unsigned spare = spareBits(value->getType());
    return isSigned && spare != 0 ? builder.CreateAShr(builder.CreateShl(held(value), spare), spare)
                                  : held(value);
  }

  Value *cutTo(Type *type, Value *value) {
    if (spareBits(type) == 0)
      return value;
    return builder.CreateAnd(value, APInt::getLowBitsSet(value->getType()->getIntegerBitWidth(),
                                                         type->getIntegerBitWidth()));
  }

  /// Touches no byte but the integer's own.
  Value *access(Instruction &instruction) {
    Type *type = getLoadStoreType(&instruction);
    const uint64_t bytes = instruction.getDataLayout().getTypeStoreSize(type);
    Value *result = Constant::getNullValue(holderOf(type));
    for (uint64_t at = 0; at < bytes; at += std::bit_floor(bytes - at)) {
      Type *piece = builder.getIntNTy(8 * std::bit_floor(bytes - at));
      Value *pointer =
          builder.CreatePtrAdd(getLoadStorePointerOperand(&instruction), builder.getInt64(at));
      const Align alignment = commonAlignment(getLoadStoreAlignment(&instruction), at);
      if (isa<StoreInst>(instruction)) {
        Value *bits = builder.CreateLShr(held(instruction.getOperand(0)), 8 * at);
        builder.CreateAlignedStore(convert(bits, piece), pointer, alignment,
                                   instruction.isVolatile());
      } else {
        Value *bits =
            builder.CreateAlignedLoad(piece, pointer, alignment, instruction.isVolatile());
        result = builder.CreateOr(builder.CreateShl(convert(bits, holderOf(type)), 8 * at), result);
      }
    }
    return cutTo(type, result);
  }

  Value *countBits(IntrinsicInst &call) {
    Type *type = holderOf(call.getType());
    Value *value = held(call.getArgOperand(0));
    switch (call.getIntrinsicID()) {
    case Intrinsic::ctpop:
      return builder.CreateUnaryIntrinsic(Intrinsic::ctpop, value);
    case Intrinsic::ctlz:
      return builder.CreateSub(
          builder.CreateBinaryIntrinsic(Intrinsic::ctlz, value, builder.getFalse()),
          ConstantInt::get(type, spareBits(call.getType())));
    case Intrinsic::cttz:
      value = builder.CreateOr(value, APInt::getOneBitSet(type->getIntegerBitWidth(),
                                                          call.getType()->getIntegerBitWidth()));
      return builder.CreateBinaryIntrinsic(Intrinsic::cttz, value, builder.getFalse());
    default:
      return nullptr;
    }
  }

  Value *rewrite(Instruction &instruction) override {
    if (isa<LoadInst, StoreInst>(instruction))
      return access(instruction);
    if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
      return countBits(*call);
    if (!isa<CastInst, BinaryOperator, ICmpInst>(instruction) || isa<BitCastInst>(instruction))
      return nullptr;

    Type *type = instruction.getType();
    const unsigned opcode = instruction.getOpcode();
    auto *comparison = dyn_cast<ICmpInst>(&instruction);
    const bool isSigned =
        comparison
            ? comparison->isSigned()
            : is_contained<unsigned>({Instruction::SExt, Instruction::AShr, Instruction::SDiv,
                                      Instruction::SRem, Instruction::SIToFP, Instruction::FPToSI},
                                     opcode);
    Value *a = extended(instruction.getOperand(0), isSigned);
    if (isa<CastInst>(instruction))
      return cutTo(
          type, builder.CreateCast(CastInst::getCastOpcode(a, isSigned, holderOf(type), isSigned),
                                   a, holderOf(type)));
    Value *b = extended(instruction.getOperand(1), isSigned && !instruction.isShift());
    if (comparison)
      return builder.CreateICmp(comparison->getPredicate(), a, b);
    return cutTo(type, builder.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), a, b));
  }
};

} // namespace

void widenIntegers(Function &function) { Widener(function).run(); }

} // namespace accord::targets::spirv
