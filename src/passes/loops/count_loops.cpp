#include "passes/loops/count_loops.h"

#include "ir/optimize.h"
#include "ir/parallel_loop.h"
#include "ir/source.h"
#include "passes/analysis/extremes.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace accord::passes {
namespace {

class LoopCounter {
public:
  LoopCounter(const ir::ParallelLoop &parallel, ir::Analyses &analyses, Assumption &assumption)
      : parallel(parallel), loop(parallel.loop()), header(*loop.getHeader()),
        blocks(ir::blocksOf(loop)), analyses(analyses), evolution(analyses.evolution),
        assumption(assumption) {}

  bool run() {
    if (!hasOneTest())
      return false;
    narrowWidenedVariables();
    hoistLimitsAndSteps();
    evolution.forgetBlockAndLoopDispositions();
    const SCEV *count = countFormula();
    if (!count)
      return false;
    const ir::Prologue prologue(*header.getParent());
    parallel.setCount(isKnownInPrologue(count, prologue)
                          ? PrologueWriter(evolution, prologue).write(count)
                          : SCEVExpander(evolution, "count", /*PreserveLCSSA=*/false)
                                .expandCodeFor(count, count->getType(), parallel.beforeLoop()));
    if (evolution.getUnsignedRangeMax(count).getActiveBits() <= 32 || hasNarrowTest)
      parallel.addHints(ir::ParallelLoop::hasSmallCount);
    putBodyFirst();
    emptyHeader();
    closeInductions();
    return true;
  }

private:
  [[nodiscard]] bool hasOneTest() const {
    const auto staysInside = [&](BasicBlock *block) {
      return all_of(successors(block), [&](BasicBlock *next) { return blocks.contains(next); });
    };
    const auto isHarmless = [](Instruction &instruction) {
      return !instruction.mayHaveSideEffects() || ir::isAnyMarker(&instruction) ||
             instruction.isLifetimeStartOrEnd();
    };
    return loop.isLoopSimplifyForm() && all_of(drop_begin(blocks), staysInside) &&
           all_of(header, isHarmless);
  }

  /// OpenACC requires that a parallel loop's limit does not change; for other loops it is checked.
  bool isUnchanged(LoadInst &load) {
    const Access read = accessesOf(load).front();
    return parallel.mode() == ir::LoopMode::Independent ||
           all_of(accessesIn(blocks.getArrayRef()), [&](const Access &write) {
             return !write.writes || assumption.keepsApart(analyses.aliases, write, read);
           });
  }

  /// InstCombine may hold a `short` or `char` counter in an `int`, and cut it down again in each
  /// iteration.
  void narrowWidenedVariables() {
    using namespace PatternMatch;
    BasicBlock *latch = loop.getLoopLatch();
    for (PHINode &wide : make_early_inc_range(header.phis())) {
      auto *next = dyn_cast<BinaryOperator>(wide.getIncomingValueForBlock(latch));
      if (!next ||
          (!match(next, m_Add(m_Value(), m_Value())) && !match(next, m_Sub(m_Value(), m_Value()))))
        continue;
      const bool isSwapped = next->isCommutative() && loop.isLoopInvariant(next->getOperand(0));
      Value *step = next->getOperand(isSwapped ? 0 : 1);
      const unsigned bits = wide.getType()->getIntegerBitWidth();
      for (const unsigned kept : {8U, 16U}) {
        const auto shift = m_SpecificInt(bits - kept);
        const auto isSigned = m_AShr(m_Shl(m_Specific(&wide), shift), shift);
        const auto isUnsigned = m_And(m_Specific(&wide), m_SpecificInt((1U << kept) - 1));
        Value *old = next->getOperand(isSwapped ? 1 : 0);
        SmallVector<Instruction *> cuts;
        for (BasicBlock *block : blocks)
          copy_if(make_pointer_range(*block), std::back_inserter(cuts), [&](Instruction *each) {
            return match(each, isSigned) || match(each, isUnsigned);
          });
        if (kept >= bits || cuts.empty() || !loop.isLoopInvariant(step) ||
            (old != &wide && !is_contained(cuts, old)))
          continue;
        IRBuilder<> builder(&wide);
        Type *type = builder.getIntNTy(kept);
        PHINode *narrow = builder.CreatePHI(type, 2);
        builder.SetInsertPoint(parallel.beforeLoop());
        narrow->addIncoming(
            builder.CreateTrunc(wide.getIncomingValueForBlock(builder.GetInsertBlock()), type),
            builder.GetInsertBlock());
        Value *narrowStep = builder.CreateTrunc(step, type);
        builder.SetInsertPoint(latch->getTerminator());
        narrow->addIncoming(builder.CreateBinOp(next->getOpcode(), narrow, narrowStep), latch);
        builder.SetInsertPoint(header.getFirstInsertionPt());
        for (Instruction *cut : cuts)
          cut->replaceAllUsesWith(
              builder.CreateIntCast(narrow, wide.getType(), match(cut, isSigned)));
        break;
      }
    }
  }

