// A pointer starts at a variable, whose space is known, or at an integer, which is how it comes out
// of memory. Spaces flow from there through offsets, choices and calls; where two meet, the result
// is Generic. A pointer from the host is Global. So is every other one that starts at an integer,
// unless the kernel lets the address of private or local memory become an integer: then those are
// Generic. Most kernels need no Generic pointer, which some devices lack and all find slower.

#include "targets/spirv/constants.h"
#include "targets/spirv/lowerings.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::targets::spirv {
namespace {

/// Empty for a pointer that is never anything but undefined.
using Space = std::optional<unsigned>;

Space meet(Space a, Space b) {
  if (!a || !b)
    return a ? a : b;
  return a == b ? a : Generic;
}

bool isPointer(const Value *value) { return value->getType()->isPointerTy(); }
bool isKernel(const Function &function) {
  return function.getCallingConv() == CallingConv::SPIR_KERNEL;
}

bool isFromHost(const Value *bits) {
  const auto *load = dyn_cast<LoadInst>(bits);
  const auto *parameter =
      load ? dyn_cast<Argument>(getUnderlyingObject(load->getPointerOperand())) : nullptr;
  return parameter && isKernel(*parameter->getParent());
}

/// No pointer can be made again from a comparison, a distance between two, or the lowest bits.
bool mayBecomePointer(const PtrToIntInst &address) {
  return !all_of(address.users(), [](const User *user) {
    return isa<ICmpInst>(user) ||
           match(user, m_Sub(m_PtrToInt(m_Value()), m_PtrToInt(m_Value()))) ||
           match(user, m_And(m_Value(), m_SpecificInt_ICMP(ICmpInst::ICMP_ULT, APInt(64, 256))));
  });
}

Function *definedCallee(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isDeclaration() ? callee : nullptr;
}

class Inference {
public:
  explicit Inference(Module &module) {
    for (Function &function : module)
      append_range(all, allOf(function));
    solve(Global);
    if (any_of(all, [&](Instruction *each) {
          auto *address = dyn_cast<PtrToIntInst>(each);
          return address && spaceOf(address->getOperand(0)) != Global && mayBecomePointer(*address);
        }))
      solve(Generic);
  }

  /// For a function, the space of what it returns.
  unsigned spaceOf(const Value *pointer) const { return known(pointer).value_or(Global); }

private:
  Space known(const Value *pointer) const {
    // Null counts as Global, since zero may be a true address in the small spaces.
    if (isa<ConstantPointerNull>(pointer))
      return Global;
    const auto *parameter = dyn_cast<Argument>(pointer);
    if (isa<AllocaInst, GlobalVariable>(pointer) ||
        (parameter && isKernel(*parameter->getParent())))
      return pointer->getType()->getPointerAddressSpace();
    return spaces.lookup(pointer);
  }

  void flow(Space from, const Value *to) {
    const Space met = meet(from, spaces[to]);
    hasChanged |= std::exchange(spaces[to], met) != met;
  }

  void visit(Instruction &instruction, unsigned ofIntegers) {
    if (Function *callee = definedCallee(instruction)) {
      for (auto [argument, parameter] : zip(cast<CallInst>(instruction).args(), callee->args()))
        if (isPointer(argument))
          flow(known(argument), &parameter);
      flow(known(callee), &instruction);
    } else if (isa<IntToPtrInst>(instruction)) {
      flow(isFromHost(instruction.getOperand(0)) ? Global : ofIntegers, &instruction);
    } else if (isPointer(&instruction) || isa<ReturnInst>(instruction)) {
      const Value *result =
          isPointer(&instruction) ? &instruction : cast<Value>(instruction.getFunction());
      for (Value *operand : make_filter_range(instruction.operand_values(), isPointer))
        flow(known(operand), result);
    }
  }

  void solve(unsigned ofIntegers) {
    spaces.clear();
    do {
      hasChanged = false;
      for (Instruction *instruction : all)
        visit(*instruction, ofIntegers);
    } while (hasChanged);
  }

