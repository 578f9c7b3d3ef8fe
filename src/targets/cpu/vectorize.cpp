#include "targets/cpu/vectorize.h"

#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/maths.h"
#include "targets/cpu/short_rows.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/VFABIDemangler.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace accord::targets::cpu {
namespace {

/// If `step` keeps the larger or the smaller of the running value and another, that other one.
Value *candidateOf(Instruction &step, ArrayRef<Value *> running) {
  using namespace PatternMatch;
  Value *a = nullptr;
  Value *b = nullptr;
  const bool isChoice = match(&step, m_FMaxNum(m_Value(a), m_Value(b))) ||
                        match(&step, m_FMinNum(m_Value(a), m_Value(b))) ||
                        match(&step, m_OrdOrUnordFMax(m_Value(a), m_Value(b))) ||
                        match(&step, m_OrdOrUnordFMin(m_Value(a), m_Value(b)));
  if (!isChoice || is_contained(running, a) == is_contained(running, b))
    return nullptr;
  return is_contained(running, a) ? b : a;
}

/// The vectoriser takes a maximum only if it cannot meet a NaN. A partial result is never one, and
/// a candidate that is one changes nothing, just as the identity would not.
void ruleOutNaNs(const ir::LoopReduction &reduction) {
  const bool isMax = reduction.op() == ir::ReductionOperator::Max;
  Type *type = reduction.scalarType();
  if (!type || !type->isFloatingPointTy() ||
      !(isMax || reduction.op() == ir::ReductionOperator::Min))
    return;
  SmallVector<Value *> running;
  copy_if(reduction.partial()->users(), std::back_inserter(running), IsaPred<LoadInst>);
  for (size_t i = 0; i < running.size(); ++i) {
    Value *sofar = running[i];
    for (User *user : to_vector(sofar->users())) {
      auto &step = cast<Instruction>(*user);
      Value *candidate = candidateOf(step, running);
      if (!candidate || is_contained(running, &step) || step.use_empty())
        continue;
      IRBuilder<> builder(&step);
      Value *identity = reduction.identityOf(reduction.fields().front());
      candidate = builder.CreateSelect(
          builder.CreateFCmp(isMax ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT, candidate, identity),
          candidate, identity);
      Instruction *choice = builder.CreateIntrinsic(isMax ? Intrinsic::maxnum : Intrinsic::minnum,
                                                    type, {sofar, candidate});
      choice->setHasNoNaNs(true);
      choice->setHasNoSignedZeros(true);
      step.replaceAllUsesWith(choice);
      running.push_back(choice);
    }
  }
}

void allowReordering(const ir::LoopReduction &reduction) {
  SmallSetVector<Value *, 8> running;
  running.insert(reduction.partial());
  for (size_t i = 0; i < running.size(); ++i)
    for (User *user : running[i]->users()) {
      auto *step = cast<Instruction>(user);
      const auto *call = dyn_cast<IntrinsicInst>(step);
      const bool isArithmetic = (isa<BinaryOperator>(step) && isa<FPMathOperator>(step)) ||
                                (call && call->getIntrinsicID() == Intrinsic::fmuladd);
      if (isArithmetic)
        step->setHasAllowReassoc(true);
      if (isArithmetic || isa<LoadInst, GetElementPtrInst, PHINode, SelectInst>(step))
        running.insert(step);
    }
}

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
  for (const ir::LoopReduction &reduction : loop.reductions()) {
    ruleOutNaNs(reduction);
    allowReordering(reduction);
  }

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
