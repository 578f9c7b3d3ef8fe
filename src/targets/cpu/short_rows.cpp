#include "targets/cpu/short_rows.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace accord::targets::cpu {

bool isSparseRow(const ir::ParallelLoop &loop) {
  const std::optional<ir::ParallelLoop> outer = loop.parent();
  if (!outer || outer->loop().isLoopInvariant(loop.count()))
    return false;
  return any_of(*loop.body(), [&](Instruction &instruction) {
    using namespace PatternMatch;
    Instruction *index = nullptr;
    return match(&instruction,
                 m_Load(m_GEP(m_Value(), m_ZExtOrSExtOrSelf(m_Instruction(index))))) &&
           isa<LoadInst>(index) && loop.loop().contains(index);
  });
}

bool walksSparseRows(Function &kernel) {
  const LoopInfo loops{DominatorTree(kernel)};
  return any_of(ir::ParallelLoop::allIn(loops), isSparseRow);
}

void unrollWhenShort(const SparseRow &row) {
  // The vector loop takes this many entries at a time.
  constexpr unsigned shortestLong = 16;
  constexpr size_t longestBody = 40;
  Function &kernel = *row.header->getParent();
  const LoopInfo loops{DominatorTree(kernel)};
  Loop &loop = *loops.getLoopFor(row.header);
  BasicBlock *body = loop.getLoopLatch();
  BasicBlock *exit = loop.getExitBlock();
  if (!row.count || loop.getNumBlocks() != 2 || loop.getExitingBlock() != row.header ||
      body->size() > longestBody || !findDefsUsedOutsideOfLoop(&loop).empty() ||
      isa<PHINode>(exit->front()))
    return;

  BasicBlock *before = loop.getLoopPreheader();
  Instruction *enter = before->getTerminator();
  IRBuilder<> builder(enter);
  SmallVector<Value *> carried;
  for (const PHINode &phi : row.header->phis())
    carried.push_back(phi.getIncomingValueForBlock(before));
  Instruction *end =
      SplitBlockAndInsertIfThen(builder.CreateICmpULT(row.count, builder.getInt64(shortestLong)),
                                enter, /*Unreachable=*/true);
  for (unsigned entry = 0; entry + 1 < shortestLong; ++entry) {
    builder.SetInsertPoint(end);
    ReplaceInstWithInst(
        SplitBlockAndInsertIfThen(builder.CreateICmpEQ(row.count, builder.getInt64(entry)), end,
                                  /*Unreachable=*/true),
        BranchInst::Create(exit));
    ValueToValueMapTy copies;
    for (auto [phi, value] : zip(row.header->phis(), carried))
      copies[&phi] = value;
    for (BasicBlock *block : loop.blocks())
      for (Instruction &original :
           make_range(block->getFirstNonPHIIt(), block->getTerminator()->getIterator())) {
        Instruction *copy = original.clone();
        copy->insertBefore(end->getIterator());
        RemapInstruction(copy, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
        // What `restrict` promises may hold within one entry only.
        copy->setMetadata(LLVMContext::MD_noalias, nullptr);
        copies[&original] = copy;
      }
    for (auto [phi, value] : zip(row.header->phis(), carried))
      if (value = phi.getIncomingValueForBlock(body); copies.count(value) != 0)
        value = copies[value];
  }
  ReplaceInstWithInst(end, BranchInst::Create(exit));
}

} // namespace accord::targets::cpu
