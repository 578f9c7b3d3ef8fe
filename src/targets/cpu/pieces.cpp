#include "targets/cpu/pieces.h"

#include "ir/instructions.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::targets::cpu {
namespace {

/// A constant up to this is taken for the near edge of an array, and anything else for the far one.
constexpr int64_t widestMargin = 16;
/// A piece that is shorter costs more to start than dividing does. A constant divisor is cheaper
/// yet.
constexpr int64_t shortestPiece = 6;
constexpr int64_t shortestPeriod = 32;
constexpr size_t largestLoop = 600;
constexpr int64_t endless = int64_t{1} << 62;

bool isParallel(const Loop &loop) {
  return findOptionMDForLoop(&loop, "llvm.loop.parallel_accesses") != nullptr;
}

bool isIndex(const Value *value) {
  return value->getType()->isIntegerTy(32) || value->getType()->isIntegerTy(64);
}

/// LLVM has made a mask of the remainder by a power of two.
bool isDivision(Instruction &instruction) {
  const APInt *constant = nullptr;
  if (match(&instruction, m_And(m_Value(), m_LowBitMask(constant))))
    return constant->sge(shortestPeriod - 1) && constant->slt(INT32_MAX);
  return instruction.isIntDivRem() &&
         (!match(instruction.getOperand(1), m_APInt(constant)) || constant->sge(shortestPeriod));
}

bool isEdgeTest(const Instruction &instruction) {
  return isa<ICmpInst, MinMaxIntrinsic>(instruction);
}

/// With the operand on `side` put on the left.
CmpInst::Predicate predicateFrom(const ICmpInst &comparison, unsigned side) {
  return side == 0 ? comparison.getPredicate() : comparison.getSwappedPredicate();
}

/// The value of a test that lets more code run, if it decides a branch.
std::optional<bool> busierOutcome(const Value &test) {
  for (const User *user : test.users()) {
    if (match(user, m_LogicalOp()))
      return busierOutcome(*user);
    if (const auto *branch = dyn_cast<BranchInst>(user)) {
      const auto sizeOf = [&](unsigned side) {
        const BasicBlock *block = branch->getSuccessor(side);
        return block->getSinglePredecessor() ? block->size() : 0;
      };
      return sizeOf(0) > sizeOf(1);
    }
  }
  return std::nullopt;
}

/// What must hold of a number that goes up by one in each iteration: it lies from `least` to
/// `most`. All three are 64 bits wide, and `value` is for the first iteration of the piece.
struct Bound {
  Value *value;
  Value *least;
  Value *most;
};

class Splitter {
public:
  Splitter(Loop &loop, const LoopInfo &loops)
      : loop(loop), header(loop.getHeader()), builder(header->getContext()) {
    LoopBlocksRPO order(&loop);
    order.perform(&loops);
    for (BasicBlock *block : drop_begin(order))
      append_range(body, make_pointer_range(*block));
  }

  /// Whether the loop can stop and start again at its header, and would gain by it.
  [[nodiscard]] bool suits() const {
    return body.size() <= largestLoop && loop.isLoopSimplifyForm() &&
           loop.getExitingBlock() == header && findTest() &&
           none_of(*header, std::mem_fn(&Instruction::mayReadOrWriteMemory)) &&
           any_of(body, [&](Instruction *each) {
             // What an outer loop divides or clamps costs little, but its branches reach inside.
             if (!loop.isInnermost())
               return isa<ICmpInst>(each) && countingSide(*each) && busierOutcome(*each);
             return (isDivision(*each) && countingSide(*each) == 0) ||
                    (isEdgeTest(*each) && countingSide(*each));
           });
  }

