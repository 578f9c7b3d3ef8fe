#include "ir/optimize.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace accord::ir {
namespace {

template <class Unit> void run(Unit &unit, StringRef passes, TargetMachine *machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PipelineTuningOptions tuning;
  // A GPU's threads are its vector lanes.
  tuning.LoopVectorization = machine && machine->getTargetTriple().isX86();
  tuning.LoopInterleaving = tuning.SLPVectorization = tuning.LoopVectorization;
  // The host's own pipeline tells the user of a pragma that it could not follow, and knows where.
  PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef pass, const Any &) { return pass != "WarnMissedTransformationsPass"; });
  PassBuilder builder(machine, tuning, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  PassManager<Unit> manager;
  cantFail(builder.parsePassPipeline(manager, passes));
  if constexpr (std::is_same_v<Unit, Module>)
    manager.run(unit, modules);
  else
    manager.run(unit, functions);
}

} // namespace

void runPasses(Function &function, StringRef passes) { run(function, passes, nullptr); }

void runPasses(Module &module, StringRef passes, TargetMachine *machine) {
  run(module, passes, machine);
}

void simplify(Function &function) {
  runPasses(function, "lower-expect,lower-constant-intrinsics,sroa,early-cse,simplifycfg,sroa,"
                      "instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,adce,"
                      "loop-simplify");
}

void removeDeadCode(Function &function) {
  SmallSetVector<Instruction *, 32> live;
  for (Instruction &instruction : instructions(function))
    if (instruction.isTerminator() || instruction.mayHaveSideEffects())
      live.insert(&instruction);
  for (size_t i = 0; i < live.size(); ++i)
    for (Value *operand : live[i]->operand_values())
      if (auto *needed = dyn_cast<Instruction>(operand))
        live.insert(needed);
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (!live.contains(&instruction)) {
      instruction.replaceAllUsesWith(PoisonValue::get(instruction.getType()));
      instruction.eraseFromParent();
    }
}

} // namespace accord::ir
