#include "targets/ptx/prefetch.h"

#include "ir/analyses.h"
#include "ir/instructions.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace accord::targets::ptx {
namespace {

/// About eight warps for each multiprocessor of a large GPU.
constexpr uint64_t mostThreads = 32768;
/// A lone warp runs about this many instructions while memory answers.
constexpr unsigned instructionsInDelay = 300;
constexpr unsigned mostStepsAhead = 8;
constexpr int64_t sectorBytes = 32;

Value *isThin(IRBuilderBase &builder) {
  Value *threads = builder.getInt64(1);
  for (const Intrinsic::ID side :
       {Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
        Intrinsic::nvvm_read_ptx_sreg_ntid_z, Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
        Intrinsic::nvvm_read_ptx_sreg_nctaid_y, Intrinsic::nvvm_read_ptx_sreg_nctaid_z})
    threads = builder.CreateMul(
        threads, builder.CreateZExt(builder.CreateIntrinsic(side, {}), builder.getInt64Ty()));
  return builder.CreateICmpULE(threads, builder.getInt64(mostThreads));
}

/// Not a thread's own memory, nor a block's.
bool isArgumentData(const Value *pointer) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return all_of(objects, [](const Value *object) {
    const auto *load = dyn_cast<LoadInst>(object);
    return load && isa<Argument>(getUnderlyingObject(load->getPointerOperand()));
  });
}

class Prefetcher {
public:
  Prefetcher(Loop &loop, ir::Analyses &analyses, const ir::Dependents &threadsOwn)
      : loop(loop), analyses(analyses), threadsOwn(threadsOwn), evolution(analyses.evolution),
        builder(loop.getHeader()->getContext()) {}

  void run() {
    const SCEV *last = evolution.getBackedgeTakenCount(&loop);
    if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != loop.getLoopLatch() ||
        isa<SCEVCouldNotCompute>(last))
      return;
    size_t size = 0;
    for (const BasicBlock *block : loop.blocks())
      size += block->size();
    steps = std::min<uint64_t>(divideCeil(instructionsInDelay, size), mostStepsAhead);
    const SmallVector<LoadInst *> loads = findStreams();
    if (loads.empty() || evolution.getUnsignedRangeMax(last).ult(2 * steps))
      return;

    Value *isWanted = countDown(last);
    Instruction *place = SplitBlockAndInsertIfThen(isWanted, builder.GetInsertPoint(), false);
    builder.SetInsertPoint(place);
    // LLVM has an intrinsic for it only from sm_90 on.
    PointerType *global = builder.getPtrTy(1);
    InlineAsm *prefetch = InlineAsm::get(FunctionType::get(builder.getVoidTy(), global, false),
                                         "prefetch.global.L2 [$0];", "l", /*hasSideEffects=*/true);
    for (LoadInst *load : loads)
      builder.CreateCall(prefetch,
                         builder.CreateAddrSpaceCast(ahead(load->getPointerOperand()), global));
  }