  SmallVector<Instruction *> all;
  DenseMap<const Value *, Space> spaces;
  bool hasChanged = false;
};

/// Moves the body to a function whose pointers have their spaces. Calls have theirs by now.
void retypeSignature(Function &old, Type *result) {
  const auto parameters = map_to_vector(old.args(), [](Argument &each) { return each.getType(); });
  Function *function = Function::Create(FunctionType::get(result, parameters, false),
                                        old.getLinkage(), "", old.getParent());
  function->takeName(&old);
  function->splice(function->end(), &old);
  for (auto [from, to] : zip(old.args(), function->args()))
    from.replaceAllUsesWith(&to);
  for (User *user : make_early_inc_range(old.users()))
    cast<CallInst>(user)->setCalledFunction(function);
  old.eraseFromParent();
}

void moveInto(unsigned space, Use &pointer) {
  auto *user = cast<Instruction>(pointer.getUser());
  PointerType *type = PointerType::get(user->getContext(), space);
  if (auto *phi = dyn_cast<PHINode>(user))
    user = phi->getIncomingBlock(pointer)->getTerminator();
  pointer = isa<ConstantData>(pointer)
                ? ConstantPointerNull::get(type)
                : IRBuilder<NoFolder>(user).CreateAddrSpaceCast(pointer, type);
}

unsigned spaceIn(const Value *pointer) {
  return isa<ConstantData>(pointer) ? Global : pointer->getType()->getPointerAddressSpace();
}

/// SPIR-V compares pointers only from version 1.4, and only for equality.
void compareAddresses(ICmpInst &comparison) {
  const unsigned space =
      *meet(spaceIn(comparison.getOperand(0)), spaceIn(comparison.getOperand(1)));
  IRBuilder<> builder(&comparison);
  for (Use &operand : comparison.operands()) {
    moveInto(space, operand);
    operand = isa<ConstantData>(operand) ? builder.getInt64(0)
                                         : builder.CreatePtrToInt(operand, builder.getInt64Ty());
  }
}

/// The space in which an instruction wants an operand.
unsigned wantedSpace(const Instruction &user, const Use &operand) {
  if (isa<PHINode, SelectInst>(user))
    return user.getType()->getPointerAddressSpace();
  if (isa<ReturnInst>(user))
    return user.getFunction()->getReturnType()->getPointerAddressSpace();
  if (const Function *callee = definedCallee(user))
    return spaceIn(callee->getArg(operand.getOperandNo()));
  // An address has one value as an integer, and for global memory that is the host's.
  if (isa<PtrToIntInst>(user) && spaceIn(operand) != Global)
    return Generic;
  return spaceIn(operand);
}

void fitOperands(Instruction &instruction) {
  if (isa<AddrSpaceCastInst>(instruction)) {
    replace(instruction, instruction.getOperand(0));
    return;
  }
  if (auto *comparison = dyn_cast<ICmpInst>(&instruction);
      comparison && isPointer(comparison->getOperand(0))) {
    compareAddresses(*comparison);
    return;
  }
  for (Use &operand : instruction.operands())
    if (isPointer(operand) && !isa<Function>(operand))
      moveInto(wantedSpace(instruction, operand), operand);
  if (auto *copy = dyn_cast<MemCpyInst>(&instruction))
    replace(*copy, IRBuilder<>(copy).CreateMemCpy(copy->getRawDest(), copy->getDestAlign(),
                                                  copy->getRawSource(), copy->getSourceAlign(),
                                                  copy->getLength(), copy->isVolatile()));
}

} // namespace

void assignAddressSpaces(Module &module) {
  const Inference inference(module);
  const auto typeOf = [&](const Value *pointer) {
    return PointerType::get(module.getContext(), inference.spaceOf(pointer));
  };
  SmallVector<std::pair<Function *, Type *>> helpers;
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    for (Value &value : concat<Value>(function.args(), instructions(function)))
      if (isPointer(&value))
        value.mutateType(typeOf(&value));
    Type *result = function.getReturnType();
    if (!isKernel(function))
      helpers.emplace_back(&function, result->isPointerTy() ? typeOf(&function) : result);
  }
  for (auto [helper, result] : helpers)
    retypeSignature(*helper, result);
  for (Function &function : module)
    for (Instruction *instruction : allOf(function))
      fitOperands(*instruction);
}

} // namespace accord::targets::spirv
