#include "targets/gpu/staging.h"

#include "ir/analyses.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"
#include "targets/gpu/library_calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace accord::targets::gpu {
namespace {

/// In each step, so that a chunk fits in shared memory.
constexpr unsigned mostBytesRead = 32;
/// The widest load.
constexpr unsigned runBytes = 16;
/// A thread that fetches fewer is not held up by them.
constexpr unsigned leastRuns = 4;

struct SharedLoop {
  Loop *loop;
  SmallVector<LoadInst *, 2> loads;
  SharedLoopSize size;
};

/// A formula may use one value many times over.
using Seen = SmallPtrSet<const Value *, 16>;

/// Whether any thread can work the value out for any iteration of the grid and of the loop.
bool isFormula(Value *value, const Loop &loop, const TiledKernel &kernel, Seen &seen) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || !seen.insert(value).second || is_contained(kernel.index, instruction) ||
      (kernel.axesOf(value) == 0 && !loop.contains(instruction)))
    return true;
  if (auto *phi = dyn_cast<PHINode>(instruction)) {
    const std::optional<ir::Induction> induction = ir::Induction::of(*phi, loop);
    return induction && kernel.axesOf(induction->step) == 0 &&
           isFormula(induction->start, loop, kernel, seen);
  }
  return !instruction->mayReadOrWriteMemory() &&
         all_of(instruction->operand_values(),
                [&](Value *each) { return isFormula(each, loop, kernel, seen); });
}

std::optional<SharedLoop> study(const TiledKernel &kernel, ir::Analyses &analyses) {
  const SmallVector<Loop *, 4> loops = analyses.loops.getLoopsInPreorder();
  if (loops.size() != 1 || loops.front()->getNumBlocks() != 1 ||
      !loops.front()->isLoopSimplifyForm() ||
      isa<SCEVCouldNotCompute>(analyses.evolution.getBackedgeTakenCount(loops.front())))
    return std::nullopt;
  SharedLoop shared{loops.front(), {}, {}};
  const unsigned everyAxis = (1U << kernel.axes()) - 1;
  unsigned axesRead = 0;
  Seen seen;
  for (Instruction &instruction : *shared.loop->getHeader()) {
    const unsigned axes = kernel.axesOf(&instruction);
    const uint64_t bytes = instruction.getType()->getPrimitiveSizeInBits() / 8;
    if (auto *phi = dyn_cast<PHINode>(&instruction); phi && !ir::Induction::of(*phi, *shared.loop))
      shared.size.carriedBytes += bytes;
    if (!instruction.mayReadOrWriteMemory() || (axes == 0 && kernel.axes() == 2))
      continue;
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || !load->hasMetadata(LLVMContext::MD_invariant_load) || axes == everyAxis ||
        bytes == 0 || bytes > 8 ||
        !isFormula(load->getPointerOperand(), *shared.loop, kernel, seen))
      return std::nullopt;
    shared.loads.push_back(load);
    shared.size.readBytes += bytes;
    axesRead |= axes;
  }
  const bool isShared = kernel.axes() == 1 ? !shared.loads.empty() : axesRead == everyAxis;
  return isShared && shared.size.readBytes <= mostBytesRead ? std::optional(shared) : std::nullopt;
}

/// Whether the loop's steps reach the address without being scaled, so that they read neighbours.
bool walksWithLoop(Value *value, const Loop &loop, Seen &seen) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || !loop.contains(instruction) || !seen.insert(value).second)
    return false;
  if (auto *phi = dyn_cast<PHINode>(instruction))
    return isa<Constant>(ir::Induction::of(*phi, loop)->step);
  return instruction->getOpcode() != Instruction::Mul &&
         any_of(instruction->operand_values(),
                [&](Value *each) { return walksWithLoop(each, loop, seen); });
}

/// Whether the next iteration of the grid has the next number, or the next element of `bytes`.
bool countsWithGrid(Value *value, uint64_t bytes, const Loop &loop, const TiledKernel &kernel) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || is_contained(kernel.index, instruction))
    return instruction != nullptr;
  if (auto *phi = dyn_cast<PHINode>(instruction))
    return countsWithGrid(ir::Induction::of(*phi, loop)->start, bytes, loop, kernel);
  const auto moving = make_filter_range(instruction->operands(),
                                        [&](Value *each) { return kernel.axesOf(each) != 0; });
  if (!hasSingleElement(moving))
    return false;
  const Use &operand = *moving.begin();
  const auto *element = dyn_cast<GetElementPtrInst>(instruction);
  const bool keepsStep = element ? operand.getOperandNo() == 0 ||
                                       (operand.getOperandNo() + 1 == element->getNumOperands() &&
                                        element->getDataLayout().getTypeAllocSize(
                                            element->getResultElementType()) == bytes)
                                 : is_contained<unsigned>({Instruction::Add, Instruction::SExt,
                                                           Instruction::ZExt, Instruction::Trunc},
                                                          instruction->getOpcode()) &&
                                       instruction->getType()->getIntegerBitWidth() >= 32;
  return keepsStep && countsWithGrid(operand, bytes, loop, kernel);
}

