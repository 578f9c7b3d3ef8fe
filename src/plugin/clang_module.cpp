#include "plugin/clang_module.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace accord::plugin {

using namespace llvm;

void allowOptimization(Module &module) {
  for (Function &function : module) {
    if (!function.hasOptNone())
      continue;
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::NoInline);
  }
}

void dropLocations(Module &module) { StripDebugInfo(module); }

void adaptBoundLambdas(Module &module, std::vector<ir::Routine> &routines) {
  for (ir::Routine &routine : routines) {
    const Function *function = module.getFunction(routine.symbol);
    Function *bound = module.getFunction(routine.boundSymbol);
    if (function == nullptr || bound == nullptr ||
        AbsoluteDifference(function->arg_size(), bound->arg_size()) != 1)
      continue;
    Function *adapter = Function::Create(function->getFunctionType(), GlobalValue::InternalLinkage,
                                         bound->getName() + ".bound", module);
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", adapter));
    SmallVector<Value *> arguments(make_pointer_range(adapter->args()));
    auto *closure = arguments.begin() + (function->hasStructRetAttr() ? 1 : 0);
    if (arguments.size() > bound->arg_size())
      arguments.erase(closure);
    else
      arguments.insert(closure, builder.CreateAlloca(builder.getInt8Ty()));
    CallInst *call = builder.CreateCall(bound, arguments);
    call->setAttributes(bound->getAttributes().removeFnAttributes(module.getContext()));
    builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
    routine.boundSymbol = adapter->getName();
  }
}

} // namespace accord::plugin