  void hoistLimitsAndSteps() {
    // The header runs at least once, so nothing in it is speculated by moving up.
    for (Instruction &instruction : make_early_inc_range(header)) {
      auto *load = dyn_cast<LoadInst>(&instruction);
      if (!isa<PHINode>(instruction) && !instruction.isTerminator() &&
          loop.hasLoopInvariantOperands(&instruction) &&
          (load ? isUnchanged(*load) : !instruction.mayReadOrWriteMemory()))
        instruction.moveBefore(parallel.beforeLoop()->getIterator());
    }
    bool changed = false;
    for (PHINode &phi : header.phis())
      if (auto *next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch())))
        for (Value *step : next->operand_values())
          loop.makeLoopInvariant(step, changed);
  }

  const SCEV *countFormula() {
    Affine affine(analyses, &loop);
    const SCEV *count = nullptr;
    for (const LoopTest &test : affine.testsOf(loop)) {
      const SCEV *distance = nullptr;
      hasNarrowTest |= !test.isFullWidth;
      if (Type *type = test.inequalityType) {
        distance = evolution.getMinusSCEV(test.high, test.low);
        if (!test.isFullWidth)
          distance = evolution.getZeroExtendExpr(evolution.getTruncateExpr(distance, type),
                                                 distance->getType());
      } else {
        distance = evolution.getMinusSCEV(test.isSigned || !test.isFullWidth
                                              ? evolution.getSMaxExpr(test.high, test.low)
                                              : evolution.getUMaxExpr(test.high, test.low),
                                          test.low);
      }
      if (!test.step->isOne())
        distance = evolution.getUDivCeilSCEV(distance,
                                             evolution.getUMaxExpr(test.step, affine.constant(1)));
      count = count ? evolution.getUMinExpr(count, distance) : distance;
    }
    return count;
  }

  void putBodyFirst() {
    auto *test = cast<BranchInst>(header.getTerminator());
    if (!loop.contains(test->getSuccessor(0))) {
      test->setCondition(IRBuilder<>(test).CreateNot(test->getCondition()));
      test->swapSuccessors();
    }
    FoldSingleEntryPHINodes(parallel.body());
    FoldSingleEntryPHINodes(parallel.exit());
  }

  [[nodiscard]] bool isAfterLoop(const Use &use) const {
    return !blocks.contains(cast<Instruction>(use.getUser())->getParent());
  }

  /// The body and the exit each get their own copy of what the header computes.
  void emptyHeader() {
    SmallVector<Instruction *> computed;
    for (Instruction &instruction : make_early_inc_range(header)) {
      if (instruction.isLifetimeStartOrEnd())
        instruction.moveBefore(parallel.body()->getFirstInsertionPt());
      else if (!isa<PHINode>(instruction) && !instruction.isTerminator() &&
               !ir::isAnyMarker(&instruction))
        computed.push_back(&instruction);
    }
    for (BasicBlock *block : {parallel.body(), parallel.exit()}) {
      ValueToValueMapTy copies;
      const BasicBlock::iterator top = block->getFirstInsertionPt();
      for (Instruction *original : computed) {
        Instruction *copy = original->clone();
        copy->insertBefore(top);
        RemapInstruction(copy, copies, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges);
        copies[original] = copy;
      }
      for (Instruction *original : computed)
        for (Use &use : make_early_inc_range(original->uses())) {
          auto *user = cast<Instruction>(use.getUser());
          if ((user->getParent() != &header || isa<PHINode>(user)) &&
              isAfterLoop(use) == (block == parallel.exit()))
            use.set(copies[original]);
        }
    }
  }

  void closeInductions() {
    IRBuilder<> builder(parallel.exit(), parallel.exit()->getFirstInsertionPt());
    for (PHINode &phi : header.phis())
      if (const std::optional<ir::Induction> induction = ir::Induction::of(phi, loop))
        phi.replaceUsesWithIf(induction->valueAt(builder, parallel.count()),
                              [&](Use &use) { return isAfterLoop(use); });
  }

  const ir::ParallelLoop &parallel;
  Loop &loop;
  BasicBlock &header;
  ir::Blocks blocks;
  ir::Analyses &analyses;
  ScalarEvolution &evolution;
  Assumption &assumption;
  bool hasNarrowTest = false;
};