  /// Returns the header of the copy.
  BasicBlock *run() {
    const Test test = *findTest();
    wrap();
    Value *left = turnsLeft(test);
    for (Instruction *each : body)
      if (isDivision(*each) && countingSide(*each) == 0)
        divideOnce(*each);
      else if (const std::optional<unsigned> side =
                   isEdgeTest(*each) ? countingSide(*each) : std::nullopt)
        settle(*each, *side);

    // Outside, a piece runs up to the interior, or else to where a remainder starts again.
    Value *isInPeriod = holds(periods);
    Value *isInside = builder.CreateAnd(holds(edges), isInPeriod);
    Value *length = least(left, turnsOfPiece(periods, isInPeriod));
    length = least(length, turnsOfPiece(edges, isInside));
    stopAfter(length, left);
    return copyForInterior(isInside);
  }

private:
  /// The loop goes on while `counter predicate limit`.
  struct Test {
    Value *counter;
    CmpInst::Predicate predicate;
    Value *limit;
  };

  [[nodiscard]] std::optional<Test> findTest() const {
    const ICmpInst *comparison = nullptr;
    const auto *branch = dyn_cast<BranchInst>(header->getTerminator());
    if (branch)
      comparison = dyn_cast<ICmpInst>(branch->getCondition());
    const std::optional<unsigned> side = comparison ? countingSide(*comparison) : std::nullopt;
    if (!side)
      return std::nullopt;
    CmpInst::Predicate predicate = predicateFrom(*comparison, *side);
    if (!loop.contains(branch->getSuccessor(0)))
      predicate = CmpInst::getInversePredicate(predicate);
    if (predicate != CmpInst::ICMP_NE && !ICmpInst::isLT(predicate) && !ICmpInst::isLE(predicate))
      return std::nullopt;
    return Test{comparison->getOperand(*side), predicate, comparison->getOperand(1 - *side)};
  }

  Value *turnsLeft(const Test &test) {
    SmallVector<Bound> unused;
    Value *start = redoAtStart(test.counter, unused);
    Value *gap = builder.CreateZExt(builder.CreateSub(test.limit, start), builder.getInt64Ty());
    return builder.CreateSelect(
        builder.CreateICmp(test.predicate, start, test.limit),
        builder.CreateAdd(gap, builder.getInt64(ICmpInst::isLE(test.predicate) ? 1 : 0)),
        builder.getInt64(0));
  }

  /// The operand that counts up, if the other stays the same.
  [[nodiscard]] std::optional<unsigned> countingSide(const Instruction &instruction) const {
    for (const unsigned side : {0, 1})
      if (loop.isLoopInvariant(instruction.getOperand(1 - side)) &&
          counts(instruction.getOperand(side)))
        return side;
    return std::nullopt;
  }

  /// The value that goes up by one with `value`, and that it is made from.
  [[nodiscard]] Value *sourceOf(Instruction &value) const {
    if (isa<SExtInst, ZExtInst>(value))
      return value.getOperand(0);
    if (settled.contains(&value))
      return settled.lookup(&value);
    if (auto *choice = dyn_cast<SelectInst>(&value)) {
      Value *outcome = settled.lookup(choice->getCondition());
      return isa_and_nonnull<Constant>(outcome) ? value.getOperand(match(outcome, m_One()) ? 1 : 2)
                                                : nullptr;
    }
    const bool isSum = match(&value, m_AddLike(m_Value(), m_Value()));
    if ((isSum || value.getOpcode() == Instruction::Sub) &&
        loop.isLoopInvariant(value.getOperand(1)))
      return value.getOperand(0);
    return isSum && loop.isLoopInvariant(value.getOperand(0)) ? value.getOperand(1) : nullptr;
  }

  [[nodiscard]] bool counts(Value *value) const {
    if (!value || !isIndex(value) || loop.isLoopInvariant(value))
      return false;
    auto *phi = dyn_cast<PHINode>(value);
    if (!phi)
      return counts(sourceOf(cast<Instruction>(*value)));
    const std::optional<ir::Induction> induction = ir::Induction::of(*phi, loop);
    return induction && induction->scale == 1 && match(induction->step, m_One());
  }

  /// The iteration might not have used the value, so it may be poison.
  Value *frozen(Value *value) {
    return isa<ConstantInt>(value) ? value : builder.CreateFreeze(value);
  }

  Value *wide(Value *value) { return builder.CreateSExt(value, builder.getInt64Ty()); }

