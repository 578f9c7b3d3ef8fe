#include "passes/grids/extract_grid.h"

#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/optimize.h"
#include "ir/outline.h"
#include "ir/source.h"
#include "ir/threads.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::passes {
namespace {

/// The blocks from `entry` on, which then leave by one new block that only returns.
SmallVector<BasicBlock *> isolateBody(BasicBlock *entry) {
  SmallVector<BasicBlock *> blocks(depth_first(entry));
  BasicBlock *exit = BasicBlock::Create(entry->getContext(), "kernel.exit", entry->getParent());
  IRBuilder<>(exit).CreateRetVoid();
  for (BasicBlock *block : blocks)
    if (isa<ReturnInst>(block->getTerminator()))
      ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(exit));
  return blocks;
}

bool moveStackInto(ArrayRef<BasicBlock *> blocks, ir::Reporter &reporter) {
  const SmallPtrSet<BasicBlock *, 32> inside(from_range, blocks);
  const auto isUsedInside = [&](AllocaInst *variable) {
    return any_of(variable->users(), [&](User *user) {
      return inside.contains(cast<Instruction>(user)->getParent());
    });
  };
  for (AllocaInst *variable : ir::allOf<AllocaInst>(*blocks.front()->getParent(), isUsedInside)) {
    if (!isa<Constant>(variable->getArraySize())) {
      ir::reportAt(reporter, *variable, explain::message(explain::Id::StackArrayInGrid));
      return false;
    }
    ir::eraseLifetimeMarkers(*variable);
    variable->moveBefore(blocks.front()->begin());
  }
  return true;
}

Constant *storeBounds(Module &module, const abi::Bounds &bounds) {
  const auto words = std::bit_cast<std::array<uint64_t, sizeof bounds / sizeof(uint64_t)>>(bounds);
  Constant *value = ConstantDataArray::get(module.getContext(), words);
  return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, value, "accord.bounds");
}

} // namespace

void extractGrid(Function &region, KernelTable &table, ir::Reporter &reporter) {
  constexpr uint64_t guessAtIterations = 32;
  CallInst *prologueEnd = ir::Prologue(region).end();
  const ir::Location location = ir::locationOf(*prologueEnd);
  const SmallVector<BasicBlock *> blocks =
      isolateBody(prologueEnd->getParent()->splitBasicBlock(prologueEnd->getNextNode(), "body"));
  if (!moveStackInto(blocks, reporter))
    return;
  CallInst *call = ir::outline(blocks).call;
  const Function *kernel = call->getCalledFunction();

  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> loops;
  FindFunctionBackedges(*kernel, loops);
  image::Kernel description;
  description.function = region.getFnAttribute(ir::regionAttribute).getValueAsString();
  description.file = location.file;
  description.line = location.line;
  description.flags = image::Kernel::Grid | (loops.empty() ? 0 : image::Kernel::Uneven);

  IRBuilder<> builder(call);
  Geometry geometry(builder);
  geometry.work =
      builder.getInt64(kernel->getInstructionCount() * (loops.empty() ? 1 : guessAtIterations));
  table.launch({geometry.attachTo(call), std::move(description), location,
                region.getArg(region.getFnAttributeAsParsedInteger(ir::gridAttribute)),
                storeBounds(*region.getParent(), ir::KernelAttributes::of(region).bounds())},
               prologueEnd->getArgOperand(0), SmallPtrSet<Value *, 1>(), reporter);
  prologueEnd->eraseFromParent();
}

} // namespace accord::passes
