#include "targets/cpu/lanes.h"

#include "image/abi.h"
#include "ir/analyses.h"
#include "ir/instructions.h"
#include "ir/kernel.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "targets/cpu/complex_maths.h"
#include "targets/cpu/schedule.h"
#include "targets/cpu/widen.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <bit>
#include <cmath>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

using ir::ParallelLoop;
using ir::Role;

constexpr unsigned mostLanes = 64;

/// LLVM unrolls short inner loops whole, and then vectorises the loop around them by itself.
bool hasLongInnerLoop(const Loop &loop, ScalarEvolution &evolution, uint64_t repeats = 1) {
  constexpr uint64_t mostUnrolled = 32;
  return any_of(loop.getSubLoops(), [&](const Loop *inner) {
    const uint64_t count = evolution.getSmallConstantTripCount(inner);
    // That counts the test at the top, which runs once more than the body.
    return count == 0 || repeats * (count - 1) > mostUnrolled ||
           hasLongInnerLoop(*inner, evolution, repeats * (count - 1));
  });
}

/// It always runs to its end, and its iterations leave nothing behind but sums of single numbers.
bool isPlain(const ParallelLoop &loop) {
  return loop.loop().getExitingBlock() &&
         all_of(loop.loop().getHeader()->phis(),
                [&](PHINode &phi) { return ir::Induction::of(phi, loop.loop()).has_value(); }) &&
         all_of(loop.reductions(), std::mem_fn(&ir::LoopReduction::scalarType));
}

bool mayGain(Function &kernel) {
  constexpr size_t largestKernel = 1500;
  const CallInst *outermost = outermostMarker(kernel);
  if (kernel.getInstructionCount() > largestKernel || !outermost ||
      ir::roleOf(*outermost) >= Role::Team || !ir::markersIn(kernel, ir::Marker::Memory).empty())
    return false;
  ir::Analyses analyses(kernel);
  const SmallVector<ParallelLoop, 4> loops = ParallelLoop::allIn(analyses.loops);
  return any_of(loops,
                [&](const ParallelLoop &loop) {
                  return loop.role() == Role::Axis0 &&
                         hasLongInnerLoop(loop.loop(), analyses.evolution);
                }) &&
         all_of(loops, [](const ParallelLoop &loop) {
           return loop.role() >= Role::Team || isPlain(loop);
         });
}

/// A copy of a kernel, as the code of one lane.
class OneLane {
public:
  OneLane(Function &copy, const ir::Options &options) : copy(copy) {
    IRBuilder<> builder(copy.getContext());
    builder.SetInsertPointPastAllocas(&copy);
    searches = any_of(LoopInfo(DominatorTree(copy)).getLoopsInPreorder(),
                      [](const Loop *loop) { return !loop->getExitingBlock(); });
    lane = createPlaceholder(builder);
    lanes = createPlaceholder(builder);
    const auto markers = ir::markersIn(copy, ir::Marker::Loop);
    for (CallInst *marker : reverse(markers))
      if (ir::roleOf(*marker) >= Role::Team) {
        hadParallelInnerLoop = true;
        ParallelLoop::runInOrder(marker);
      }
    ir::withLoopOf(outermostMarker(copy), [&](const ParallelLoop &loop) {
      Instruction *after = &*loop.exit()->getFirstInsertionPt();
      for (const ir::LoopReduction &reduction : loop.reductions())
        foldLanes(reduction, after);
      keepPartials(loop, after);
    });
    for (CallInst *marker : ir::markersIn(copy, ir::Marker::Loop)) {
      ir::withLoopOf(marker, [&](const ParallelLoop &loop) {
        builder.SetInsertPoint(copy.getEntryBlock().getTerminator());
        const auto [first, end] = chunkAlong(builder, loop.role());
        if (loop.role() == Role::Axis0)
          loop.runInGroups(first, end, lanes, lane);
        else
          loop.runRange(first, end);
      });
      ParallelLoop::runInOrder(marker);
    }
    ir::specializeFor(copy, abi::DeviceType::Host);
    inlineComplexMaths(copy, options);
    // Hints and pragmas were meant for one iteration at a time.
    for (Instruction &instruction : make_early_inc_range(instructions(copy))) {
      instruction.setMetadata(LLVMContext::MD_loop, nullptr);
      if (isa<AssumeInst, LifetimeIntrinsic>(instruction))
        instruction.eraseFromParent();
    }
    ir::runPasses(copy, "sroa,instsimplify,simplifycfg,early-cse<memssa>,"
                        "loop-mssa(licm,loop-rotate,licm),simplifycfg,adce");
  }

  /// Lanes have no memory of their own, only registers.
  [[nodiscard]] bool canWiden(const LaneShapes &shapes) const {
    return shapes.isStructured() && all_of(instructions(copy), [&](Instruction &instruction) {
             return isa<AllocaInst>(instruction)
                        ? is_contained(results, &instruction)
                        : &instruction == lanes || cpu::canWiden(instruction, shapes);
           });
  }