private:
  /// Whether the value can be worked out for a later step.
  bool isFormula(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !loop.contains(instruction))
      return true;
    if (auto *phi = dyn_cast<PHINode>(instruction))
      return ir::Induction::of(*phi, loop).has_value();
    const auto [known, isNew] = formulas.try_emplace(value, false);
    if (!isNew)
      return known->second;
    const bool is =
        !instruction->mayReadFromMemory() && isSafeToSpeculativelyExecute(instruction) &&
        all_of(instruction->operand_values(), [&](Value *each) { return isFormula(each); });
    return formulas[value] = is;
  }

  /// The loads that every step does, and whose sectors no other one brings in.
  SmallVector<LoadInst *> findStreams() {
    SmallVector<LoadInst *> loads;
    for (BasicBlock *block : loop.blocks())
      for (Instruction &instruction : *block) {
        auto *load = dyn_cast<LoadInst>(&instruction);
        if (!load || !analyses.dominators.dominates(block, loop.getLoopLatch()))
          continue;
        Value *pointer = load->getPointerOperand();
        const auto isNear = [&](LoadInst *other) {
          const std::optional<APInt> gap = evolution.computeConstantDifference(
              evolution.getSCEV(pointer), evolution.getSCEV(other->getPointerOperand()));
          return gap && gap->abs().slt(sectorBytes);
        };
        if (threadsOwn.contains(pointer) && isArgumentData(pointer) &&
            !loop.isLoopInvariant(pointer) && isFormula(pointer) && none_of(loads, isNear))
          loads.push_back(load);
      }
    return loads;
  }

  /// Whether the launch is thin and the loop will go on for `steps` more.
  Value *countDown(const SCEV *last) {
    Type *type = last->getType();
    builder.SetInsertPoint(loop.getLoopPreheader()->getTerminator());
    Value *count = SCEVExpander(evolution, "last", /*PreserveLCSSA=*/false)
                       .expandCodeFor(last, type, builder.GetInsertPoint());
    Value *wanted = builder.CreateSelect(isThin(builder), count, ConstantInt::get(type, 0));
    PHINode *left = PHINode::Create(type, 2, "left", loop.getHeader()->begin());
    left->addIncoming(wanted, loop.getLoopPreheader());
    builder.SetInsertPoint(loop.getLoopLatch()->getTerminator());
    left->addIncoming(builder.CreateSub(left, ConstantInt::get(type, 1)), loop.getLoopLatch());
    for (PHINode &phi : loop.getHeader()->phis())
      if (const std::optional<ir::Induction> induction = ir::Induction::of(phi, loop))
        inductions.try_emplace(&phi, *induction);
    builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
    return builder.CreateICmpSGE(left, ConstantInt::get(type, steps));
  }

  Value *ahead(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (Value *known = later.lookup(value))
      return known;
    if (const auto found = inductions.find(value); found != inductions.end()) {
      ir::Induction induction = found->second;
      induction.start = value;
      return later[value] = induction.valueAt(builder, builder.getInt64(steps));
    }
    if (!formulas.contains(value))
      return value;
    Instruction *copy = instruction->clone();
    for (Use &operand : copy->operands())
      operand = ahead(operand);
    return later[value] = builder.Insert(copy);
  }

  Loop &loop;
  ir::Analyses &analyses;
  /// What differs between threads. Data that they all read is soon in the cache anyway.
  const ir::Dependents &threadsOwn;
  ScalarEvolution &evolution;
  IRBuilder<> builder;
  uint64_t steps = 0;
  DenseMap<Value *, bool> formulas;
  DenseMap<Value *, ir::Induction> inductions;
  DenseMap<Value *, Value *> later;
};

} // namespace

void prefetchInThinLaunches(Function &entry, const image::Kernel &kernel) {
  using image::Kernel;
  // Every variant is for launches with plenty of threads.
  if ((kernel.flags & (Kernel::Variant | Kernel::Teams)) != 0)
    return;
  ir::runPasses(entry, "loop-simplify");
  SmallVector<BasicBlock *> headers;
  for (const LoopInfo loops{DominatorTree(entry)}; const Loop *loop : loops.getLoopsInPreorder())
    // In a thin launch, the loop that strides over the grid goes round once.
    if (loop->isInnermost() && ((kernel.flags & Kernel::Strided) == 0 || !loop->isOutermost()))
      headers.push_back(loop->getHeader());
  const ir::Dependents threadsOwn =
      ir::dependentsOf(ir::allOf<IntrinsicInst>(entry, [](IntrinsicInst *call) {
        return call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_tid_x;
      }));
  for (BasicBlock *header : headers) {
    ir::Analyses analyses(entry);
    Prefetcher(*analyses.loops.getLoopFor(header), analyses, threadsOwn).run();
  }
}

} // namespace accord::targets::ptx
