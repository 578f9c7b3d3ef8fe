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
    auto *target = cast<AllocaInst>(reduction.target());
    ir::eraseLifetimeMarkers(*target);
    for (auto &[loop, uses] : consumers) {
      IRBuilder<> builder(loop->body(), loop->body()->getFirstInsertionPt());
      LoadInst *result = builder.CreateLoad(reduction.scalarType(), target);
      result->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(result->getContext(), {}));
      repeatFor(uses, withStart(result, builder), builder);
    }
    if (!consumers.empty() && !hostUses.empty())
      reduction.setMirror(
          new AllocaInst(reduction.scalarType(), 0, "mirror", target->getIterator()));
    for (Use *use : hostUses) {
      IRBuilder<> builder(cast<Instruction>(use->getUser()));
      Value *result = builder.CreateLoad(reduction.scalarType(),
                                         consumers.empty() ? target : reduction.mirror());
      repeatFor(use, consumers.empty() ? result : withStart(result, builder), builder);
    }
    if (!consumers.empty()) {
      start->eraseFromParent();
      reduction.setReplacesTarget();
    }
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
          !CastInst::isBitCastable(getLoadStoreType(instruction), type))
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
          if (ir::isArithmetic(*user) && isSafeToSpeculativelyExecute(user))
            derived.insert(user);
          else if (!isa<PHINode>(user) && followsLaterLoop(user))
            hostUses.push_back(&use);
          else
            return false;
        } else if (!use->getType()->isFloatingPointTy() ||
                   user->getParent() == kernel->loop().getHeader()) {
          return false;
        } else {
          consumers[kernel].push_back(&use);
        }
      }
    return !consumers.empty() || !hostUses.empty();
  }

  bool followsLaterLoop(Instruction *user) const {
    return any_of(kernels, [&](const ParallelLoop &each) {
      return &each != &producer && isOnTheWay(&each.exit()->front(), user);
    });
  }

  Value *withStart(Value *result, IRBuilderBase &builder) const {
    return reduction.combine(builder, reduction.fields().front(),
                             builder.CreateBitCast(start->getValueOperand(), result->getType()),
                             result);
  }

  void repeatFor(ArrayRef<Use *> uses, Value *result, IRBuilderBase &builder) const {
    DenseMap<Value *, Value *> copies = {{total, builder.CreateBitCast(result, total->getType())}};
    for (Use *use : uses)
      use->set(repeat(use->get(), builder, copies));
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
    return copies[value] = builder.Insert(copy);
  }

  const ParallelLoop &producer;
  ir::LoopReduction reduction;
  ArrayRef<ParallelLoop> kernels;
  StoreInst *start = nullptr;
  Instruction *total = nullptr;
  /// The result, and all that is computed from it outside the loops.
  SmallSetVector<Instruction *, 8> derived;
  SmallMapVector<const ParallelLoop *, SmallVector<Use *>, 2> consumers;
  SmallVector<Use *, 1> hostUses;
};

} // namespace

bool keepResultsOnDevice(Function &region) {
  const ir::Analyses analyses(region);
  SmallVector<ParallelLoop, 4> kernels = ParallelLoop::allIn(analyses.loops);
  erase_if(kernels, [](const ParallelLoop &loop) { return loop.parent().has_value(); });
  bool saves = false;
  // From the last, since a result that stays no longer needs its first value on the host.
  for (const ParallelLoop &kernel : reverse(kernels))
    for (const ir::LoopReduction &reduction : kernel.reductions())
      saves |= ResultKeeper(kernel, reduction, kernels).run();
  if (saves)
    ir::removeDeadCode(region);
  return saves;
}

} // namespace accord::passes