/// Each store takes a run from a load. One test serves them all, since even a load that is switched
/// off takes its turn in the queue for memory.
void readWholeIfAligned(ArrayRef<StoreInst *> stores) {
  if (stores.empty())
    return;
  Instruction *after = stores.back()->getNextNode();
  IRBuilder<> builder(after);
  Value *bits = builder.getInt64(0);
  for (StoreInst *store : stores)
    bits =
        builder.CreateOr(builder.CreatePtrToInt(
                             getLoadStorePointerOperand(store->getValueOperand()), bits->getType()),
                         bits);
  Instruction *aligned = nullptr;
  Instruction *odd = nullptr;
  SplitBlockAndInsertIfThenElse(builder.CreateIsNull(builder.CreateAnd(bits, runBytes - 1)), after,
                                &aligned, &odd);
  for (StoreInst *store : stores) {
    auto *load = cast<LoadInst>(store->getValueOperand());
    builder.SetInsertPoint(aligned);
    LoadInst *whole = builder.Insert(cast<LoadInst>(load->clone()));
    whole->setAlignment(Align(runBytes));
    builder.CreateStore(whole, store->getPointerOperand());
    // LLVM would take the two loads for one.
    builder.SetInsertPoint(odd);
    const auto *run = cast<FixedVectorType>(load->getType());
    for (unsigned i = 0; i < run->getNumElements(); ++i) {
      const auto at = [&](Value *first) {
        return builder.CreateConstGEP1_32(run->getElementType(), first, i);
      };
      LoadInst *part = builder.CreateAlignedLoad(run->getElementType(),
                                                 at(load->getPointerOperand()), load->getAlign());
      part->copyMetadata(*load);
      builder.CreateStore(part, at(store->getPointerOperand()));
    }
    store->eraseFromParent();
    load->eraseFromParent();
  }
}

class Stager {
public:
  Stager(TiledKernel &kernel, const Tile &tile, unsigned chunk, const SharedLoop &shared)
      : kernel(kernel), tile(tile), chunk(chunk), loop(*shared.loop), loads(shared.loads),
        builder(loop.getLoopPreheader()->getTerminator()) {}

  void run(Value *lastStep) {
    last = lastStep;
    const auto along = [&](unsigned axis) {
      return callNamed(builder, "accord_thread_in_block", builder.getInt32Ty(),
                       builder.getInt32(axis));
    };
    Value *row = builder.CreateMul(along(1), builder.getInt32(tile[0].threads), "", true, true);
    thread = builder.CreateAdd(along(0), row, "", true, true);
    for (PHINode &phi : loop.getHeader()->phis())
      if (const std::optional<ir::Induction> induction = ir::Induction::of(phi, loop))
        inductions.try_emplace(&phi, *induction);
    for (LoadInst *load : loads)
      planFetches(*load);
    fetch(ConstantInt::get(last->getType(), 0));

    BasicBlock *body = loop.getHeader();
    BasicBlock *before = loop.getLoopPreheader();
    BasicBlock *top = SplitEdge(before, body);
    BasicBlock *bottom = body->splitBasicBlock(body->getTerminator(), "chunk.done");
    auto *repeat = cast<BranchInst>(bottom->getTerminator());
    BasicBlock *exit = repeat->getSuccessor(repeat->getSuccessor(0) == body ? 1 : 0);
    body->replacePhiUsesWith(bottom, body);

    builder.SetInsertPoint(top->getTerminator());
    PHINode *first = builder.CreatePHI(last->getType(), 2, "chunk");
    SmallVector<std::pair<PHINode *, PHINode *>> carried;
    for (PHINode &phi : body->phis())
      carried.emplace_back(&phi, builder.CreatePHI(phi.getType(), 2));
    Value *left = builder.CreateNUWSub(last, first);
    Value *next = builder.CreateAdd(first, ConstantInt::get(last->getType(), chunk));
    Value *isFinal = builder.CreateICmpULT(left, ConstantInt::get(last->getType(), chunk));
    Value *steps = builder.CreateSelect(
        isFinal,
        builder.CreateAdd(builder.CreateZExtOrTrunc(left, builder.getInt32Ty()),
                          builder.getInt32(1)),
        builder.getInt32(chunk));
    share();
    fetch(next);
    readFromBlock(body, top, bottom, steps);

    builder.SetInsertPoint(repeat);
    builder.CreateCondBr(isFinal, exit, top);
    repeat->eraseFromParent();
    first->addIncoming(ConstantInt::get(last->getType(), 0), before);
    first->addIncoming(next, bottom);
    for (auto [inner, outer] : carried) {
      outer->addIncoming(inner->getIncomingValueForBlock(top), before);
      outer->addIncoming(inner->getIncomingValueForBlock(body), bottom);
      inner->setIncomingValueForBlock(top, outer);
    }
    copyForWholeChunks(body, top, bottom, steps);
    for_each(runs, readWholeIfAligned);
  }

private:
  /// One value that this thread fetches for each chunk, or a run of neighbours.
  struct Fetch {
    LoadInst *load;
    Value *place;
    Value *step;
    AllocaInst *held;
  };

