#include "passes/kernels/keep_results.h"

#include "ir/analyses.h"
#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "ir/parallel_loop.h"
#include "ir/straight_code.h"
#include "passes/runtime_calls.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::ParallelLoop;

class ResultKeeper {
public:
  ResultKeeper(const ParallelLoop &producer, ir::LoopReduction reduction,
               ArrayRef<ParallelLoop> kernels)
      : producer(producer), reduction(reduction), kernels(kernels) {}

  bool run() {
    if (!findAccesses() || !findConsumers())
      return false;
    for (auto &[loop, uses] : consumers) {
      IRBuilder<> builder(loop->body(), loop->body()->getFirstInsertionPt());
      DenseMap<Value *, Value *> copies;
      for (Use *use : uses)
        use->set(repeat(use->get(), builder, copies));
    }
    start->eraseFromParent();
    ir::eraseLifetimeMarkers(*cast<AllocaInst>(reduction.target()));
    reduction.setReplacesTarget();
    return true;
  }

private:
  /// The target must be set just before the loop, read just after it, and have no other use.
  bool findAccesses() {
    Type *type = reduction.scalarType();
    if (!type || !fitsInWord(type) || !isa<AllocaInst>(reduction.target()))
      return false;
    for (User *user : reduction.target()->users()) {
      auto *instruction = cast<Instruction>(user);
      if (instruction == reduction.marker() || instruction->isLifetimeStartOrEnd())
        continue;
      if (getLoadStorePointerOperand(instruction) != reduction.target() ||
          getLoadStoreType(instruction) != type)
        return false;
      if (isa<StoreInst>(instruction) && !start && isOnTheWay(instruction, producer.beforeLoop()))
        start = cast<StoreInst>(instruction);
      else if (isa<LoadInst>(instruction) && !total &&
               isOnTheWay(&producer.exit()->front(), instruction))
        total = instruction;
      else
        return false;
    }
    return start && total;
  }

  /// Whether straight code leads from one to the other.
  static bool isOnTheWay(Instruction *from, Instruction *to) {
    return is_contained(ir::straightBlocksFrom(from->getParent()), to->getParent());
  }

  /// A whole number might bound a loop, which the host must know. Others are only computed with.
  bool findConsumers() {
    derived.insert(total);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (size_t i = 0; i < derived.size(); ++i)
      for (Use &use : derived[i]->uses()) {
        auto *user = cast<Instruction>(use.getUser());
        const auto *kernel =
            find_if(kernels, [&](const ParallelLoop &each) { return each.loop().contains(user); });
        if (kernel == kernels.end()) {
          if (isa<PHINode>(user) || user->mayReadOrWriteMemory() ||
              !isSafeToSpeculativelyExecute(user))
            return false;
          derived.insert(user);
        } else if (!use->getType()->isFloatingPointTy() ||
                   user->getParent() == kernel->loop().getHeader()) {
          return false;
        } else {
          consumers[kernel].push_back(&use);
        }
      }
    return !consumers.empty();
  }

  Value *repeat(Value *value, IRBuilderBase &builder, DenseMap<Value *, Value *> &copies) const {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!derived.contains(instruction))
      return value;
    if (Value *copy = copies.lookup(value))
      return copy;
    Instruction *copy = instruction->clone();
    for (Use &operand : copy->operands())
      operand = repeat(operand, builder, copies);
    builder.Insert(copy);
    if (value != total)
      return copies[value] = copy;
    copy->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(copy->getContext(), {}));
    return copies[value] = reduction.combine(builder, reduction.fields().front(),
                                             start->getValueOperand(), copy);
  }

  const ParallelLoop &producer;
  ir::LoopReduction reduction;
  ArrayRef<ParallelLoop> kernels;
  StoreInst *start = nullptr;
  Instruction *total = nullptr;
  /// The result, and all that is computed from it outside the loops.
  SmallSetVector<Instruction *, 8> derived;
  SmallMapVector<const ParallelLoop *, SmallVector<Use *>, 2> consumers;
};

} // namespace

bool keepResultsOnDevice(Function &region) {
  const ir::Analyses analyses(region);
  SmallVector<ParallelLoop, 4> kernels = ParallelLoop::allIn(analyses.loops);
  erase_if(kernels, [](const ParallelLoop &loop) { return loop.parent().has_value(); });
  bool anyStays = false;
  // From the last, since a result that stays no longer needs its first value on the host.
  for (const ParallelLoop &kernel : reverse(kernels))
    for (const ir::LoopReduction &reduction : kernel.reductions())
      anyStays |= ResultKeeper(kernel, reduction, kernels).run();
  if (anyStays)
    ir::removeDeadCode(region);
  return anyStays;
}

} // namespace accord::passes
