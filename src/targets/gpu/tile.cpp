#include "targets/gpu/tile.h"

#include "image/abi.h"
#include "ir/analyses.h"
#include "ir/kernel.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"
#include "ir/tally.h"
#include "targets/gpu/direction.h"
#include "targets/gpu/flatten.h"
#include "targets/gpu/library_calls.h"
#include "targets/gpu/schedule.h"
#include "targets/gpu/wide_loads.h"
#include "targets/tallies.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

using ir::ParallelLoop;
using ir::Role;

constexpr unsigned bothAxes = 3;

/// An opaque number that no pass removes or moves.
Instruction *createPlaceholder(IRBuilderBase &builder, ArrayRef<Value *> keptAlive = {}) {
  CallInst *call = callNamed(builder, "accord_placeholder", builder.getInt32Ty(), keptAlive);
  call->setOnlyAccessesInaccessibleMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  call->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, INT32_MAX)));
  return call;
}

Value *ask(IRBuilderBase &builder, StringRef question, unsigned axis) {
  return callNamed(builder, question, builder.getInt32Ty(), builder.getInt32(axis));
}

Value *countOf(IRBuilderBase &builder, unsigned axis) {
  return ir::loadHeader(builder, builder.getInt32Ty(),
                        offsetof(abi::Header, end) + (axis * sizeof(uint64_t)));
}

/// Shared memory serves a wide load in half the time if threads want the same bytes two by two. So
/// where both axes have runs, each four neighbouring threads take a square of places.
Value *threadAlong(IRBuilderBase &builder, const Tile &tile, unsigned axis) {
  if (tile[0].run == 1 || tile[1].run == 1)
    return ask(builder, "accord_thread_in_block", axis);
  Value *x = ask(builder, "accord_thread_in_block", 0);
  Value *y = ask(builder, "accord_thread_in_block", 1);
  if (axis == 1)
    return builder.CreateOr(builder.CreateAnd(y, ~1U), builder.CreateAnd(x, 1));
  return builder.CreateOr(
      builder.CreateMul(builder.CreateAnd(y, 1), builder.getInt32(tile[0].threads / 2)),
      builder.CreateLShr(x, 1));
}

/// Moves the reading of the kernel's arguments, and the addresses made from them alone, to its top.
void gatherArguments(Function &kernel, Instruction *top) {
  const auto isAtTop = [&](Value *value) {
    return !isa<Instruction>(value) || cast<Instruction>(value)->getParent() == top->getParent();
  };
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&kernel))
    for (Instruction &instruction : make_early_inc_range(*block)) {
      const auto *load = dyn_cast<LoadInst>(&instruction);
      if (!isAtTop(&instruction) && all_of(instruction.operand_values(), isAtTop) &&
          (load ? isa<Argument>(getUnderlyingObject(load->getPointerOperand()))
                : isa<GetElementPtrInst>(instruction)))
        instruction.moveBefore(top->getIterator());
    }
}

/// Loops over a small window are unrolled whole, so that neighbouring iterations share their loads.
void unrollShortLoops(Function &kernel) {
  constexpr unsigned largestUnrolled = 2000;
  ir::Analyses analyses(kernel);
  for (Loop *outermost : analyses.loops) {
    uint64_t size = 0;
    for (BasicBlock *block : outermost->blocks()) {
      uint64_t repeats = block->size();
      for (Loop *loop = analyses.loops.getLoopFor(block); loop; loop = loop->getParentLoop()) {
        const unsigned count = analyses.evolution.getSmallConstantTripCount(loop);
        repeats = SaturatingMultiply<uint64_t>(repeats, count != 0 ? count : largestUnrolled);
      }
      size = SaturatingAdd(size, repeats);
    }
    if (size < largestUnrolled)
      for (Loop *loop : outermost->getLoopsInPreorder())
        addStringMetadataToLoop(loop, "llvm.loop.unroll.count",
                                analyses.evolution.getSmallConstantTripCount(loop));
  }
  ir::runPasses(kernel, "loop(loop-unroll-full),sroa,instsimplify,simplifycfg,early-cse,adce");
}

/// The edge block repeats iterations of its neighbour, and may read what that one is writing. It
/// throws the results away, but must not follow them to an address. Adding nothing to a tally
/// touches no address.
bool mayBecomeAddress(const LoadInst &load, ArrayRef<Tally> tallies) {
  SmallSetVector<const Value *, 16> reached;
  reached.insert(&load);
  for (size_t i = 0; i < reached.size(); ++i)
    for (const User *user : reached[i]->users()) {
      if (isStoreCondition(*user, *reached[i]) || any_of(tallies, [&](const Tally &tally) {
            return tally.counters == getUnderlyingObject(user, 0);
          }))
        continue;
      if (user->getType()->isPointerTy())
        return true;
      reached.insert(user);
    }
  return load.getType()->isPointerTy();
}

