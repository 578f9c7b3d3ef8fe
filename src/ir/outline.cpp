#include "ir/outline.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

namespace accord::ir {

Outlined outline(ArrayRef<BasicBlock *> blocks, StringRef suffix) {
  Function &parent = *blocks.front()->getParent();
  CodeExtractor extractor(blocks, nullptr, /*AggregateArgs=*/false, nullptr, nullptr, nullptr,
                          /*AllowVarArgs=*/false, /*AllowAlloca=*/true, nullptr, suffix.str());
  SetVector<Value *> inputs;
  SetVector<Value *> outputs;
  Function *function =
      extractor.extractCodeRegion(CodeExtractorAnalysisCache(parent), inputs, outputs);
  if (!function)
    report_fatal_error("a region or a kernel could not be outlined");
  MergeBlockIntoPredecessor(function->getEntryBlock().getSingleSuccessor());
  return {cast<CallInst>(function->user_back()), inputs.size()};
}

} // namespace accord::ir
