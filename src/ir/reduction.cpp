#include "ir/reduction.h"

#include "ir/instructions.h"
#include "ir/markers.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::ir {
namespace {

using Op = ReductionOperator;

constexpr unsigned firstFieldArgument = 6;
constexpr StringLiteral replacesAttribute = "accord-replaces-target";

Value *combineComplex(IRBuilderBase &builder, Op op, Value *left, Value *right) {
  Value *a = builder.CreateExtractValue(left, 0);
  Value *b = builder.CreateExtractValue(left, 1);
  Value *c = builder.CreateExtractValue(right, 0);
  Value *d = builder.CreateExtractValue(right, 1);
  Value *real = op == Op::Add
                    ? builder.CreateFAdd(a, c)
                    : builder.CreateFSub(builder.CreateFMul(a, c), builder.CreateFMul(b, d));
  Value *imaginary = op == Op::Add
                         ? builder.CreateFAdd(b, d)
                         : builder.CreateFAdd(builder.CreateFMul(a, d), builder.CreateFMul(b, c));
  return builder.CreateInsertValue(builder.CreateInsertValue(left, real, 0), imaginary, 1);
}

Value *combineTruths(IRBuilderBase &builder, Op op, Value *left, Value *right) {
  Type *type = left->getType();
  const auto isTrue = [&](Value *value) {
    return type->isFloatingPointTy() ? builder.CreateFCmpUNE(value, ConstantFP::get(type, 0))
                                     : builder.CreateIsNotNull(value);
  };
  Value *truth = builder.CreateBinOp(op == Op::And ? Instruction::And : Instruction::Or,
                                     isTrue(left), isTrue(right));
  return type->isFloatingPointTy() ? builder.CreateUIToFP(truth, type)
                                   : builder.CreateZExt(truth, type);
}

void forEachNumber(const LoopReduction &reduction, Instruction *before,
                   function_ref<void(IRBuilderBase &, const Field &, Value *offset)> visit) {
  IRBuilder<> builder(before);
  Value *elementBytes = builder.getInt64(reduction.elementBytes());
  Value *start = builder.getInt64(0);
  if (reduction.bytes() != elementBytes) {
    Value *index = emitLoop(builder, builder.CreateUDiv(reduction.bytes(), elementBytes));
    start = builder.CreateNUWMul(index, elementBytes);
  }
  for (const Field &field : reduction.fields())
    visit(builder, field, builder.CreateAdd(start, builder.getInt64(field.offset)));
}

} // namespace

LoopReduction LoopReduction::create(IRBuilderBase &builder, Value *loopMarker, Value *target,
                                    Value *partial, Value *bytes, const Reduction &description) {
  SmallVector<Value *> arguments = {loopMarker,
                                    target,
                                    partial,
                                    bytes,
                                    builder.getInt32(static_cast<unsigned>(description.op)),
                                    builder.getInt64(description.elementBytes)};
  for (const Field &field : description.fields)
    arguments.append({builder.getInt64(field.offset),
                      builder.getInt32(static_cast<unsigned>(field.kind)),
                      builder.getInt32(field.bytes)});
  return LoopReduction(createMarker(builder, Marker::Reduction, arguments));
}

bool LoopReduction::replacesTarget() const { return call->hasFnAttr(replacesAttribute); }

void LoopReduction::setReplacesTarget() const {
  call->addFnAttr(Attribute::get(call->getContext(), replacesAttribute));
}

// It comes after the fields, so that markers in older objects keep their meaning.
Value *LoopReduction::mirror() const {
  return (call->arg_size() - firstFieldArgument) % 3 != 0
             ? call->getArgOperand(call->arg_size() - 1)
             : nullptr;
}

void LoopReduction::setMirror(Value *mirror) {
  SmallVector<Value *> arguments(call->args());
  arguments.push_back(mirror);
  IRBuilder<> builder(call);
  CallInst *longer = createMarker(builder, Marker::Reduction, arguments);
  for (const Attribute attribute : call->getAttributes().getFnAttrs())
    longer->addFnAttr(attribute);
  std::exchange(call, longer)->eraseFromParent();
}

ReductionOperator LoopReduction::op() const { return static_cast<Op>(constantArgument(*call, 4)); }

uint64_t LoopReduction::elementBytes() const { return constantArgument(*call, 5); }

SmallVector<Field> LoopReduction::fields() const {
  SmallVector<Field> fields;
  for (unsigned i = firstFieldArgument; i + 3 <= call->arg_size(); i += 3)
    fields.push_back({constantArgument(*call, i),
                      static_cast<NumberKind>(constantArgument(*call, i + 1)),
                      static_cast<unsigned>(constantArgument(*call, i + 2))});
  return fields;
}

Type *LoopReduction::scalarType() const {
  const auto *size = dyn_cast<ConstantInt>(bytes());
  const Field first = fields().front();
  return size && size->equalsInt(first.bytes) ? typeOf(first) : nullptr;
}

