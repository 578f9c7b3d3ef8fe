#include "passes/kernels/extract_kernels.h"

#include "ir/instructions.h"
#include "ir/outline.h"
#include "ir/source.h"
#include "passes/analysis/dependence.h"
#include "passes/kernels/private_memory.h"
#include "passes/loops/privatize_arrays.h"
#include "passes/runtime_calls.h"
#include "passes/steps/tile_steps.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::ParallelLoop;
using ir::Role;
using KernelFlags = image::Kernel;

/// Guesses at the average counts of the loops that teams share; zero where there is none.
using Lengths = DenseMap<const Loop *, Value *>;

/// Guesses what one iteration of a grid costs, so that a CPU can tell when threads would not pay.
class WorkEstimate {
public:
  WorkEstimate(ir::Analyses &analyses, const Loop &outermost, const Lengths &lengths)
      : affine(analyses), evolution(analyses.evolution), outermost(outermost), lengths(lengths) {}

  const SCEV *of(Loop &loop) {
    constexpr int64_t costOfCall = 20;
    int64_t own = 0;
    for (BasicBlock *block : loop.blocks())
      if (affine.analyses.loops.getLoopFor(block) == &loop)
        for (const Instruction &instruction : *block)
          own += isa<CallInst>(instruction) && !ir::isAnyMarker(&instruction) &&
                         cast<CallInst>(instruction).getIntrinsicID() != Intrinsic::fmuladd
                     ? costOfCall
                     : 1;
    const SCEV *work = affine.constant(own);
    for (Loop *inner : loop) {
      const std::optional<ParallelLoop> parallel = ParallelLoop::of(*inner);
      if (parallel && parallel->role() < Role::Team)
        return of(*inner);
      work = evolution.getAddExpr(work, evolution.getMulExpr(countOf(*inner), of(*inner)));
    }
    return work;
  }

  bool isUneven = false;

private:
  const SCEV *countOf(const Loop &loop) {
    constexpr int64_t unknownCount = 32;
    const SCEV *last = affine.lastIterationOf(loop);
    if (last && evolution.isLoopInvariant(last, &outermost) &&
        !evolution.containsAddRecurrence(last) &&
        !SCEVExprContains(last, [](const SCEV *part) { return isa<SCEVPtrToIntExpr>(part); }))
      return evolution.getSMaxExpr(evolution.getAddExpr(last, affine.constant(1)),
                                   affine.constant(0));
    isUneven |= !last || !evolution.isLoopInvariant(last, &outermost);
    Value *length = lengths.lookup(&loop);
    if (!length)
      return affine.constant(unknownCount);
    IRBuilder<> builder(outermost.getLoopPreheader()->getTerminator());
    return evolution.getUnknown(
        builder.CreateSelect(builder.CreateIsNull(length), builder.getInt64(unknownCount), length));
  }

  Affine affine;
  ScalarEvolution &evolution;
  const Loop &outermost;
  const Lengths &lengths;
};

class Extractor {
public:
  Extractor(Function &region, KernelTable &table, ir::Reporter &reporter)
      : region(region), table(table), reporter(reporter), prologueEnd(ir::Prologue(region).end()) {}

  void run() {
    body = prologueEnd->getParent()->splitBasicBlock(prologueEnd->getNextNode(), "body");
    for (Instruction &instruction : region.getEntryBlock())
      if (auto *memory = dyn_cast<AllocaInst>(&instruction); memory && isUsedInPrologue(*memory))
        hostMemory.insert(memory);
    if (region.hasFnAttribute(tilesStepsAttribute))
      for (const PendingLaunch &step : tileTimeSteps(region, reporter)) {
        launches.push_back(step);
        launchCalls.insert(step.call);
      }
    while (extractParallelLoop()) {
    }
    findResultCells();
    isolateHostCalls();
    while (extractSerialCode()) {
    }
    moveArraysToDevice();
    for (const PendingLaunch &launch : launches)
      table.launch(launch, prologueEnd->getArgOperand(0), hostMemory, reporter);
    prologueEnd->eraseFromParent();
  }

private:
  [[nodiscard]] bool isUsedInPrologue(const AllocaInst &memory) const {
    return any_of(memory.users(), [&](const User *user) {
      return cast<Instruction>(user)->getParent() == &region.getEntryBlock();
    });
  }