  [[nodiscard]] bool reduces() const { return !results.empty(); }

  Function &copy;
  /// Stand for the lane's number, and for how many there are.
  Instruction *lane;
  Instruction *lanes;
  bool hadParallelInnerLoop = false;
  /// Some loop can be left early.
  bool searches = false;

private:
  static Instruction *createPlaceholder(IRBuilderBase &builder) {
    CallInst *call = builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
        "accord.lane", builder.getInt64Ty()));
    call->setOnlyAccessesInaccessibleMemory();
    return call;
  }

  /// Every lane ends with the total of them all.
  void foldLanes(const ir::LoopReduction &reduction, Instruction *before) {
    Type *type = reduction.scalarType();
    AllocaInst *each = results.emplace_back(
        new AllocaInst(ArrayType::get(type, mostLanes), 0, "", copy.getEntryBlock().begin()));
    IRBuilder<> builder(before);
    builder.CreateStore(builder.CreateLoad(type, reduction.partial()),
                        builder.CreateGEP(type, each, lane));
    reduction.emitIdentity(reduction.partial(), before);
    builder.SetInsertPoint(before);
    Value *index = ir::emitLoop(builder, lanes);
    reduction.emitFold(reduction.partial(), builder.CreateGEP(type, each, index),
                       &*builder.GetInsertPoint());
  }

  SmallVector<AllocaInst *> results;
};

double weightOf(const BasicBlock &block, const LaneShapes &shapes) {
  return std::pow(8.0, shapes.loops.getLoopDepth(&block));
}

/// An inner loop that is parallel itself gains as much, if its own accesses are contiguous. In a
/// search for a divisor, most lanes soon have nothing to do but wait for a prime.
bool gains(const LaneShapes &shapes, const OneLane &one) {
  constexpr double vectorCost = 0.25;
  const double laneByLaneCost = one.hadParallelInnerLoop ? 32 : 3;
  double plain = 0;
  double widened = 0;
  for (const BasicBlock &block : shapes.function)
    for (const Instruction &instruction : block) {
      if (isa<PHINode, GetElementPtrInst>(instruction) || instruction.isTerminator())
        continue;
      const bool isInnermost =
          shapes.loops.getLoopFor(&block) && shapes.loops.getLoopFor(&block)->isInnermost();
      const double cost = isInnermost ? laneByLaneCost : 3;
      plain += weightOf(block, shapes);
      const bool isSlow =
          goesLaneByLane(instruction, shapes) ||
          (one.searches && dividesAsDoubles(instruction) && !shapes.isUniform(&instruction));
      widened += weightOf(block, shapes) * (isSlow ? cost : vectorCost);
    }
  return widened < 0.6 * plain;
}

/// Whether an inner loop reads the same vectors for every iteration of the outermost, as a matrix
/// product does.
bool rowsShareReads(const LaneShapes &shapes) {
  SmallVector<const Value *> rows;
  for (const Loop *outermost : shapes.loops)
    append_range(rows, make_pointer_range(outermost->getHeader()->phis()));
  const ir::Dependents followsRow = ir::dependentsOf(rows);
  return any_of(instructions(shapes.function), [&](const Instruction &instruction) {
    return isa<LoadInst>(instruction) && shapes.loops.getLoopDepth(instruction.getParent()) > 2 &&
           shapes.isContiguous(instruction) && !followsRow.contains(&instruction);
  });
}

/// Whether an innermost loop does little but fetch or store an element for each lane.
bool mostlyGathers(const Loop &loop, const LaneShapes &shapes) {
  constexpr unsigned worthOfGather = 6;
  unsigned gathers = 0;
  unsigned others = 0;
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &instruction : *block)
      if (isa<LoadInst, StoreInst>(instruction) && goesLaneByLane(instruction, shapes))
        ++gathers;
      else if (!shapes.strideOf(&instruction) && !isa<PHINode, GetElementPtrInst>(instruction))
        ++others;
  return gathers * worthOfGather > others;
}

/// Several vectors hide each other's delays, while the innermost loops' values fit in registers.
unsigned chooseLanes(const LaneShapes &shapes, VectorWidth width) {
  const auto vectorBytes = static_cast<uint64_t>(width);
  const uint64_t registerBytes = (width == VectorWidth::Wide ? 30 : 14) * vectorBytes;
  // Each lane then walks a row. Rows that are a power of two apart share one set of the cache.
  constexpr unsigned fewRows = 4;
  const bool needsWholeVectors = any_of(instructions(shapes.function), [](Instruction &each) {
    return isa<CallInst>(each) && hasVectorMaths(cast<CallInst>(each));
  });
  uint64_t mostBytes = 1;
  for (const Loop *loop : shapes.loops.getLoopsInPreorder()) {
    if (!loop->isInnermost())
      continue;
    if (!needsWholeVectors && mostlyGathers(*loop, shapes))
      return fewRows;
    SmallPtrSet<const Value *, 16> live;
    for (const BasicBlock *block : loop->blocks())
      for (const Instruction &instruction : *block)
        for (const Value *value : instruction.operand_values())
          if (!shapes.strideOf(value) &&
              ((loop->isLoopInvariant(value) && !isa<PHINode>(instruction)) ||
               (isa<PHINode>(value) && cast<PHINode>(value)->getParent() == loop->getHeader())))
            live.insert(value);
    uint64_t bytes = 0;
    for (const Value *value : live)
      bytes += shapes.function.getDataLayout().getTypeAllocSize(value->getType());
    // As much again for what is being computed, and a mask.
    mostBytes = std::max(mostBytes, (2 * bytes) + 4);
  }
  return std::clamp<uint64_t>(std::bit_floor(registerBytes / mostBytes),
                              vectorBytes / sizeof(float), vectorBytes);
}

