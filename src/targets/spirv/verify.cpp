#include "targets/spirv/verify.h"

#include "explain/message.h"
#include "targets/spirv/constants.h"
#include "targets/spirv/lowerings.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/ScopedPrinter.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

bool isSupported(const Type *type) {
  if (const auto *vector = dyn_cast<FixedVectorType>(type))
    return is_contained({2U, 3U, 4U, 8U, 16U}, vector->getNumElements()) &&
           !type->isPtrOrPtrVectorTy() && isSupported(vector->getElementType());
  return isNativeInteger(type) || type->isFloatTy() || type->isDoubleTy() || type->isPointerTy() ||
         type->isVoidTy() || type->isLabelTy();
}

bool isSupported(const Function &declaration) {
  if (!declaration.isIntrinsic())
    return declaration.getName().starts_with("_Z");
  return is_contained({Intrinsic::ctlz, Intrinsic::ctpop, Intrinsic::cttz, Intrinsic::maxnum,
                       Intrinsic::memcpy, Intrinsic::minnum},
                      declaration.getIntrinsicID());
}

unsigned spaceOf(const Value *pointer) { return pointer->getType()->getPointerAddressSpace(); }

const Value *writtenBy(const Instruction &instruction) {
  if (const auto *copy = dyn_cast<MemIntrinsic>(&instruction))
    return copy->getRawDest();
  return isa<StoreInst>(instruction) ? getLoadStorePointerOperand(&instruction) : nullptr;
}

const char *mistakeIn(const Instruction &instruction) {
  if (instruction.getType()->isPointerTy() &&
      !is_contained({Private, Global, Local, Generic}, spaceOf(&instruction)))
    return "an address space that OpenCL lacks";
  if (isa<AddrSpaceCastInst>(instruction) && spaceOf(&instruction) != Generic)
    return "a cast that does not lead to a generic pointer";
  if (isa<IntToPtrInst>(instruction) && !is_contained({Global, Generic}, spaceOf(&instruction)))
    return "a private or local pointer made from an integer";
  if (any_of(instruction.operand_values(), IsaPred<ConstantExpr>))
    return "a constant expression, which may hide a cast";
  if (const Value *pointer = getLoadStorePointerOperand(&instruction);
      pointer && getLoadStoreType(&instruction)->isPointerTy())
    return "a pointer kept in memory with its address space";
  if (const Value *pointer = writtenBy(instruction))
    if (const auto *parameter = dyn_cast<Argument>(getUnderlyingObject(pointer));
        parameter && parameter->hasByValAttr())
      return "a write to the kernel's parameter, whose pointers are taken to be the host's";
  return nullptr;
}

} // namespace

bool hasRecursion(Module &module) {
  CallGraph calls(module);
  for (auto group = scc_begin(&calls); !group.isAtEnd(); ++group)
    if (group.hasCycle())
      return true;
  return false;
}

std::optional<std::string> findUnsupported(const Module &module) {
  using explain::Id;
  for (const GlobalVariable &variable : module.globals())
    if (variable.isDeclaration() && !variable.use_empty())
      return explain::phrase(Id::SpirvLacks, variable.getName().str());
  for (const Function &function : module) {
    if (!function.use_empty() &&
        (function.hasAddressTaken() || (function.isDeclaration() && !isSupported(function))))
      return explain::phrase(Id::SpirvLacks, function.getName().str());
    for (const Instruction &instruction : instructions(function)) {
      if (!isSupported(instruction.getType()))
        return explain::phrase(Id::SpirvLacksType, to_string(*instruction.getType()));
      for (const Value *operand : instruction.operand_values())
        if (!isSupported(operand->getType()))
          return explain::phrase(Id::SpirvLacksType, to_string(*operand->getType()));
      if (const auto *variable = dyn_cast<AllocaInst>(&instruction);
          variable && !variable->isStaticAlloca())
        return explain::phrase(Id::SpirvLacks, "alloca");
    }
  }
  return std::nullopt;
}

std::optional<std::string> findMistake(const Module &module) {
  std::string problems;
  raw_string_ostream out(problems);
  if (verifyModule(module, &out))
    return problems;
  for (const GlobalVariable &variable : module.globals())
    if (!is_contained({Global, Local}, variable.getAddressSpace()))
      return "a variable in neither global nor local memory: " + variable.getName().str();
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      if (const char *mistake = mistakeIn(instruction))
        return mistake + (":" + to_string(instruction));
  return std::nullopt;
}

} // namespace accord::targets::spirv