  bool extractParallelLoop() {
    sinkPrivateAddresses(region);
    ir::Analyses analyses(region);
    SmallVector<ParallelLoop> loops = ParallelLoop::allIn(analyses.loops);
    if (loops.empty())
      return false;
    const ParallelLoop outermost = loops.front();
    erase_if(loops,
             [&](const ParallelLoop &each) { return !outermost.loop().contains(&each.loop()); });

    IRBuilder<> builder(outermost.beforeLoop());
    Geometry geometry(builder);
    Affine affine(analyses);
    Lengths lengths;
    image::Kernel description = describeNest(loops, geometry, lengths, affine, builder);
    WorkEstimate estimate(analyses, outermost.loop(), lengths);
    geometry.work = SCEVExpander(analyses.evolution, "work", /*PreserveLCSSA=*/false)
                        .expandCodeFor(estimate.of(outermost.loop()), builder.getInt64Ty(),
                                       outermost.beforeLoop());
    description.flags |= estimate.isUneven ? KernelFlags::Uneven : 0;
    const ir::Location location = ir::locationOf(*outermost.marker());

    ir::Blocks blocks = ir::blocksOf(outermost.loop());
    const PrivateMemory memory = findPrivateMemory(outermost.loop(), loops);
    BasicBlock *exit = outermost.exit();
    BasicBlock *entry =
        builder.GetInsertBlock()->splitBasicBlock(outermost.beforeLoop(), "kernel.entry");
    blocks.insert(exit->splitBasicBlockBefore(exit->getFirstNonPHIIt(), "kernel.exit"));
    extract(entry, blocks, memory, std::move(description), geometry, location);
    return true;
  }

  /// A loop whose length is in the data, as a sparse row's is, probably walks one array from end to
  /// end over the whole launch. That array's size gives the average.
  Value *guessLength(const ParallelLoop &loop, const Loop &outermost, const Geometry &geometry,
                     Affine &affine, IRBuilderBase &builder) const {
    bool hoisted = false;
    if (outermost.makeLoopInvariant(loop.count(), hoisted))
      return loop.count();
    for (const Access &access : accessesIn(loop.loop().getBlocks())) {
      const Affine::Address address = affine.addressOf(access.pointer);
      if (!access.constantBytes() || !outermost.isLoopInvariant(address.base) ||
          isPrivate(address.base) ||
          affine.strideIn(address.offset, loop.loop()) != affine.of(access.bytes) ||
          affine.strideIn(address.offset, outermost))
        continue;
      Value *bytes = callRuntime(builder, "accord_extent", builder.getInt64Ty(),
                                 {prologueEnd->getArgOperand(0), address.base});
      Value *rows = builder.CreateMul(builder.CreateMul(geometry.count[0], geometry.count[1]),
                                      geometry.count[2]);
      return builder.CreateUDiv(
          bytes, builder.CreateBinaryIntrinsic(
                     Intrinsic::umax, builder.CreateMul(rows, access.bytes), builder.getInt64(1)));
    }
    return builder.getInt64(0);
  }

  image::Kernel describeNest(ArrayRef<ParallelLoop> loops, Geometry &geometry, Lengths &lengths,
                             Affine &affine, IRBuilderBase &builder) const {
    image::Kernel description;
    SmallVector<uint8_t, 3> nesting;
    bool prefersThreads = true;
    for (const ParallelLoop &loop : loops) {
      if (loop.role() < Role::Team) {
        nesting.push_back(static_cast<uint8_t>(loop.role()));
        geometry.count.at(nesting.back()) = loop.count();
        description.flags |=
            loop.hints() & ~(ParallelLoop::hasSmallCount | ParallelLoop::wasInnermost);
      } else if (loop.role() == Role::Team) {
        description.flags |= KernelFlags::Teams | KernelFlags::Strided;
        prefersThreads &= (loop.hints() & KernelFlags::PrefersThreads) != 0;
        Value *length = guessLength(loop, loops.front().loop(), geometry, affine, builder);
        lengths[&loop.loop()] = length;
        geometry.teamCount =
            builder.CreateBinaryIntrinsic(Intrinsic::umax, geometry.teamCount, length);
      }
    }
    if (prefersThreads && (description.flags & KernelFlags::Teams) != 0)
      description.flags |= KernelFlags::PrefersThreads;
    std::ranges::copy(nesting, description.nesting.begin());
    if (const SmallVector<ir::LoopReduction> reductions = loops.front().reductions();
        !reductions.empty()) {
      description.flags |= KernelFlags::Reduces | KernelFlags::Strided;
      geometry.partialBytes = ir::layOutPartials(builder, reductions).back();
    }
    return description;
  }

