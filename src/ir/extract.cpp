#include "ir/extract.h"

#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::ir {
namespace {

class Copier final : public ValueMaterializer {
public:
  Copier(Module &destination, function_ref<bool(GlobalValue &)> isCopied)
      : destination(destination), isCopied(isCopied) {}

  void copy(GlobalValue &root) {
    MapValue(&root, copies, RF_None, nullptr, this);
    while (!pending.empty()) {
      auto [original, copy] = pending.pop_back_val();
      if (auto *function = dyn_cast<Function>(original))
        copyBody(*function, cast<Function>(*copy));
      else
        cast<GlobalVariable>(copy)->setInitializer(MapValue(
            cast<GlobalVariable>(original)->getInitializer(), copies, RF_None, nullptr, this));
      copy->setLinkage(original->getLinkage());
    }
  }

private:
  Value *materialize(Value *value) override {
    auto *original = dyn_cast<GlobalValue>(value);
    if (!original)
      return nullptr;
    // An alias, as Clang makes for a constructor, shares the one copy of what it names.
    GlobalValue *source = original->getAliaseeObject();
    if (Value *known = copies.lookup(source))
      return known;
    GlobalValue *copy = declare(*source);
    copies[source] = copy;
    if (!source->isDeclaration() && isCopied(*source))
      pending.emplace_back(source, copy);
    return copy;
  }

  GlobalValue *declare(GlobalValue &source) {
    const StringRef name = source.getName();
    if (auto *function = dyn_cast<Function>(&source)) {
      Function *copy = Function::Create(function->getFunctionType(), GlobalValue::ExternalLinkage,
                                        name, destination);
      copy->setAttributes(function->getAttributes());
      copy->setCallingConv(function->getCallingConv());
      return copy;
    }
    auto &variable = cast<GlobalVariable>(source);
    auto *copy = new GlobalVariable(destination, variable.getValueType(), variable.isConstant(),
                                    GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                                    variable.getThreadLocalMode(), variable.getAddressSpace());
    copy->setAlignment(variable.getAlign());
    copy->setUnnamedAddr(variable.getUnnamedAddr());
    return copy;
  }

  void copyBody(Function &original, Function &copy) {
    for (auto [from, to] : zip(original.args(), copy.args()))
      copies[&from] = &to;
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(&copy, &original, copies, CloneFunctionChangeType::DifferentModule, returns,
                      "", nullptr, nullptr, this);
  }

  Module &destination;
  function_ref<bool(GlobalValue &)> isCopied;
  ValueToValueMapTy copies;
  SmallVector<std::pair<GlobalValue *, GlobalValue *>> pending;
};

} // namespace

std::unique_ptr<Module> extract(ArrayRef<GlobalValue *> roots,
                                function_ref<bool(GlobalValue &)> isCopied) {
  const Module &source = *roots.front()->getParent();
  auto module = std::make_unique<Module>(source.getSourceFileName(), source.getContext());
  module->setTargetTriple(source.getTargetTriple());
  module->setDataLayout(source.getDataLayout());
  Copier copier(*module, isCopied);
  for (GlobalValue *root : roots)
    copier.copy(*root);

  NamedMDNode *units = module->getNamedMetadata("llvm.dbg.cu");
  if (units && units->getNumOperands() == 0)
    units->eraseFromParent();
  else if (units)
    module->addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  return module;
}

} // namespace accord::ir