/// The copies of each instruction, one for each iteration that it depends on.
class Copies {
public:
  Copies(const TiledKernel &kernel, const Tile &tile) : kernel(kernel), tile(tile) {}

  struct Position {
    std::array<unsigned, 2> along;
  };

  [[nodiscard]] SmallVector<Position> positionsOf(const Value *value) const {
    const unsigned axes = kernel.axesOf(value);
    SmallVector<Position> positions;
    for (unsigned row = 0; row < ((axes & 2) != 0 ? tile[1].iterations : 1); ++row)
      for (unsigned column = 0; column < ((axes & 1) != 0 ? tile[0].iterations : 1); ++column)
        positions.push_back({{column, row}});
    return positions;
  }

  Value *&at(Value *value, Position position) {
    const unsigned axes = kernel.axesOf(value);
    return copies
        .try_emplace({value, (axes & 1) != 0 ? position.along[0] : 0,
                      (axes & 2) != 0 ? position.along[1] : 0},
                     value)
        .first->second;
  }

private:
  const TiledKernel &kernel;
  const Tile &tile;
  DenseMap<std::tuple<Value *, unsigned, unsigned>, Value *> copies;
};

} // namespace

TiledKernel::TiledKernel(Function &kernel) : kernel(kernel) {
  SmallVector<CallInst *> grid;
  const SmallVector<CallInst *> markers = ir::markersIn(kernel, ir::Marker::Loop);
  for (CallInst *marker : reverse(markers)) {
    if (ir::roleOf(*marker) < Role::Team)
      grid.push_back(marker);
    else
      ParallelLoop::runInOrder(marker);
  }
  IRBuilder<> builder(kernel.getEntryBlock().getTerminator());
  for (CallInst *marker : grid)
    ir::withLoopOf(marker, [&](const ParallelLoop &loop) {
      append_range(reductions, loop.reductions());
      const auto axis = static_cast<unsigned>(loop.role());
      if (loop.role() == Role::Axis2) {
        loop.runOneIteration(
            builder.CreateZExt(ask(builder, "accord_block_in_grid", axis), builder.getInt64Ty()));
        return;
      }
      for (PHINode &phi : loop.loop().getHeader()->phis())
        if (const auto induction = ir::Induction::of(phi, loop.loop());
            axis == 0 && &phi != loop.counter() && induction &&
            isa<ConstantInt>(induction->start) &&
            PatternMatch::match(induction->step, PatternMatch::m_One()))
          origin = cast<ConstantInt>(induction->start)->getLimitedValue();
      index.at(axis) = createPlaceholder(builder);
      loop.runOneIteration(builder.CreateZExt(index.at(axis), builder.getInt64Ty()));
    });
  ir::runPasses(kernel, "simplifycfg,sroa,instcombine<no-verify-fixpoint>,early-cse<memssa>,"
                        "loop-mssa(loop-rotate,licm)");
  unrollShortLoops(kernel);
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(kernel, backEdges);
  hasLoops = !backEdges.empty();
  findDependences();
  if (!hasLoops &&
      any_of(kernel, [&](BasicBlock &block) { return axesOf(block.getTerminator()) != 0; })) {
    flattenBranches(kernel);
    findDependences();
  }
  isSuitable = check();
}

void TiledKernel::findDependences() {
  dependence.clear();
  SmallVector<const Value *> pending;
  const auto add = [&](const Value *value, unsigned axes) {
    if (value && (std::exchange(dependence[value], dependence[value] | axes) & axes) != axes)
      pending.push_back(value);
  };
  for (const unsigned axis : {0, 1}) {
    add(index.at(axis), 1U << axis);
    add(place.at(axis), 1U << axis);
  }
  for (const ir::LoopReduction &reduction : reductions)
    add(reduction.partial(), bothAxes);
  for (const Instruction &instruction : instructions(kernel))
    if (isa<AtomicRMWInst>(instruction))
      add(&instruction, bothAxes);
  while (!pending.empty()) {
    const Value *value = pending.pop_back_val();
    for (const User *user : value->users())
      if (!ir::isAnyMarker(user))
        add(user, dependence.lookup(value));
  }
}