  /// A number that counts, as the piece starts. Signed or not, it goes on counting without wrapping
  /// round as long as the `bounds` hold.
  Value *startOf(Value *value, SmallVectorImpl<Bound> &bounds) {
    Value *start = redoAtStart(value, bounds);
    bounds.push_back({wide(start), builder.getInt64(0),
                      builder.getInt64(value->getType()->isIntegerTy(32) ? INT32_MAX : endless)});
    return start;
  }

  Value *redoAtStart(Value *value, SmallVectorImpl<Bound> &bounds) {
    if (loop.isLoopInvariant(value))
      return frozen(value);
    if (auto *phi = dyn_cast<PHINode>(value))
      return frozen(phi->getIncomingValueForBlock(next));
    auto &step = cast<Instruction>(*value);
    if (auto *extension = dyn_cast<CastInst>(&step))
      return builder.CreateCast(extension->getOpcode(), startOf(sourceOf(step), bounds),
                                step.getType());
    if (!isa<BinaryOperator>(step) || settled.contains(&step))
      return redoAtStart(sourceOf(step), bounds);
    Value *left = redoAtStart(step.getOperand(0), bounds);
    return builder.CreateBinOp(step.getOpcode() == Instruction::Sub ? Instruction::Sub
                                                                    : Instruction::Add,
                               left, redoAtStart(step.getOperand(1), bounds));
  }

  Value *holds(ArrayRef<Bound> bounds) {
    Value *all = builder.getTrue();
    for (const auto [value, least, most] : bounds)
      all = builder.CreateAnd(builder.CreateAnd(builder.CreateICmpSGE(value, least),
                                                builder.CreateICmpSLE(value, most)),
                              all);
    return all;
  }

  /// For bounds that hold.
  Value *turnsWithin(ArrayRef<Bound> bounds) {
    Value *more = builder.getInt64(endless);
    for (const Bound &bound : bounds)
      more = least(more, builder.CreateSub(bound.most, bound.value));
    return builder.CreateAdd(more, builder.getInt64(1));
  }

  /// For bounds that do not. If none is still to be reached, one has been passed for good.
  Value *turnsBefore(ArrayRef<Bound> bounds) {
    Value *turns = builder.getInt64(0);
    for (const Bound &bound : bounds)
      turns = builder.CreateBinaryIntrinsic(Intrinsic::smax, turns,
                                            builder.CreateSub(bound.least, bound.value));
    return builder.CreateSelect(builder.CreateIsNull(turns), builder.getInt64(endless), turns);
  }

  Value *turnsOfPiece(ArrayRef<Bound> bounds, Value *isWithin) {
    Value *within = turnsWithin(bounds);
    return builder.CreateSelect(isWithin, within, turnsBefore(bounds));
  }

  Value *least(Value *one, Value *other) {
    return builder.CreateBinaryIntrinsic(Intrinsic::umin, one, other);
  }

  /// Puts the loop inside another, which starts each piece where the last one stopped.
  void wrap() {
    BasicBlock *before = loop.getLoopPreheader();
    BasicBlock *exit = loop.getExitBlock();
    next = before->splitBasicBlock(before->getTerminator(), "piece");
    stopped = BasicBlock::Create(builder.getContext(), "piece.end", header->getParent(), exit);
    IRBuilder<>(stopped).CreateCondBr(builder.getTrue(), next, exit);
    header->getTerminator()->replaceSuccessorWith(exit, stopped);
    exit->replacePhiUsesWith(header, stopped);

    builder.SetInsertPoint(next->getTerminator());
    for (PHINode &phi : header->phis()) {
      PHINode *start = builder.CreatePHI(phi.getType(), 2);
      start->addIncoming(phi.getIncomingValueForBlock(next), before);
      start->addIncoming(&phi, stopped);
      phi.setIncomingValueForBlock(next, start);
    }
    for (Instruction &value : *header)
      if (value.isUsedOutsideOfBlock(header)) {
        PHINode *last = PHINode::Create(value.getType(), 2, "", stopped->begin());
        value.replaceUsesWithIf(
            last, [&](Use &use) { return !loop.contains(cast<Instruction>(use.getUser())); });
        last->addIncoming(&value, header);
      }
  }

