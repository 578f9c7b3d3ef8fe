#include "targets/cpu/complex_maths.h"

#include "ir/instructions.h"
#include "ir/optimize.h"
#include "targets/gpu/device_module.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace accord::targets::cpu {

void inlineComplexMaths(Function &function, const ir::Options &options) {
  constexpr size_t mostCalls = 10;
  SmallVector<CallBase *> calls = ir::allOf<CallBase>(function, [](CallBase *call) {
    const Function *callee = call->getCalledFunction();
    return callee && callee->isDeclaration() &&
           is_contained({"__muldc3", "__mulsc3", "cabs", "cabsf", "carg", "cargf", "cexp", "cexpf"},
                        callee->getName());
  });
  if (calls.empty() || calls.size() > mostCalls)
    return;
  SMDiagnostic problem;
  const std::unique_ptr<Module> library =
      parseIRFile(gpu::libraryPath(options), problem, function.getContext());
  if (!library)
    return;

  // Linking would also give the host's own calls the library's versions.
  while (!calls.empty()) {
    CallBase *call = calls.pop_back_val();
    Function *callee = library->getFunction(call->getCalledFunction()->getName());
    if (callee->getFunctionType() != call->getFunctionType())
      continue;
    call->setCalledFunction(callee);
    if (InlineFunctionInfo inlined;
        !callee->isDeclaration() &&
        InlineFunction(*call, inlined, false, nullptr, /*InsertLifetime=*/false).isSuccess())
      append_range(calls, inlined.InlinedCallSites);
  }
  for (CallBase *call : ir::allOf<CallBase>(function))
    if (const Function *callee = call->getCalledFunction();
        callee && callee->getParent() == library.get())
      call->setCalledFunction(function.getParent()->getOrInsertFunction(
          callee->getName(), callee->getFunctionType(), callee->getAttributes()));
  ir::runPasses(function, "sroa,scalarizer<load-store>");
}

} // namespace accord::targets::cpu
