#include "targets/cpu/vectorize.h"

#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/maths.h"
#include "targets/cpu/reductions.h"
#include "targets/cpu/short_rows.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/VFABIDemangler.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

/// One iteration's private memory is the next one's too.
bool touchesOnlySharedMemory(const Instruction &instruction) {
  const Value *pointer = getLoadStorePointerOperand(&instruction);
  if (!pointer || instruction.isAtomic())
    return false;
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return none_of(objects, [](const Value *object) {
    return isa<AllocaInst>(object) || isNoAliasCall(object);
  });
}

bool isInLibmvec(StringRef name) {
#if __GLIBC_PREREQ(2, 35)
  if (is_contained({"acos",  "acosh", "asin",  "asinh", "atan",  "atan2", "atanh",
                    "cbrt",  "cosh",  "erf",   "erfc",  "exp10", "exp2",  "expm1",
                    "hypot", "log10", "log1p", "log2",  "sinh",  "tan",   "tanh"},
                   name))
    return true;
#endif
  return is_contained({"cos", "exp", "log", "pow", "sin"}, name);
}

unsigned lanesOf(const CallInst &call, VectorWidth width) {
  return static_cast<unsigned>(width) * 8 / call.getType()->getScalarSizeInBits();
}

/// The part of a vector function's name that describes its arguments.
std::string shapeOf(const CallInst &call, VectorWidth width) {
  return "N" + std::to_string(lanesOf(call, width)) + std::string(call.arg_size(), 'v') + "_";
}

} // namespace

void allowVectorLanes(const ir::ParallelLoop &loop) {
  for (const ir::LoopReduction &reduction : loop.reductions())
    prepareForLanes(reduction, loop.loop());

  LLVMContext &context = loop.marker()->getContext();
  MDNode *group = MDNode::getDistinct(context, {});
  for (BasicBlock *block : loop.loop().blocks())
    for (Instruction &instruction : *block)
      if (touchesOnlySharedMemory(instruction))
        instruction.setMetadata(
            LLVMContext::MD_access_group,
            uniteAccessGroups(instruction.getMetadata(LLVMContext::MD_access_group), group));
  MDNode *promise =
      MDNode::get(context, {MDString::get(context, "llvm.loop.parallel_accesses"), group});
  loop.loop().setLoopID(
      makePostTransformationMetadata(context, loop.loop().getLoopID(), {}, promise));

  // Each vector loop that a short row passes through is one more branch that cannot be predicted.
  // With a width given, LLVM makes only one, and short rows go straight past it.
  if (isSparseRow(loop) && hasVectorizeTransformation(&loop.loop()) == TM_Unspecified)
    addStringMetadataToLoop(&loop.loop(), "llvm.loop.vectorize.width", 4);
}

bool hasVectorMaths(const CallInst &call) {
  const Function *callee = call.getCalledFunction();
  const std::optional<StringRef> name = callee ? ir::mathsFunctionOf(*callee) : std::nullopt;
  return name && isInLibmvec(*name);
}

Function &declareVectorMaths(CallInst &call, VectorWidth width) {
  Module &module = *call.getModule();
  const std::string symbol = (width == VectorWidth::Wide ? "_ZGVe" : "_ZGVd") +
                             shapeOf(call, width) +
                             ir::mathsFunctionOf(*call.getCalledFunction())->str() +
                             (call.getType()->isFloatTy() ? "f" : "");
  if (Function *known = module.getFunction(symbol))
    return *known;
  Type *vector = FixedVectorType::get(call.getType(), lanesOf(call, width));
  Function *wide = Function::Create(
      FunctionType::get(vector, SmallVector<Type *>(call.arg_size(), vector), /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, symbol, module);
  wide->setDoesNotAccessMemory();
  wide->setDoesNotThrow();
  wide->setWillReturn();
  appendToCompilerUsed(module, wide);
  return *wide;
}

void offerVectorMaths(Function &kernel, VectorWidth width) {
  for (CallInst *call :
       ir::allOf<CallInst>(kernel, [](CallInst *each) { return hasVectorMaths(*each); })) {
    SmallVector<std::string, 2> variants;
    for (const VectorWidth each : {VectorWidth::Narrow, VectorWidth::Wide})
      if (each <= width)
        variants.push_back((Twine("_ZGV_LLVM_") + shapeOf(*call, each) +
                            call->getCalledFunction()->getName() + "(" +
                            declareVectorMaths(*call, each).getName() + ")")
                               .str());
    VFABI::setVectorVariantNames(call, variants);
  }
}

} // namespace accord::targets::cpu