bool TiledKernel::check() {
  const auto isPartial = [&](const Value *memory) {
    return any_of(reductions,
                  [&](const ir::LoopReduction &each) { return each.partial() == memory; });
  };
  if (!all_of(reductions, [](const ir::LoopReduction &each) { return each.scalarType(); }))
    return false;
  const SmallVector<Tally, 1> tallies = findTallies(kernel);
  const bool storesAny = any_of(instructions(kernel), [](const Instruction &instruction) {
    const auto *store = dyn_cast<StoreInst>(&instruction);
    return isa<AtomicRMWInst>(instruction) ||
           (store && !isa<AllocaInst>(store->getPointerOperand()));
  });
  return all_of(instructions(kernel), [&](const Instruction &instruction) {
    if (instruction.isTerminator())
      return axesOf(&instruction) == 0 && !isa<UnreachableInst>(instruction);
    if (isa<AllocaInst>(instruction))
      return isPartial(&instruction);
    if (const auto *load = dyn_cast<LoadInst>(&instruction); load && axesOf(load) != 0)
      return load->isSimple() && (!storesAny || load->hasMetadata(LLVMContext::MD_invariant_load) ||
                                  !mayBecomeAddress(*load, tallies));
    if (isa<AtomicRMWInst>(instruction))
      return ir::onlyCounts(instruction);
    if (const auto *store = dyn_cast<StoreInst>(&instruction))
      return store->isSimple() && axesOf(store->getPointerOperand()) >= (index[1] ? bothAxes : 1);
    if (ir::isMarker(&instruction, ir::Marker::Loop) ||
        ir::isMarker(&instruction, ir::Marker::Reduction))
      return true;
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (call && is_contained({"accord_placeholder", "accord_block_in_grid"},
                             call->getCalledOperand()->getName()))
      return true;
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    return !instruction.mayHaveSideEffects() || (intrinsic && intrinsic->isAssumeLikeIntrinsic());
  });
}

bool TiledKernel::isExact() const {
  using enum ir::ReductionOperator;
  return none_of(reductions, [](const ir::LoopReduction &each) {
    return !each.scalarType()->isIntegerTy() && is_contained({Add, Multiply}, each.op());
  });
}

Value *TiledKernel::repeatForEachTile(const Tile &tile) {
  const unsigned axis = axes() - 1;
  IRBuilder<> builder(before);
  Value *width = builder.getInt32(tile.at(axis).width());
  Value *first = builder.CreateNUWMul(ask(builder, "accord_block_in_grid", axis), width);
  Value *stride = builder.CreateNUWMul(ask(builder, "accord_grid_size", axis), width);
  BasicBlock *top = before->getSuccessor(0);
  builder.SetInsertPoint(top, top->begin());
  PHINode *turn = builder.CreatePHI(builder.getInt32Ty(), 2, "tile");

  BasicBlock *bottom = after->getParent();
  BasicBlock *done = bottom->splitBasicBlock(after);
  bottom->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(bottom);
  Value *next = builder.CreateNUWAdd(turn, stride);
  tileEnd = builder.CreateCondBr(builder.CreateICmpULT(next, countOf(builder, axis)), top, done);
  turn->addIncoming(first, before->getParent());
  turn->addIncoming(next, bottom);
  if (!isExact())
    return turn;
  builder.SetInsertPoint(before);
  Value *isBackwards = askIfBackwards(builder);
  Value *end = builder.CreateNUWSub(countOf(builder, axis), builder.getInt32(1));
  Value *last = builder.CreateNUWSub(end, builder.CreateURem(end, width));
  builder.SetInsertPoint(top->getFirstInsertionPt());
  return builder.CreateSelect(isBackwards, builder.CreateNUWSub(last, turn), turn);
}

void TiledKernel::placeBlock(const Tile &tile, bool strides) {
  IRBuilder<> builder(kernel.getContext());
  builder.SetInsertPointPastAllocas(&kernel);
  BasicBlock *top = kernel.getEntryBlock().splitBasicBlock(builder.GetInsertPoint(), "tile");
  before = kernel.getEntryBlock().getTerminator();
  tileEnd = after = ir::returnOf(kernel);
  gatherArguments(kernel, before);
  Instruction *work = &top->front();
  Value *turn = strides ? repeatForEachTile(tile) : nullptr;

  builder.SetInsertPoint(work);
  for (unsigned axis = 0; axis < axes(); ++axis) {
    Value *width = builder.getInt32(tile.at(axis).width());
    startInTurn.at(axis) =
        turn && axis + 1 == axes()
            ? turn
            : builder.CreateNUWMul(ask(builder, "accord_block_in_grid", axis), width);
    start.at(axis) = builder.CreateBinaryIntrinsic(
        Intrinsic::umin, startInTurn.at(axis), builder.CreateNUWSub(countOf(builder, axis), width));
    place.at(axis) = createPlaceholder(builder, {start.at(axis), startInTurn.at(axis)});
  }
  findDependences();
}