/// A loop of one block is what is left of one that does nothing. One of a single step is left with
/// a flag for its test.
bool isTrivial(const Loop &loop) {
  const auto *test = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  const auto *flag =
      test && test->isConditional() ? dyn_cast<PHINode>(test->getCondition()) : nullptr;
  return loop.getNumBlocks() == 1 ||
         (flag && all_of(flag->incoming_values(), IsaPred<ConstantInt>));
}

/// In the body of a loop of a single step, each variable has its first value. Its counter is no
/// induction any more, and would hide which elements it reaches.
void settleSingleStep(const Loop &loop, const DominatorTree &dominators) {
  BasicBlock *header = loop.getHeader();
  const auto *test = dyn_cast<BranchInst>(header->getTerminator());
  const auto *flag =
      test && test->isConditional() ? dyn_cast<PHINode>(test->getCondition()) : nullptr;
  const auto *again =
      flag && flag->getParent() == header && loop.isLoopSimplifyForm()
          ? dyn_cast<ConstantInt>(flag->getIncomingValueForBlock(loop.getLoopLatch()))
          : nullptr;
  if (!again || loop.contains(test->getSuccessor(again->isOne() ? 0 : 1)))
    return;
  const BasicBlockEdge entering(header, test->getSuccessor(again->isOne() ? 1 : 0));
  for (PHINode &phi : header->phis())
    phi.replaceUsesWithIf(phi.getIncomingValueForBlock(loop.getLoopPreheader()),
                          [&](Use &use) { return dominators.dominates(entering, use); });
}

} // namespace

void countLoops(Function &region, Assumption &assumption, ir::Reporter &reporter) {
  {
    ir::Analyses analyses(region);
    for (const Loop *loop : analyses.loops.getLoopsInPreorder())
      settleSingleStep(*loop, analyses.dominators);
    for (CallInst *marker : ir::markersIn(region, ir::Marker::Loop))
      if (!ir::ParallelLoop::of(marker, analyses.loops))
        ir::ParallelLoop::runInOrder(marker);
    const SmallVector<ir::ParallelLoop> loops = ir::ParallelLoop::allIn(analyses.loops);
    for (const ir::ParallelLoop &loop : reverse(loops)) {
      if (LoopCounter(loop, analyses, assumption).run())
        continue;
      if (!isTrivial(loop.loop()))
        reporter.report(ir::locationOf(*loop.marker()),
                        explain::message(loop.mode() == ir::LoopMode::Independent
                                             ? explain::Id::LoopNotCountable
                                             : explain::Id::LoopOfUnknownLength));
      ir::ParallelLoop::runInOrder(loop.marker());
    }
  }
  ir::removeDeadCode(region);
}

} // namespace accord::passes
