#include "passes/regions/host_addresses.h"

#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/threads.h"
#include "passes/analysis/accesses.h"
#include "passes/runtime_calls.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace accord::passes {
namespace {

constexpr StringLiteral placeholderName = "accord.host_address";

class HostAddresses {
public:
  explicit HostAddresses(Function &region) : prologue(region) {}

  /// As a number.
  Value *of(Value *pointer);

private:
  Value *compute(Instruction &pointer);

  ir::Prologue prologue;
  DenseMap<Value *, Value *> known;
};

Value *HostAddresses::of(Value *pointer) {
  if (Value *address = known.lookup(pointer))
    return address;
  const std::optional<ir::Root> root = ir::Root::from(pointer);
  IRBuilder<> ahead(prologue.end());
  Value *address = root || prologue.knows(pointer)
                       ? ahead.CreatePtrToInt(root ? root->host() : pointer, ahead.getInt64Ty())
                       : compute(cast<Instruction>(*pointer));
  return known[pointer] = address;
}

Value *HostAddresses::compute(Instruction &pointer) {
  IRBuilder<> builder(&pointer);
  if (auto *phi = dyn_cast<PHINode>(&pointer)) {
    PHINode *address = builder.CreatePHI(builder.getInt64Ty(), phi->getNumIncomingValues());
    known[phi] = address;
    for (BasicBlock *from : phi->blocks())
      address->addIncoming(of(phi->getIncomingValueForBlock(from)), from);
    return address;
  }
  if (auto *choice = dyn_cast<SelectInst>(&pointer)) {
    Value *chosen = of(choice->getTrueValue());
    return builder.CreateSelect(choice->getCondition(), chosen, of(choice->getFalseValue()));
  }
  if (auto *element = dyn_cast<GetElementPtrInst>(&pointer)) {
    Value *base = of(element->getPointerOperand());
    return builder.CreateAdd(base, emitGEPOffset(&builder, pointer.getDataLayout(), element));
  }
  builder.SetInsertPoint(*pointer.getInsertionPointAfterDef());
  return builder.CreatePtrToInt(&pointer, builder.getInt64Ty());
}

/// The end of a chosen vector may lie outside the part of it that is on the device, and then has no
/// device address to subtract the start from.
void subtractOnHost(Function &region) {
  using namespace PatternMatch;
  for (BinaryOperator *difference : ir::allOf<BinaryOperator>(region)) {
    std::array<Value *, 2> ends{};
    if (!difference->getType()->isIntegerTy(64) ||
        !match(difference, m_Sub(m_PtrToInt(m_Value(ends[0])), m_PtrToInt(m_Value(ends[1])))))
      continue;
    const auto left = objectsOf(ends[0]);
    const auto right = objectsOf(ends[1]);
    if (left.size() < 2 || right.size() < 2 ||
        !all_of(left, [](Value *root) { return ir::Root::from(root).has_value(); }) ||
        !all_of(right,
                [&](Value *root) { return ir::Root::from(root) && !is_contained(left, root); }))
      continue;
    IRBuilder<> builder(difference);
    for (const auto [index, end] : enumerate(ends))
      difference->setOperand(index, createHostAddress(builder, end));
  }
}

} // namespace

Value *createHostAddress(IRBuilderBase &builder, Value *pointer) {
  CallInst *call = callRuntime(builder, placeholderName, builder.getInt64Ty(), pointer);
  call->setDoesNotAccessMemory();
  return call;
}

bool writeHostAddresses(Function &region) {
  if (!region.hasFnAttribute(ir::fromHeadersAttribute))
    subtractOnHost(region);
  Function *placeholder = region.getParent()->getFunction(placeholderName);
  if (!placeholder)
    return false;
  HostAddresses addresses(region);
  for (User *user : to_vector(placeholder->users()))
    ir::replace(*cast<CallInst>(user), addresses.of(user->getOperand(0)));
  placeholder->eraseFromParent();
  return true;
}

} // namespace accord::passes