void TiledKernel::interleave(const Tile &tile) {
  Copies copies(*this, tile);
  const SmallVector<LoadInst *, 2> narrow =
      axes() == 1 && tile[0].run > 1 ? findNarrowLoads(*this) : SmallVector<LoadInst *, 2>();
  std::array<SmallVector<Value *>, 2> isOwn;
  for (unsigned axis = 0; axis < axes(); ++axis) {
    const AxisTile &along = tile.at(axis);
    IRBuilder<> builder(place.at(axis));
    Value *own = builder.CreateMul(threadAlong(builder, tile, axis), builder.getInt32(along.run),
                                   "", true, true);
    if (along.iterations == 1) {
      Value *wanted = builder.CreateSub(builder.CreateNUWAdd(startInTurn.at(axis), own),
                                        builder.getInt32(along.skew));
      Value *isInside = builder.CreateICmpULT(wanted, countOf(builder, axis));
      Value *chosen = builder.CreateSelect(isInside, wanted, start.at(axis));
      builder.CreateAssumption(builder.CreateIsNotNeg(chosen));
      copies.at(place.at(axis), {}) = own;
      copies.at(index.at(axis), {}) = chosen;
      isOwn.at(axis).push_back(isInside);
      continue;
    }
    Value *repeated = builder.CreateNUWSub(startInTurn.at(axis), start.at(axis));
    Value *first = builder.CreateAdd(start.at(axis), own, "", true, true);
    for (unsigned i = 0; i < along.iterations; ++i) {
      Value *step = builder.getInt32((i / along.run * along.run * along.threads) + (i % along.run));
      Value *here = builder.CreateAdd(own, step, "", true, true);
      copies.at(place.at(axis), {{i, i}}) = here;
      copies.at(index.at(axis), {{i, i}}) = builder.CreateAdd(first, step, "", true, true);
      isOwn.at(axis).push_back(builder.CreateICmpUGE(here, repeated));
    }
  }

  SmallVector<Instruction *> originals;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&kernel))
    for (Instruction &instruction : *block)
      if (axesOf(&instruction) != 0)
        originals.push_back(&instruction);
  const auto isPlaceholder = [&](Instruction *each) {
    return is_contained(index, each) || is_contained(place, each);
  };
  for (Instruction *original : make_filter_range(originals, std::not_fn(isPlaceholder)))
    for (const Copies::Position position : copies.positionsOf(original)) {
      Instruction *copy = original->clone();
      copy->insertBefore(original->getIterator());
      copies.at(original, position) = copy;
    }
  SmallVector<std::pair<StoreInst *, Value *>> stores;
  for (Instruction *original : make_filter_range(originals, std::not_fn(isPlaceholder)))
    for (const Copies::Position position : copies.positionsOf(original)) {
      auto *copy = cast<Instruction>(copies.at(original, position));
      for (Use &operand : copy->operands())
        operand = copies.at(operand, position);
      if (!isa<StoreInst, AtomicRMWInst>(copy))
        continue;
      IRBuilder<> builder(copy);
      Value *own = isOwn[0][position.along[0]];
      own = index[1] ? builder.CreateAnd(own, isOwn[1][position.along[1]]) : own;
      if (auto *store = dyn_cast<StoreInst>(copy)) {
        Value *condition = takeCondition(*store);
        stores.emplace_back(store, condition ? builder.CreateLogicalAnd(own, condition) : own);
      } else
        copy->setOperand(1,
                         builder.CreateSelect(own, copy->getOperand(1),
                                              copy->getType()->isIntegerTy()
                                                  ? Constant::getNullValue(copy->getType())
                                                  : ConstantFP::getNegativeZero(copy->getType())));
    }
  for (LoadInst *load : narrow)
    widen(
        map_to_vector(copies.positionsOf(load),
                      [&](Copies::Position each) { return cast<LoadInst>(copies.at(load, each)); }),
        tile[0].run);
  // LLVM would move a value's loads under its test, where each iteration waits for its own in turn.
  for (auto [store, own] : stores)
    if (!hasLoops && !isa<AllocaInst>(store->getPointerOperand()))
      IRBuilder<>(store).CreateIntrinsic(Intrinsic::fake_use, {}, store->getValueOperand());
  for (auto [store, own] : stores)
    store->moveBefore(SplitBlockAndInsertIfThen(own, store, /*Unreachable=*/false)->getIterator());

  // Each iteration of the tile has a partial result of its own.
  SmallPtrSet<Value *, 4> partials;
  for (const ir::LoopReduction &reduction : reductions) {
    partials.insert(reduction.partial());
    for (const Copies::Position position : copies.positionsOf(reduction.partial())) {
      Value *own = copies.at(reduction.partial(), position);
      reduction.emitIdentity(own, reduction.marker());
      reduction.emitFold(reduction.partial(), own, tileEnd);
    }
  }
  for (Instruction *original : originals)
    if (!partials.contains(original)) {
      original->replaceAllUsesWith(PoisonValue::get(original->getType()));
      original->eraseFromParent();
    }
  if (!reductions.empty())
    reduceOverGrid(reductions, before, after, /*hasTeams=*/false);
  for (CallInst *marker : ir::markersIn(kernel, ir::Marker::Loop))
    marker->eraseFromParent();
}

} // namespace accord::targets::gpu