Type *LoopReduction::typeOf(const Field &field) const {
  LLVMContext &context = call->getContext();
  if (field.kind != NumberKind::Float && field.kind != NumberKind::Complex)
    return Type::getIntNTy(context, 8 * field.bytes);
  const unsigned bytes = field.kind == NumberKind::Complex ? field.bytes / 2 : field.bytes;
  Type *part = bytes == 2   ? Type::getHalfTy(context)
               : bytes == 4 ? Type::getFloatTy(context)
               : bytes == 8 ? Type::getDoubleTy(context)
                            : Type::getX86_FP80Ty(context);
  return field.kind == NumberKind::Complex ? StructType::get(part, part) : part;
}

Constant *LoopReduction::identityOf(const Field &field) const {
  Type *type = typeOf(field);
  const bool isOne = op() == Op::Multiply || op() == Op::And;
  if (auto *pair = dyn_cast<StructType>(type)) {
    Type *part = pair->getElementType(0);
    return ConstantStruct::get(pair, ConstantFP::get(part, isOne ? 1 : 0),
                               ConstantFP::get(part, 0));
  }
  if (field.kind == NumberKind::Float) {
    if (op() == Op::Max || op() == Op::Min)
      return ConstantFP::getInfinity(type, /*Negative=*/op() == Op::Max);
    return op() == Op::Add ? ConstantFP::getNegativeZero(type)
                           : ConstantFP::get(type, isOne ? 1 : 0);
  }
  const unsigned bits = type->getIntegerBitWidth();
  if (field.kind == NumberKind::Signed && (op() == Op::Max || op() == Op::Min))
    return ConstantInt::get(type, op() == Op::Max ? APInt::getSignedMinValue(bits)
                                                  : APInt::getSignedMaxValue(bits));
  if (op() == Op::Min || op() == Op::BitAnd)
    return field.kind == NumberKind::Bool ? ConstantInt::get(type, 1)
                                          : Constant::getAllOnesValue(type);
  return ConstantInt::get(type, isOne ? 1 : 0);
}

Value *LoopReduction::combine(IRBuilderBase &builder, const Field &field, Value *left,
                              Value *right) const {
  if (field.kind == NumberKind::Complex)
    return combineComplex(builder, op(), left, right);
  const bool isFloat = field.kind == NumberKind::Float;
  const auto choose = [&](Intrinsic::ID real, Intrinsic::ID whole, Intrinsic::ID natural) {
    const Intrinsic::ID integer = field.kind == NumberKind::Signed ? whole : natural;
    return builder.CreateBinaryIntrinsic(isFloat ? real : integer, left, right);
  };
  switch (op()) {
  case Op::Add:
    if (field.kind == NumberKind::Bool)
      return builder.CreateOr(left, right);
    return isFloat ? builder.CreateFAdd(left, right) : builder.CreateAdd(left, right);
  case Op::Multiply:
    return isFloat ? builder.CreateFMul(left, right) : builder.CreateMul(left, right);
  case Op::Max:
    return choose(Intrinsic::maxnum, Intrinsic::smax, Intrinsic::umax);
  case Op::Min:
    return choose(Intrinsic::minnum, Intrinsic::smin, Intrinsic::umin);
  case Op::BitAnd:
    return builder.CreateAnd(left, right);
  case Op::BitOr:
    return builder.CreateOr(left, right);
  case Op::BitXor:
    return builder.CreateXor(left, right);
  case Op::And:
  case Op::Or:
    return combineTruths(builder, op(), left, right);
  }
  llvm_unreachable("every operator is handled");
}

void LoopReduction::emitIdentity(Value *destination, Instruction *before) const {
  forEachNumber(*this, before, [&](IRBuilderBase &builder, const Field &field, Value *offset) {
    builder.CreateStore(identityOf(field), builder.CreatePtrAdd(destination, offset));
  });
}

void LoopReduction::emitFold(Value *destination, Value *source, Instruction *before) const {
  forEachNumber(*this, before, [&](IRBuilderBase &builder, const Field &field, Value *offset) {
    Value *address = builder.CreatePtrAdd(destination, offset);
    Value *left = builder.CreateLoad(typeOf(field), address);
    Value *right = builder.CreateLoad(typeOf(field), builder.CreatePtrAdd(source, offset));
    builder.CreateStore(combine(builder, field, left, right), address);
  });
}

void LoopReduction::dissolve() const {
  auto *memory = cast<Instruction>(partial());
  Value *destination = target();
  call->eraseFromParent();
  eraseLifetimeMarkers(*memory);
  replace(*memory, destination);
}

SmallVector<Value *> layOutPartials(IRBuilderBase &builder, ArrayRef<LoopReduction> reductions) {
  SmallVector<Value *> offsets = {builder.getInt64(0)};
  for (const LoopReduction &reduction : reductions)
    offsets.push_back(builder.CreateAdd(offsets.back(), padded(builder, reduction.bytes())));
  return offsets;
}

Value *padded(IRBuilderBase &builder, Value *bytes) {
  return builder.CreateAnd(builder.CreateAdd(bytes, builder.getInt64(15)), ~uint64_t{15});
}

Value *emitLoop(IRBuilderBase &builder, Value *count) {
  Instruction *guarded = SplitBlockAndInsertIfThen(builder.CreateIsNotNull(count),
                                                   builder.GetInsertPoint(), /*Unreachable=*/false);
  auto [body, index] = SplitBlockAndInsertSimpleForLoop(count, guarded->getIterator());
  builder.SetInsertPoint(body);
  return index;
}

} // namespace accord::ir
