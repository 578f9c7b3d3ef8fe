#include "targets/cpu/widen.h"

#include "ir/optimize.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

bool fitsInLane(const Value *value) {
  const Type *type = value->getType();
  return type->isFloatTy() || type->isDoubleTy() || type->isPointerTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

bool hasVectorForm(const CallInst &call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  return isTriviallyVectorizable(id) && all_of(call.args(), [&](const Use &argument) {
           return isa<Constant>(argument) ||
                  !isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo(), nullptr);
         });
}

class Widener {
public:
  Widener(const LaneShapes &shapes, unsigned lanes, VectorWidth registers)
      : shapes(shapes), lanes(lanes), registers(registers), builder(shapes.function.getContext()) {}

  void run() {
    SmallVector<Instruction *> originals;
    const ReversePostOrderTraversal<Function *> order(&shapes.function);
    for (BasicBlock *block : order)
      for (Instruction &instruction : *block)
        if (!shapes.isUniform(&instruction) && !instruction.isTerminator())
          originals.push_back(&instruction);

    auto *next = originals.begin();
    for (BasicBlock *block : order) {
      masks[block] = mask = createMask(*block);
      for (; next != originals.end() && (*next)->getParent() == block; ++next) {
        builder.SetInsertPoint(*next);
        Value *vector = createVector(**next);
        vectors[*next] = vector;
      }
      if (const Fork *fork = shapes.partingAt(block))
        part(*fork);
    }
    for (Instruction *original : originals)
      if (auto *phi = dyn_cast<PHINode>(original))
        fill(*phi);

    for (BasicBlock *block : order)
      if (const Fork *fork = shapes.partingAt(block))
        branchIfAny(*fork);
    for (Instruction *original : originals)
      keepForFirstLane(*original);
    for (CallInst *store : maskedStores)
      storePlainlyIfWhole(*store);
  }

private:
  VectorType *vectorOf(Type *type) const { return FixedVectorType::get(type, lanes); }

  Value *vectorOf(Value *value) {
    return shapes.isUniform(value) ? builder.CreateVectorSplat(lanes, value) : vectors.at(value);
  }

  Value *createMask(BasicBlock &block) {
    if (block.isEntryBlock())
      return ConstantInt::getTrue(vectorOf(builder.getInt1Ty()));
    BasicBlock *above = shapes.dominators[&block]->getIDom()->getBlock();
    if (const Fork *fork = shapes.partingAt(above); fork && fork->inside() == &block)
      return onwardMasks.at(above);
    if (const Fork *fork = shapes.joiningAt(&block); fork && fork->loop)
      return masks.at(fork->loop->getLoopPreheader());
    if (!shapes.loops.isLoopHeader(&block) ||
        !shapes.partingAt(shapes.loops.getLoopFor(&block)->getLoopLatch()))
      return masks.at(above);
    PHINode *staying = PHINode::Create(masks.at(above)->getType(), 2, "mask", block.begin());
    staying->addIncoming(masks.at(above), above);
    return staying;
  }

  void part(const Fork &fork) {
    builder.SetInsertPoint(fork.branch);
    Value *condition = vectorOf(fork.branch->getCondition());
    Value *onwards = builder.CreateLogicalAnd(
        mask, fork.onwards == 0 ? condition : builder.CreateNot(condition));
    onwardMasks[fork.branch->getParent()] = onwards;
    if (fork.loop)
      cast<PHINode>(masks.at(fork.inside()))->addIncoming(onwards, fork.branch->getParent());
  }

  void branchIfAny(const Fork &fork) {
    builder.SetInsertPoint(fork.branch);
    Value *any = builder.CreateOrReduce(onwardMasks.at(fork.branch->getParent()));
    fork.branch->setCondition(fork.onwards == 0 ? any : builder.CreateNot(any));
  }

  /// What each lane's value was when it left the loop.
  Value *keepLast(Value *value, const Loop &loop) {
    PHINode *kept = PHINode::Create(value->getType(), 2, "kept", loop.getHeader()->begin());
    Value *last = builder.CreateSelect(masks.at(loop.getHeader()), value, kept);
    kept->addIncoming(Constant::getNullValue(value->getType()), loop.getLoopPreheader());
    kept->addIncoming(last, loop.getLoopLatch());
    return last;
  }

  void fill(PHINode &phi) {
    const Fork *fork = shapes.joiningAt(phi.getParent());
    for (auto [from, scalar] : zip(phi.blocks(), phi.incoming_values())) {
      builder.SetInsertPoint(from->getTerminator());
      Value *value = vectorOf(scalar);
      if (fork && fork->loop)
        value = keepLast(value, *fork->loop);
      else if (fork && from != fork->branch->getParent())
        value =
            builder.CreateSelect(masks.at(fork->inside()), value,
                                 vectorOf(phi.getIncomingValueForBlock(fork->branch->getParent())));
      cast<PHINode>(vectors.at(&phi))->addIncoming(value, from);
    }
  }