  void extract(BasicBlock *entry, const ir::Blocks &others, const PrivateMemory &memory,
               image::Kernel description, Geometry geometry, const ir::Location &location) {
    SmallVector<BasicBlock *> blocks = {entry};
    copy_if(others, std::back_inserter(blocks), [&](BasicBlock *block) { return block != entry; });
    if (movePrivateMemory(memory, blocks, geometry, reporter))
      description.flags |= KernelFlags::Strided;

    const auto [call, inputCount] = ir::outline(blocks);
    for (Value *output : drop_begin(call->args(), inputCount))
      hostMemory.insert(cast<AllocaInst>(output));

    description.function = region.getFnAttribute(ir::regionAttribute).getValueAsString();
    description.file = location.file;
    description.line = location.line;
    launches.push_back({geometry.attachTo(call), std::move(description), location});
    launchCalls.insert(launches.back().call);
  }

  /// A scalar that only receives a reduction stays on the host, and is shown to the kernel.
  void findResultCells() {
    constexpr uint64_t largestCell = 32;
    for (Instruction &instruction : instructions(region)) {
      auto *memory = dyn_cast<AllocaInst>(&instruction);
      const std::optional<TypeSize> bytes =
          memory ? memory->getAllocationSize(region.getDataLayout()) : std::nullopt;
      if (bytes && *bytes <= largestCell && isOnlyAResult(*memory))
        hostMemory.insert(memory);
    }
  }

  [[nodiscard]] bool isOnlyAResult(const Value &address) const {
    return all_of(address.uses(), [&](const Use &use) {
      auto *user = cast<Instruction>(use.getUser());
      if (launchCalls.contains(user))
        return isa<AllocaInst>(address) &&
               all_of(
                   cast<CallInst>(user)->getCalledFunction()->getArg(use.getOperandNo())->users(),
                   [](User *inner) { return ir::isMarker(inner, ir::Marker::Reduction); });
      if (isa<GetElementPtrInst>(user))
        return isOnlyAResult(*user);
      return user->isLifetimeStartOrEnd() || getLoadStorePointerOperand(user) == &address;
    });
  }

  [[nodiscard]] bool isHostCall(const Instruction &instruction) const {
    return isa<ReturnInst>(instruction) || launchCalls.contains(&instruction) ||
           isRuntimeCall(instruction) || isArrayForLaunches(instruction);
  }

  /// An array of variable length, which the host has to allocate since parallel loops use it.
  [[nodiscard]] bool isArrayForLaunches(const Instruction &instruction) const {
    const auto *array = dyn_cast<AllocaInst>(&instruction);
    return array && !isa<Constant>(array->getArraySize()) &&
           any_of(launchCalls, [&](const Instruction *launch) {
             return any_of(launch->operands(), [&](Value *argument) {
               return argument->getType()->isPointerTy() &&
                      is_contained(objectsOf(argument), array);
             });
           });
  }

