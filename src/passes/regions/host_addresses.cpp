#include "passes/regions/host_addresses.h"

#include "ir/markers.h"
#include "ir/optimize.h"
#include "passes/runtime_calls.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::passes {
namespace {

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

} // namespace

void writeHostAddresses(Function &region) {
  Function *placeholder = region.getParent()->getFunction(writePointer);
  if (!placeholder)
    return;
  HostAddresses addresses(region);
  for (User *user : to_vector(placeholder->users())) {
    auto *write = cast<CallInst>(user);
    SmallVector<Value *> arguments(write->args());
    arguments.back() = addresses.of(arguments.back());
    IRBuilder<> builder(write);
    callRuntime(builder, "accord_write", builder.getVoidTy(), arguments)
        ->setOnlyAccessesInaccessibleMemory();
    write->eraseFromParent();
  }
  placeholder->eraseFromParent();
  ir::simplify(region);
}

} // namespace accord::passes