  [[nodiscard]] unsigned axisOf(const LoadInst &load) const { return kernel.axesOf(&load) / 2; }

  [[nodiscard]] unsigned widthOf(const LoadInst &load) const {
    return kernel.axesOf(&load) != 0 ? tile.at(axisOf(load)).width() : 1;
  }

  /// Padding keeps threads that write one column out of each other's banks.
  [[nodiscard]] unsigned pitchOf(const LoadInst &load) const {
    return kernel.axesOf(&load) != 0 ? widthOf(load) + 4 : 1;
  }

  Value *sharedAddress(LoadInst &load, Value *step, Value *place) {
    Value *row = builder.CreateMul(step, builder.getInt32(pitchOf(load)), "", true, true);
    return builder.CreateInBoundsGEP(
        load.getType(), builder.CreateInBoundsGEP(load.getType(), arrays[&load], row), place);
  }

  void planFetches(LoadInst &load) {
    const unsigned width = widthOf(load);
    const unsigned threads = tile[0].threads * tile[1].threads;
    arrays[&load] =
        createBlockArray(*load.getModule(), load.getType(), uint64_t{chunk} * pitchOf(load));
    Seen seen;
    const bool stepsFirst = walksWithLoop(load.getPointerOperand(), loop, seen);
    const uint64_t bytes = load.getDataLayout().getTypeStoreSize(load.getType());
    const bool comesInRuns = !stepsFirst && bytes >= 4 && load.getAlign() == bytes &&
                             chunk * width * bytes >= uint64_t{threads} * runBytes * leastRuns &&
                             countsWithGrid(load.getPointerOperand(), bytes, loop, kernel);
    const unsigned run = comesInRuns ? runBytes / bytes : 1;
    const unsigned side = stepsFirst ? chunk : width / run;
    Value *near = builder.CreateMul(builder.CreateURem(thread, builder.getInt32(side)),
                                    builder.getInt32(run), "", true, true);
    Value *across = builder.CreateUDiv(thread, builder.getInt32(side));
    // A thread that keeps to one step takes neighbouring places, and stores them together.
    const unsigned count = divideCeil(chunk * width, threads * run);
    if (stepsFirst)
      across = builder.CreateMul(across, builder.getInt32(count), "", true, true);
    for (unsigned number = 0; number < count; ++number) {
      Value *far = builder.CreateAdd(
          across, builder.getInt32(stepsFirst ? number : number * threads / side), "", true, true);
      auto *held =
          new AllocaInst(comesInRuns ? FixedVectorType::get(load.getType(), run) : load.getType(),
                         0, "fetched", kernel.kernel.getEntryBlock().begin());
      fetches.push_back({&load, stepsFirst ? far : near, stepsFirst ? near : far, held});
    }
  }