  PHINode *countFrom(Value *start) {
    PHINode *counter = PHINode::Create(start->getType(), 2, "", header->begin());
    counter->addIncoming(start, next);
    counter->addIncoming(IRBuilder<>(loop.getLoopLatch()->getTerminator())
                             .CreateNSWAdd(counter, ConstantInt::get(start->getType(), 1)),
                         loop.getLoopLatch());
    return counter;
  }

  /// Negative numbers and short periods are left to the loop as it was.
  void divideOnce(Instruction &division) {
    using enum Instruction::BinaryOps;
    const auto opcode = cast<BinaryOperator>(division).getOpcode();
    Value *dividend = startOf(division.getOperand(0), periods);
    Value *divisor = frozen(division.getOperand(1));
    Type *type = divisor->getType();
    if (opcode == And)
      divisor = builder.CreateAdd(divisor, ConstantInt::get(type, 1));
    Value *isLong = builder.CreateICmpSGE(divisor, ConstantInt::get(type, shortestPiece));
    divisor = builder.CreateSelect(isLong, divisor, ConstantInt::get(type, 1));
    Value *rest = builder.CreateURem(dividend, divisor);
    periods.push_back(
        {wide(rest), builder.getInt64(0),
         builder.CreateSelect(isLong, builder.CreateSub(wide(divisor), builder.getInt64(1)),
                              builder.getInt64(-1))});
    if (opcode == SDiv || opcode == UDiv)
      settled[&division] = builder.CreateUDiv(dividend, divisor);
    else
      settled[&division] = countFrom(rest);
  }

  /// For a test that may go either way for long, as `k >= width` does: a piece ends where it turns.
  void testOnce(Instruction &test, unsigned side, CmpInst::Predicate predicate, Value *edge) {
    Value *start = startOf(test.getOperand(side), periods);
    settled[&test] = builder.CreateICmp(predicate, start, edge);
    Value *isBefore = builder.CreateICmpSLT(start, edge);
    Value *last = builder.CreateSub(wide(edge), builder.CreateZExt(isBefore, builder.getInt64Ty()));
    periods.push_back({wide(start), builder.getInt64(0),
                       builder.CreateSelect(builder.CreateICmpSGT(start, edge),
                                            builder.getInt64(endless), last)});
  }

  /// Guesses which side of the edge the interior is on. A wrong guess costs only time.
  void settle(Instruction &test, unsigned side) {
    Value *edge = frozen(test.getOperand(1 - side));
    const auto *constant = dyn_cast<ConstantInt>(edge);
    bool isAbove = constant && constant->getValue().sle(widestMargin);
    bool includesEdge = true;
    bool isUnsigned = false;
    if (const auto *clamp = dyn_cast<MinMaxIntrinsic>(&test)) {
      isAbove = clamp->isMax();
      isUnsigned = !clamp->isSigned();
      settled[&test] = test.getOperand(side);
    } else {
      const auto &comparison = cast<ICmpInst>(test);
      const CmpInst::Predicate predicate = predicateFrom(comparison, side);
      const bool outcome = ICmpInst::compare(APInt(8, isAbove ? 2 : 0), APInt(8, 1), predicate);
      if (!constant && comparison.isRelational() && busierOutcome(test) == !outcome) {
        testOnce(test, side, predicate, edge);
        return;
      }
      includesEdge = outcome == CmpInst::isTrueWhenEqual(predicate);
      isUnsigned = comparison.isUnsigned();
      settled[&test] = builder.getInt1(outcome);
    }
    Bound bound{wide(startOf(test.getOperand(side), edges)), builder.getInt64(0),
                builder.getInt64(endless)};
    Value *limit = wide(edge);
    if (!includesEdge)
      limit = builder.CreateBinaryIntrinsic(Intrinsic::sadd_sat, limit,
                                            builder.getInt64(isAbove ? 1 : -1));
    // An unsigned edge that looks negative is beyond the number.
    if (isAbove && isUnsigned)
      limit =
          builder.CreateSelect(builder.CreateIsNeg(wide(edge)), builder.getInt64(INT64_MAX), limit);
    (isAbove ? bound.least : bound.most) = limit;
    edges.push_back(bound);
  }