  [[nodiscard]] bool needsDevice(Instruction &instruction) const {
    if (isHostCall(instruction) || !instruction.mayReadOrWriteMemory())
      return false;
    if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))
      return true;
    return any_of(accessesOf(instruction), [&](const Access &access) {
      return access.objects.empty() || any_of(access.objects, [&](Value *object) {
               return !hostMemory.contains(object) && !isa<Constant>(object);
             });
    });
  }

  void isolateHostCalls() {
    SmallVector<Instruction *> calls;
    for (BasicBlock *block : depth_first(body))
      for (Instruction &instruction : *block)
        if (isHostCall(instruction))
          calls.push_back(&instruction);
    for (Instruction *call : calls) {
      call->getParent()->splitBasicBlock(call);
      if (!call->isTerminator())
        call->getParent()->splitBasicBlock(call->getNextNode());
    }
  }

  [[nodiscard]] bool isHostBlock(const BasicBlock *block) const {
    return any_of(*block, [&](const Instruction &each) { return isHostCall(each); });
  }

  [[nodiscard]] bool hasDeviceCode(BasicBlock *block) const {
    return any_of(*block, [&](Instruction &each) { return needsDevice(each); });
  }

  /// A new block just before the first code that needs the device, or before the loop that it is
  /// in.
  BasicBlock *startOfSerialCode() {
    const DominatorTree dominators(region);
    const LoopInfo loops(dominators);
    // A loop is judged at its header, since its body may come later than the code that follows it.
    const auto isSerialCode = [&](const Loop &loop) {
      return loop.getLoopPredecessor() &&
             none_of(loop.blocks(), [&](BasicBlock *block) { return isHostBlock(block); }) &&
             any_of(loop.blocks(), [&](BasicBlock *block) { return hasDeviceCode(block); });
    };
    for (BasicBlock *block : ReversePostOrderTraversal<BasicBlock *>(body)) {
      Instruction *start = nullptr;
      if (loops.isLoopHeader(block) && isSerialCode(*loops.getLoopFor(block)))
        start = loops.getLoopFor(block)->getLoopPredecessor()->getTerminator();
      else if (hasDeviceCode(block))
        start = &*find_if(*block, [&](Instruction &each) { return needsDevice(each); });
      if (start)
        return start->getParent()->splitBasicBlock(start, "kernel.entry");
    }
    return nullptr;
  }

  /// The most that one thread can run from `entry`, with no way in but that, less what the host can
  /// do just as well: a value that comes back from the device costs a wait.
  ir::Blocks serialCodeFrom(BasicBlock *entry) {
    ir::Blocks blocks;
    blocks.insert(entry);
    for (size_t i = 0; i < blocks.size(); ++i)
      for (BasicBlock *next : successors(blocks[i]))
        if (!isHostBlock(next))
          blocks.insert(next);
    const auto isInside = [&](BasicBlock *block) { return blocks.contains(block); };
    const auto isSpare = [&](BasicBlock *block) {
      return block != entry && (!all_of(predecessors(block), isInside) ||
                                (!hasDeviceCode(block) && none_of(successors(block), isInside)));
    };
    for (auto *spare = find_if(blocks, isSpare); spare != blocks.end();
         spare = find_if(blocks, isSpare))
      blocks.erase(spare);

    for (BasicBlock *block : blocks)
      if (none_of(successors(block), isInside) && succ_size(block) > 0 && hasDeviceCode(block))
        block->splitBasicBlock(find_if(reverse(*block), [&](Instruction &each) {
                                 return needsDevice(each);
                               })->getNextNode());
    return blocks;
  }

  bool extractSerialCode() {
    BasicBlock *entry = startOfSerialCode();
    if (!entry)
      return false;
    const ir::Blocks blocks = serialCodeFrom(entry);
    sinkPrivateAddresses(region);
    PrivateMemory memory = findPrivateMemory(blocks);
    memory.perThread.remove_if([&](AllocaInst *each) { return hostMemory.contains(each); });
    image::Kernel description;
    description.flags = KernelFlags::Serial;
    IRBuilder<> builder(entry);
    extract(entry, blocks, memory, std::move(description), Geometry(builder),
            ir::locationOf(entry->front()));
    return true;
  }

  /// What is left on the stack is shared by kernels.
  void moveArraysToDevice() {
    const auto isShared = [&](AllocaInst *memory) { return !hostMemory.contains(memory); };
    for (AllocaInst *array : ir::allOf<AllocaInst>(region, isShared)) {
      ir::eraseLifetimeMarkers(*array);
      if (!array->use_empty()) {
        IRBuilder<> builder(array->getParent() == &region.getEntryBlock()
                                ? static_cast<Instruction *>(prologueEnd)
                                : array);
        array->replaceAllUsesWith(
            callRuntime(builder, "accord_temporary", builder.getPtrTy(),
                        {prologueEnd->getArgOperand(0), sizeOf(builder, *array),
                         ConstantPointerNull::get(builder.getPtrTy()),
                         builder.CreateGlobalString(explain::phrase(explain::Id::LocalArray))}));
      }
      array->eraseFromParent();
    }
  }

  Function &region;
  KernelTable &table;
  ir::Reporter &reporter;
  CallInst *prologueEnd;
  BasicBlock *body = nullptr;
  SmallPtrSet<Value *, 8> hostMemory;
  SmallVector<PendingLaunch, 2> launches;
  SmallPtrSet<const Instruction *, 8> launchCalls;
};

} // namespace

void extractKernels(Function &region, KernelTable &table, ir::Reporter &reporter) {
  Extractor(region, table, reporter).run();
}

} // namespace accord::passes