  Value *rewrite(Value *value, Value *index, Value *step) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || (kernel.axesOf(value) == 0 && !loop.contains(instruction)))
      return value;
    if (is_contained(kernel.index, instruction))
      return index;
    if (Value *known = rewritten.lookup(value))
      return known;
    if (auto *phi = dyn_cast<PHINode>(instruction)) {
      ir::Induction induction = inductions.at(phi);
      induction.start = rewrite(induction.start, index, step);
      return rewritten[value] = induction.valueAt(builder, step);
    }
    Instruction *copy = instruction->clone();
    for (Use &operand : copy->operands())
      operand = rewrite(operand, index, step);
    return rewritten[value] = builder.Insert(copy);
  }

  /// Past the loop's end it reads the last step again, which is always there to be read.
  void fetch(Value *first) {
    runs.emplace_back();
    for (const Fetch &each : fetches) {
      Value *index =
          builder.CreateAdd(kernel.start.at(axisOf(*each.load)), each.place, "", true, true);
      Value *step = builder.CreateBinaryIntrinsic(
          Intrinsic::umin,
          builder.CreateAdd(first, builder.CreateZExtOrTrunc(each.step, last->getType())), last);
      rewritten.clear();
      auto *load = cast<LoadInst>(rewrite(each.load, index, step));
      load->mutateType(each.held->getAllocatedType());
      StoreInst *store = builder.CreateStore(load, each.held);
      if (load->getType() != each.load->getType())
        runs.back().push_back(store);
    }
  }

  void share() {
    callNamed(builder, "accord_block_barrier", builder.getVoidTy());
    for (const Fetch &each : fetches)
      builder.CreateStore(builder.CreateLoad(each.held->getAllocatedType(), each.held),
                          sharedAddress(*each.load, each.step, each.place));
    callNamed(builder, "accord_block_barrier", builder.getVoidTy());
  }

  void readFromBlock(BasicBlock *body, BasicBlock *top, BasicBlock *bottom, Value *steps) {
    builder.SetInsertPoint(body, body->begin());
    PHINode *step = builder.CreatePHI(builder.getInt32Ty(), 2, "step");
    for (LoadInst *load : loads) {
      builder.SetInsertPoint(load);
      load->replaceAllUsesWith(builder.CreateLoad(
          load->getType(), sharedAddress(*load, step,
                                         kernel.axesOf(load) != 0
                                             ? static_cast<Value *>(kernel.place.at(axisOf(*load)))
                                             : builder.getInt32(0))));
      load->eraseFromParent();
    }
    Instruction *onwards = body->getTerminator();
    builder.SetInsertPoint(onwards);
    Value *next = builder.CreateAdd(step, builder.getInt32(1), "", true, true);
    ir::askToUnroll(*builder.CreateCondBr(builder.CreateICmpULT(next, steps), body, bottom), 4);
    onwards->eraseFromParent();
    step->addIncoming(builder.getInt32(0), top);
    step->addIncoming(next, body);
  }

  /// With its length known, the loop unrolls into reads at fixed places.
  void copyForWholeChunks(BasicBlock *body, BasicBlock *top, BasicBlock *bottom, Value *steps) {
    ValueToValueMapTy copies;
    BasicBlock *whole = CloneBasicBlock(body, copies, ".whole", &kernel.kernel);
    copies[body] = whole;
    copies[steps] = builder.getInt32(chunk);
    remapInstructionsInBlocks({whole}, copies);
    whole->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    ir::askToUnroll(*whole->getTerminator(),
                    std::min<unsigned>(chunk, kernel.axes() == 2 ? 32 : 8));

    builder.SetInsertPoint(bottom, bottom->begin());
    for (Instruction &instruction : *body)
      if (instruction.isUsedOutsideOfBlock(body)) {
        PHINode *either = builder.CreatePHI(instruction.getType(), 2);
        instruction.replaceUsesOutsideBlock(either, body);
        either->addIncoming(&instruction, body);
        either->addIncoming(copies[&instruction], whole);
      }
    top->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(top);
    builder.CreateCondBr(builder.CreateICmpEQ(steps, builder.getInt32(chunk)), whole, body);
  }

  TiledKernel &kernel;
  const Tile &tile;
  unsigned chunk;
  Loop &loop;
  ArrayRef<LoadInst *> loads;
  IRBuilder<> builder;
  Value *last = nullptr;
  Value *thread = nullptr;
  DenseMap<PHINode *, ir::Induction> inductions;
  DenseMap<LoadInst *, GlobalVariable *> arrays;
  SmallVector<Fetch> fetches;
  /// For each place that fetches a chunk, the stores of the runs that it has read.
  SmallVector<SmallVector<StoreInst *>, 2> runs;
  DenseMap<Value *, Value *> rewritten;
};

} // namespace

std::optional<SharedLoopSize> findSharedLoop(TiledKernel &kernel) {
  ir::runPasses(kernel.kernel, "loop-simplify");
  kernel.findDependences();
  ir::Analyses analyses(kernel.kernel);
  const std::optional<SharedLoop> shared = study(kernel, analyses);
  return shared ? std::optional(shared->size) : std::nullopt;
}

void stageSharedLoop(TiledKernel &kernel, const Tile &tile, unsigned chunk) {
  ir::Analyses analyses(kernel.kernel);
  const SharedLoop shared = *study(kernel, analyses);
  const SCEV *last = analyses.evolution.getBackedgeTakenCount(shared.loop);
  Value *lastStep =
      SCEVExpander(analyses.evolution, "last", /*PreserveLCSSA=*/false)
          .expandCodeFor(last, last->getType(), shared.loop->getLoopPreheader()->getTerminator());
  Stager(kernel, tile, chunk, shared).run(lastStep);
  ir::removeDeadCode(kernel.kernel);
  kernel.findDependences();
}

} // namespace accord::targets::gpu