  void stopAfter(Value *length, Value *left) {
    auto *branch = cast<BranchInst>(header->getTerminator());
    Value *turn = countFrom(builder.getInt64(0));
    branch->setCondition(IRBuilder<>(branch).CreateICmp(
        branch->getSuccessor(0) == stopped ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE, turn, length));
    cast<BranchInst>(stopped->getTerminator())->setCondition(builder.CreateICmpULT(length, left));
  }

  BasicBlock *copyForInterior(Value *isInside) {
    ValueToValueMapTy copies;
    SmallVector<BasicBlock *> blocks;
    for (BasicBlock *block : loop.blocks())
      copies[block] =
          blocks.emplace_back(CloneBasicBlock(block, copies, ".inside", block->getParent()));
    remapInstructionsInBlocks(blocks, copies);
    for (PHINode &last : stopped->phis())
      last.addIncoming(copies[last.getIncomingValue(0)], blocks.front());
    for (const auto &[test, outcome] : reverse(settled))
      copies[test]->replaceAllUsesWith(loop.isLoopInvariant(outcome) ? outcome : &*copies[outcome]);
    next->getTerminator()->eraseFromParent();
    IRBuilder<>(next).CreateCondBr(isInside, blocks.front(), header);
    return blocks.front();
  }

  Loop &loop;
  BasicBlock *header;
  SmallVector<Instruction *> body;
  /// Writes into `next`.
  IRBuilder<> builder;
  /// The blocks that start a piece, and end it.
  BasicBlock *next = nullptr;
  BasicBlock *stopped = nullptr;
  /// The interior is where all of these hold.
  SmallVector<Bound> edges;
  SmallVector<Bound> periods;
  /// What each test and division comes to there.
  MapVector<Value *, Value *> settled;
};

/// Whether a value may be a parallel loop's counter plus something, once inner loops are unrolled.
bool mayCount(const Value *value, const LoopInfo &loops, unsigned depth = 6) {
  if (const auto *phi = dyn_cast<PHINode>(value))
    return loops.isLoopHeader(phi->getParent()) && isParallel(*loops.getLoopFor(phi->getParent()));
  return depth > 0 && isa<BinaryOperator, CastInst>(value) &&
         any_of(cast<User>(value)->operand_values(),
                [&](const Value *operand) { return mayCount(operand, loops, depth - 1); });
}

bool mayGain(Function &kernel) {
  const LoopInfo loops((DominatorTree(kernel)));
  return any_of(instructions(kernel), [&](Instruction &each) {
    return (isDivision(each) || isEdgeTest(each)) && !loops.isLoopHeader(each.getParent()) &&
           any_of(each.operand_values(), [&](const Value *side) { return mayCount(side, loops); });
  });
}

} // namespace

void runInPieces(Function &kernel) {
  if (!mayGain(kernel))
    return;
  ir::runPasses(kernel, "sroa,loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound>,"
                        "instsimplify,simplifycfg,early-cse,loop-mssa(licm)");
  const auto headersOf = [](const auto &loops) {
    return map_to_vector(loops, std::mem_fn(&Loop::getHeader));
  };
  LoopInfo loops((DominatorTree(kernel)));
  for (auto headers = headersOf(loops); !headers.empty();) {
    Loop *loop = loops.getLoopFor(headers.pop_back_val());
    if (Splitter splitter(*loop, loops); isParallel(*loop) && splitter.suits()) {
      BasicBlock *inside = splitter.run();
      loops = LoopInfo(DominatorTree(kernel));
      loop = loops.getLoopFor(inside);
    }
    append_range(headers, headersOf(*loop));
  }
}

} // namespace accord::targets::cpu