  Value *createVector(Instruction &original) {
    if (&original == &shapes.lane)
      return builder.CreateStepVector(vectorOf(original.getType()));
    if (isa<PHINode>(original))
      return builder.CreatePHI(vectorOf(original.getType()), original.getNumOperands());
    if (isa<LoadInst, StoreInst>(original))
      return createAccess(original);
    if (auto *call = dyn_cast<CallInst>(&original))
      return createCall(*call);

    if (dividesAsDoubles(original))
      return createDivision(original);

    Instruction *copy = original.clone();
    copy->dropUnknownNonDebugMetadata();
    copy->mutateType(vectorOf(original.getType()));
    for (Use &operand : copy->operands())
      if (!isa<GetElementPtrInst>(copy) || !shapes.isUniform(operand))
        operand = vectorOf(operand);
    // A lane that is masked off must not trap.
    if (copy->isIntDivRem() && !isSafeToSpeculativelyExecute(&original))
      copy->setOperand(
          1, builder.CreateSelect(mask, copy->getOperand(1), ConstantInt::get(copy->getType(), 1)));
    return builder.Insert(copy);
  }

  Value *createDivision(Instruction &original) {
    const unsigned opcode = original.getOpcode();
    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    Value *left = vectorOf(original.getOperand(0));
    // A lane that is masked off may hold a zero. Asking the mask would lengthen each turn of a
    // loop.
    Value *right = vectorOf(original.getOperand(1));
    right = builder.CreateSelect(builder.CreateIsNull(right), ConstantInt::get(right->getType(), 1),
                                 right);
    const auto asDoubles = [&](Value *integers) {
      return builder.CreateCast(isSigned ? Instruction::SIToFP : Instruction::UIToFP, integers,
                                vectorOf(builder.getDoubleTy()));
    };
    Value *dividend = asDoubles(left);
    Value *quotient =
        builder.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI,
                           builder.CreateFDiv(dividend, asDoubles(right)), left->getType());
    return opcode == Instruction::SDiv || opcode == Instruction::UDiv
               ? quotient
               : builder.CreateSub(left, builder.CreateMul(quotient, right));
  }

  /// AVX2 wants a mask as wide as its elements. LLVM would keep a narrow one, and widen it again in
  /// each turn of an inner loop, so the wide one is hidden from it behind a fence.
  Value *maskFor(Type *element) {
    auto *source = dyn_cast<Instruction>(mask);
    if (!source || registers == VectorWidth::Wide ||
        shapes.loops.getLoopDepth(source->getParent()) >=
            shapes.loops.getLoopDepth(builder.GetInsertBlock()))
      return mask;
    const bool isLong = source->getDataLayout().getTypeSizeInBits(element) == 64;
    Type *floats = vectorOf(isLong ? builder.getDoubleTy() : builder.getFloatTy());
    Type *integers = vectorOf(builder.getIntNTy(isLong ? 64 : 32));
    IRBuilder<> early(source->getParent(), *source->getInsertionPointAfterDef());
    Value *wide = early.CreateArithmeticFence(
        early.CreateBitCast(early.CreateSExt(mask, integers), floats), floats);
    return builder.CreateIsNeg(builder.CreateBitCast(wide, integers));
  }

  Value *createAccess(Instruction &original) {
    const bool isContiguous = shapes.isContiguous(original);
    Value *pointer = getLoadStorePointerOperand(&original);
    pointer = isContiguous ? pointer : vectorOf(pointer);
    VectorType *type = vectorOf(getLoadStoreType(&original));
    // The first lane's alignment may have been a promise about every second element.
    const Align alignment =
        std::min(getLoadStoreAlignment(&original),
                 original.getDataLayout().getABITypeAlign(type->getScalarType()));
    Value *lanesOn = maskFor(type->getScalarType());
    CallInst *access = nullptr;
    if (auto *store = dyn_cast<StoreInst>(&original)) {
      Value *value = vectorOf(store->getValueOperand());
      access = isContiguous ? maskedStores.emplace_back(
                                  builder.CreateMaskedStore(value, pointer, alignment, lanesOn))
                            : builder.CreateMaskedScatter(value, pointer, alignment, lanesOn);
    } else {
      Value *zero = Constant::getNullValue(type);
      access = isContiguous ? builder.CreateMaskedLoad(type, pointer, alignment, lanesOn, zero)
                            : builder.CreateMaskedGather(type, pointer, alignment, lanesOn, zero);
    }
    access->setAAMetadata(original.getAAMetadata());
    return access;
  }

  Value *createCall(CallInst &call) {
    if (hasVectorMaths(call))
      return callVectorMaths(call);
    const Intrinsic::ID id = call.getIntrinsicID();
    return builder.CreateIntrinsic(vectorOf(call.getType()), id,
                                   map_to_vector(call.args(),
                                                 [&](Use &argument) {
                                                   return isVectorIntrinsicWithScalarOpAtArg(
                                                              id, argument.getOperandNo(), nullptr)
                                                              ? argument.get()
                                                              : vectorOf(argument.get());
                                                 }),
                                   isa<FPMathOperator>(call) ? FMFSource(&call) : FMFSource());
  }

  /// The library takes a register at a time, and is slow over rubbish such as a masked lane's.
  Value *callVectorMaths(CallInst &call) {
    Function &function = declareVectorMaths(call, registers);
    const unsigned width = cast<FixedVectorType>(function.getReturnType())->getNumElements();
    const SmallVector<Value *> arguments = map_to_vector<6>(call.args(), [&](Value *argument) {
      return builder.CreateSelect(mask, vectorOf(argument),
                                  ConstantFP::get(vectorOf(argument->getType()), 0.5));
    });
    SmallVector<Value *> parts;
    for (unsigned first = 0; first < lanes; first += width)
      parts.push_back(builder.CreateCall(&function, map_to_vector(arguments, [&](Value *argument) {
        return builder.CreateShuffleVector(argument, createSequentialMask(first, width, 0));
      })));
    return parts.size() == 1 ? parts.front() : concatenateVectors(builder, parts);
  }

  /// A value with a stride lives on as the first lane's, for the addresses that are made from it.
  void keepForFirstLane(Instruction &original) const {
    if (&original != &shapes.lane && shapes.strideOf(&original)) {
      const bool isSigned = isa<BinaryOperator>(original) && original.hasNoSignedWrap();
      original.dropPoisonGeneratingFlags();
      if (isSigned)
        original.setHasNoSignedWrap();
      return;
    }
    if (!original.use_empty())
      original.replaceAllUsesWith(Constant::getNullValue(original.getType()));
    original.eraseFromParent();
  }

  /// A masked store takes some processors twenty times as long.
  void storePlainlyIfWhole(CallInst &store) {
    builder.SetInsertPoint(&store);
    Instruction *whole = nullptr;
    Instruction *partial = nullptr;
    SplitBlockAndInsertIfThenElse(builder.CreateAndReduce(store.getArgOperand(2)),
                                  store.getIterator(), &whole, &partial);
    builder.SetInsertPoint(whole);
    builder
        .CreateAlignedStore(store.getArgOperand(0), store.getArgOperand(1), store.getParamAlign(1))
        ->setAAMetadata(store.getAAMetadata());
    store.moveBefore(partial->getIterator());
  }

  const LaneShapes &shapes;
  unsigned lanes;
  VectorWidth registers;
  IRBuilder<> builder;
  DenseMap<const Value *, Value *> vectors;
  /// The lanes that run each block, those that go on from the fork that ends it, and those at hand.
  DenseMap<const BasicBlock *, Value *> masks;
  DenseMap<const BasicBlock *, Value *> onwardMasks;
  Value *mask = nullptr;
  SmallVector<CallInst *> maskedStores;
};

} // namespace

