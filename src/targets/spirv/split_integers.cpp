// The two halves travel as a vector, which has the integer's layout in memory.

#include "targets/spirv/retype.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

struct Halves {
  Value *low;
  Value *high;
};

// Braces and named steps fix the order in which instructions are made, and so the output.
class Splitter final : public Retyper {
public:
  using Retyper::Retyper;

private:
  Type *holderOf(Type *type) override {
    return type->isIntegerTy(128) ? FixedVectorType::get(builder.getInt64Ty(), 2) : type;
  }

  Value *convert(Value *value, Type *type) override { return builder.CreateBitCast(value, type); }

  Halves split(Value *value) {
    Value *pair = held(value);
    return {builder.CreateExtractElement(pair, uint64_t{0}), builder.CreateExtractElement(pair, 1)};
  }

  Value *join(Halves x) {
    return builder.CreateInsertElement(builder.CreateVectorSplat(2, x.low), x.high, 1);
  }

  Value *word(uint64_t value) { return builder.getInt64(value); }
  Value *toWord(Value *value) { return builder.CreateZExt(value, builder.getInt64Ty()); }

  Halves choose(Value *condition, Halves a, Halves b) {
    return {builder.CreateSelect(condition, a.low, b.low),
            builder.CreateSelect(condition, a.high, b.high)};
  }

  Halves add(Halves a, Halves b) {
    Value *low = builder.CreateAdd(a.low, b.low);
    Value *carry = toWord(builder.CreateICmpULT(low, a.low));
    return {low, builder.CreateAdd(builder.CreateAdd(a.high, b.high), carry)};
  }

  Halves subtract(Halves a, Halves b) {
    Value *borrow = toWord(builder.CreateICmpULT(a.low, b.low));
    return {builder.CreateSub(a.low, b.low),
            builder.CreateSub(builder.CreateSub(a.high, b.high), borrow)};
  }

  Halves multiply(Halves a, Halves b) {
    Type *type = builder.getInt64Ty();
    Module &module = *builder.GetInsertBlock()->getModule();
    Value *high = builder.CreateCall(module.getOrInsertFunction("_Z6mul_himm", type, type, type),
                                     {a.low, b.low});
    high = builder.CreateAdd(high, builder.CreateMul(a.low, b.high));
    return {builder.CreateMul(a.low, b.low),
            builder.CreateAdd(high, builder.CreateMul(a.high, b.low))};
  }

  Halves shift(Instruction::BinaryOps how, Halves x, Value *distance) {
    Value *isFar = builder.CreateICmpUGE(distance, word(64));
    Value *near = builder.CreateAnd(distance, 63);
    Value *back = builder.CreateXor(near, 63);
    if (how == Instruction::Shl) {
      Value *low = builder.CreateShl(x.low, near);
      Value *crossing = builder.CreateLShr(builder.CreateLShr(x.low, 1), back);
      return choose(isFar, {word(0), low},
                    {low, builder.CreateOr(builder.CreateShl(x.high, near), crossing)});
    }
    Value *high = builder.CreateBinOp(how, x.high, near);
    Value *crossing = builder.CreateShl(builder.CreateShl(x.high, 1), back);
    Value *fill = how == Instruction::AShr ? builder.CreateAShr(x.high, 63) : word(0);
    return choose(isFar, {high, fill},
                  {builder.CreateOr(builder.CreateLShr(x.low, near), crossing), high});
  }

  Value *compare(const ICmpInst &comparison, Halves a, Halves b) {
    Value *byLow = builder.CreateICmp(comparison.getUnsignedPredicate(), a.low, b.low);
    Value *byHigh = builder.CreateICmp(comparison.getPredicate(), a.high, b.high);
    return builder.CreateSelect(builder.CreateICmpEQ(a.high, b.high), byLow, byHigh);
  }

  Value *countBits(Intrinsic::ID how, Halves x) {
    if (how == Intrinsic::ctpop) {
      Value *low = builder.CreateUnaryIntrinsic(how, x.low);
      return builder.CreateAdd(low, builder.CreateUnaryIntrinsic(how, x.high));
    }
    if (how == Intrinsic::ctlz)
      std::swap(x.low, x.high);
    Value *first = builder.CreateBinaryIntrinsic(how, x.low, builder.getFalse());
    Value *second = builder.CreateBinaryIntrinsic(how, x.high, builder.getFalse());
    return builder.CreateAdd(first,
                             builder.CreateSelect(builder.CreateIsNull(x.low), second, word(0)));
  }

  Value *rewriteCast(CastInst &cast) {
    Value *from = cast.getOperand(0);
    Type *type = cast.getType();
    switch (cast.getOpcode()) {
    case Instruction::BitCast:
      return builder.CreateBitCast(held(from), holderOf(type));
    case Instruction::Trunc:
      return type->isIntegerTy(128) ? nullptr : builder.CreateTrunc(split(from).low, type);
    case Instruction::ZExt:
      return type->isIntegerTy(128) ? join({toWord(from), word(0)}) : nullptr;
    case Instruction::SExt: {
      if (!type->isIntegerTy(128))
        return nullptr;
      Value *low = builder.CreateSExt(from, builder.getInt64Ty());
      return join({low, builder.CreateAShr(low, 63)});
    }
    default:
      return nullptr;
    }
  }

  Value *rewrite(Instruction &instruction) override {
    if (auto *cast = dyn_cast<CastInst>(&instruction))
      return rewriteCast(*cast);
    if (auto *load = dyn_cast<LoadInst>(&instruction); load && !load->isAtomic())
      return builder.CreateAlignedLoad(holderOf(load->getType()), load->getPointerOperand(),
                                       load->getAlign(), load->isVolatile());
    if (auto *store = dyn_cast<StoreInst>(&instruction); store && !store->isAtomic())
      return builder.CreateAlignedStore(held(store->getValueOperand()), store->getPointerOperand(),
                                        store->getAlign(), store->isVolatile());
    if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
        call &&
        is_contained({Intrinsic::ctpop, Intrinsic::ctlz, Intrinsic::cttz}, call->getIntrinsicID()))
      return join({countBits(call->getIntrinsicID(), split(call->getArgOperand(0))), word(0)});
    if (!isa<BinaryOperator, ICmpInst>(instruction))
      return nullptr;

    const Halves a = split(instruction.getOperand(0));
    const Halves b = split(instruction.getOperand(1));
    if (auto *comparison = dyn_cast<ICmpInst>(&instruction))
      return compare(*comparison, a, b);
    switch (const auto opcode = cast<BinaryOperator>(instruction).getOpcode()) {
    case Instruction::Add:
      return join(add(a, b));
    case Instruction::Sub:
      return join(subtract(a, b));
    case Instruction::Mul:
      return join(multiply(a, b));
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr:
      return join(shift(opcode, a, b.low));
    default:
      return join(
          {builder.CreateBinOp(opcode, a.low, b.low), builder.CreateBinOp(opcode, a.high, b.high)});
    }
  }
};

} // namespace

void splitIntegers(Function &function) {
  for (BinaryOperator *operation : allOf<BinaryOperator>(function)) {
    if (!operation->getType()->isIntegerTy(128) || !operation->isIntDivRem())
      continue;
    if (is_contained({Instruction::UDiv, Instruction::SDiv}, operation->getOpcode()))
      expandDivision(operation);
    else
      expandRemainder(operation);
  }
  Splitter(function).run();
}

} // namespace accord::targets::spirv
