#include "passes/directives/routines.h"

#include "ir/markers.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::passes {

void markRoutines(Module &module, ArrayRef<ir::Routine> routines) {
  for (const ir::Routine &routine : routines) {
    GlobalValue *named = module.getNamedValue(routine.symbol);
    auto *function = dyn_cast_or_null<Function>(named ? named->getAliaseeObject() : nullptr);
    if (!function)
      continue;
    function->addFnAttr(ir::routineAttribute);
    if (routine.boundSymbol.empty())
      continue;
    auto *bound = cast<Function>(
        module.getOrInsertFunction(routine.boundSymbol, function->getFunctionType()).getCallee());
    bound->addFnAttr(ir::routineAttribute);
    ir::setDeviceVersion(*function, bound);
  }
}

void eraseDeviceVersions(Module &module) {
  for (Function &function : module)
    ir::setDeviceVersion(function, nullptr);
  for (Function &function : make_early_inc_range(module))
    if (function.use_empty() && !ir::markersIn(function, ir::Marker::Loop).empty() &&
        function.getName().contains(".device"))
      function.eraseFromParent();
}

void keepHostUnoptimized(Module &module) {
  for (Function &function : module) {
    if (function.isDeclaration() || function.hasFnAttribute(Attribute::AlwaysInline) ||
        function.hasFnAttribute(ir::regionAttribute))
      continue;
    function.removeFnAttr(Attribute::OptimizeForSize);
    function.removeFnAttr(Attribute::MinSize);
    function.addFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::OptimizeNone);
  }
}

} // namespace accord::passes