bool canWiden(const Instruction &instruction, const LaneShapes &shapes) {
  if (instruction.isTerminator() || &instruction == &shapes.lane ||
      isa<NoAliasScopeDeclInst>(instruction))
    return true;
  if (instruction.isAtomic() || instruction.isVolatile() ||
      (instruction.mayHaveSideEffects() && !isa<StoreInst>(instruction)))
    return false;
  if (shapes.isUniform(&instruction))
    return true;
  if (!all_of(instruction.operand_values(), fitsInLane) ||
      !(isa<StoreInst>(instruction) || fitsInLane(&instruction)))
    return false;
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return hasVectorMaths(*call) || hasVectorForm(*call);
  return isa<BinaryOperator, UnaryOperator, CmpInst, CastInst, SelectInst, FreezeInst, PHINode,
             GetElementPtrInst, LoadInst, StoreInst>(instruction);
}

bool dividesAsDoubles(const Instruction &instruction) {
  return instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)) &&
         instruction.getType()->getIntegerBitWidth() <= 32;
}

bool goesLaneByLane(const Instruction &instruction, const LaneShapes &shapes) {
  if (shapes.isUniform(&instruction))
    return false;
  if (isa<LoadInst, StoreInst>(instruction))
    return !shapes.isContiguous(instruction) ||
           instruction.getDataLayout().getTypeSizeInBits(getLoadStoreType(&instruction)) < 32;
  return instruction.getOpcode() == Instruction::FRem ||
         (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)) &&
          !dividesAsDoubles(instruction));
}

void widen(const LaneShapes &shapes, unsigned lanes, VectorWidth width) {
  Widener(shapes, lanes, width).run();
  ir::removeDeadCode(shapes.function);
}

} // namespace accord::targets::cpu