/// Returns a header for one strip of the chunk, and leaves `builder` in a loop over them.
Value *repeatForEachStrip(IRBuilderBase &builder, Chunk chunk, unsigned lanes) {
  Function &kernel = *builder.GetInsertBlock()->getParent();
  auto *header = new AllocaInst(builder.getInt8Ty(), 0, builder.getInt64(sizeof(abi::Header)),
                                Align::Of<abi::Header>(), "strip", kernel.getEntryBlock().begin());
  builder.CreateMemCpy(header, header->getAlign(), kernel.getArg(0), header->getAlign(),
                       sizeof(abi::Header));
  Value *width = builder.getInt64(lanes);
  Value *padded =
      builder.CreateAdd(builder.CreateSub(chunk.end, chunk.first), builder.getInt64(lanes - 1));
  const DebugLoc place = builder.getCurrentDebugLocation();
  Value *strip = ir::emitLoop(builder, builder.CreateUDiv(padded, width));
  builder.SetCurrentDebugLocation(place);
  Value *first = builder.CreateAdd(chunk.first, builder.CreateMul(strip, width));
  builder.CreateStore(first,
                      builder.CreatePtrAdd(header, builder.getInt64(offsetof(abi::Header, first))));
  builder.CreateStore(
      builder.CreateBinaryIntrinsic(Intrinsic::umin, builder.CreateAdd(first, width), chunk.end),
      builder.CreatePtrAdd(header, builder.getInt64(offsetof(abi::Header, end))));
  return header;
}

} // namespace

LaneVersion createLaneVersion(Function &kernel, VectorWidth width, const ir::Options &options) {
  if (!mayGain(kernel))
    return {};
  ValueToValueMapTy copies;
  const OneLane one(*CloneFunction(&kernel, copies), options);
  Function *placeholder = cast<CallInst>(one.lane)->getCalledFunction();
  LaneVersion version;
  // As it was written, such a loop streams through memory. Only a cache that is reused beats that.
  const bool wasInnermost = any_of(ir::markersIn(kernel, ir::Marker::Loop), [](CallInst *marker) {
    return (ir::hintsOf(*marker) & ParallelLoop::wasInnermost) != 0;
  });
  if (const LaneShapes shapes(one.copy, *one.lane);
      one.canWiden(shapes) && gains(shapes, one) && (!wasInnermost || rowsShareReads(shapes))) {
    version = {&one.copy, chooseLanes(shapes, width), !one.reduces() && rowsShareReads(shapes)};
    widen(shapes, version.lanes, width);
    one.lanes->replaceAllUsesWith(ConstantInt::get(one.lanes->getType(), version.lanes));
    one.lanes->eraseFromParent();
  } else {
    one.copy.eraseFromParent();
  }
  placeholder->eraseFromParent();
  return version;
}

void LaneVersion::compileAs(const Function &kernel) const {
  for (const char *attribute :
       {"target-cpu", "target-features", "prefer-vector-width", "min-legal-vector-width"})
    if (kernel.hasFnAttribute(attribute))
      function->addFnAttr(kernel.getFnAttribute(attribute));
  function->addFnAttr(Attribute::NoInline);
  function->setName(kernel.getName() + ".lanes");
}

void LaneVersion::callFrom(Function &kernel, unsigned tooFew) const {
  IRBuilder<> builder(kernel.getContext());
  builder.SetInsertPointPastAllocas(&kernel);
  const auto [first, end] = chunkAlong(builder, Role::Axis0);
  Instruction *handOver = SplitBlockAndInsertIfThen(
      builder.CreateICmpUGT(builder.CreateSub(end, first), builder.getInt64(tooFew)),
      builder.GetInsertPoint(), /*Unreachable=*/true);
  builder.SetInsertPoint(handOver);
  if (DISubprogram *scope = kernel.getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(kernel.getContext(), 0, 0, scope));
  Value *header =
      goesByStrips ? repeatForEachStrip(builder, {first, end}, lanes) : kernel.getArg(0);
  builder.CreateCall(function, {header, kernel.getArg(1)});
  ReplaceInstWithInst(handOver, ReturnInst::Create(kernel.getContext()));
}

} // namespace accord::targets::cpu
