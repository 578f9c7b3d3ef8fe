#include "passes/loops/defer_updates.h"

#include "ir/instructions.h"
#include "ir/optimize.h"
#include "ir/source.h"
#include "ir/straight_code.h"
#include "passes/loops/nests.h"

#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::ParallelLoop;

/// Every iteration runs the same few instructions.
bool isStraight(const ParallelLoop &loop) {
  return loop.loop().getNumBlocks() == 2 && isPlain(loop) && none_of(*loop.body(), hasOpaqueEffect);
}

class Deferrer {
public:
  Deferrer(const ParallelLoop &first, const ParallelLoop &second, ir::Analyses &analyses,
           Assumption &assumption)
      : nests{Nest{first}, Nest{second}}, affine(analyses), assumption(assumption),
        earlier(accessesIn(first.loop().getBlocks())),
        later(accessesIn(second.loop().getBlocks())) {}

  bool move(StoreInst &update) {
    Assumption tentative(assumption.isAllowed());
    if (!gather(&update) || !isSafeAndSaves(accessesOf(update).front(), tentative) ||
        (tentative.isUsed() && !assumption.use()))
      return false;
    const BasicBlock::iterator top = nests[1].front().body()->getFirstInsertionPt();
    for (Instruction *original : slice) {
      Instruction *copy = original->clone();
      copy->insertBefore(top);
      RemapInstruction(copy, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      // What `restrict` promised in one loop may not hold among the other's accesses.
      copy->setMetadata(LLVMContext::MD_noalias, nullptr);
      copy->setMetadata(LLVMContext::MD_alias_scope, nullptr);
      copies[original] = copy;
    }
    update.eraseFromParent();
    return true;
  }

private:
  /// Collects what the first loop does for the value, each instruction after its operands.
  bool gather(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !nests[0].front().loop().contains(instruction) ||
        slice.contains(instruction))
      return true;
    if (auto *phi = dyn_cast<PHINode>(instruction))
      return any_of(nests[1].front().loop().getHeader()->phis(), [&](PHINode &other) {
        copies[phi] = &other;
        return other.getType() == phi->getType() && agree(affine.of(phi), affine.of(&other), nests);
      });
    return (isa<LoadInst, StoreInst>(instruction) || ir::isArithmetic(*instruction)) &&
           all_of(instruction->operand_values(), [&](Value *each) { return gather(each); }) &&
           slice.insert(instruction);
  }

  /// Whether no two iterations touch the same byte through it.
  bool movesOn(const Access &access) {
    return affine.strideIn(affine.addressOf(access.pointer).offset, nests[0].front().loop()) ==
           affine.of(access.bytes);
  }

  bool isSafeAndSaves(const Access &update, Assumption &tentative) {
    const auto isMoved = [&](const Access &each) { return slice.contains(each.instruction); };
    const auto isApart = [&](const Access &one, const Access &other) {
      return (!one.writes && !other.writes) || tentative.keepsObjectsApart(one, other);
    };
    bool saves = false;
    for (const Access &moved : make_filter_range(earlier, isMoved)) {
      const bool isOnlyForUpdate =
          all_of(ir::dependentsOf(ArrayRef<const Value *>(moved.instruction)),
                 [&](const Value *each) { return is_contained(slice, each); }) &&
          all_of(earlier, [&](const Access &each) {
            return isMoved(each) || each.objects != moved.objects;
          });
      const auto isSamePlace = [&](const Access &other) {
        return areOnePlace(moved, other, nests, affine);
      };
      // A load that the first loop still needs, or that the second does not, would be one more.
      if (any_of(moved.objects, isPrivate) || !movesOn(moved) ||
          (!isOnlyForUpdate && none_of(later, isSamePlace)) ||
          !all_of(earlier,
                  [&](const Access &each) { return isMoved(each) || isApart(moved, each); }) ||
          !all_of(later,
                  [&](const Access &each) { return isSamePlace(each) || isApart(moved, each); }))
        return false;
      // The update's own array may be read only through the load that goes with it.
      if (moved.pointer != update.pointer ? !isApart(moved, update) : !isOnlyForUpdate)
        return false;
      saves |= !moved.writes && isOnlyForUpdate && any_of(later, isSamePlace);
    }
    return saves;
  }

  std::array<Nest, 2> nests;
  Affine affine;
  Assumption &assumption;
  SmallVector<Access> earlier;
  SmallVector<Access> later;
  SmallSetVector<Instruction *, 16> slice;
  ValueToValueMapTy copies;
};

bool isLocal(const Instruction &instruction) {
  return ir::isArithmetic(instruction) || localMemoryOf(instruction);
}

} // namespace

bool deferUpdates(Function &region, Assumption &assumption, ir::Reporter &reporter) {
  constexpr size_t longestBody = 100;
  ir::Analyses analyses(region);
  bool hasMoved = false;
  for (const ParallelLoop &first : ParallelLoop::allIn(analyses.loops)) {
    const std::optional<ParallelLoop> second = loopAfter(first, analyses.loops);
    if (first.parent() || !second || !isStraight(first) || !isStraight(*second) ||
        first.body()->size() > longestBody || !allAfter(first, isLocal) ||
        analyses.evolution.getSCEV(first.count()) != analyses.evolution.getSCEV(second->count()))
      continue;
    for (Instruction &instruction : *first.body())
      if (auto *update = dyn_cast<StoreInst>(&instruction)) {
        const ir::Location location = ir::locationOf(*update);
        if (!Deferrer(first, *second, analyses, assumption).move(*update))
          continue;
        reporter.report(location, explain::message(explain::Id::UpdateIsDeferred,
                                                   ir::locationOf(*second->marker()).line));
        hasMoved = true;
        break;
      }
  }
  if (hasMoved)
    ir::removeDeadCode(region);
  return hasMoved;
}

} // namespace accord::passes
