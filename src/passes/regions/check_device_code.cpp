#include "passes/regions/check_device_code.h"

#include "ir/calls.h"
#include "ir/markers.h"
#include "ir/source.h"
#include "ir/threads.h"
#include "passes/regions/find_roots.h"
#include "passes/regions/inline_calls.h"
#include "passes/regions/lower_library_calls.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::passes {
namespace {

using explain::Id;
using explain::message;

std::optional<explain::Message> checkCall(const CallBase &call, const DeviceLibrary &library) {
  if (ir::primitiveOf(&call))
    return std::nullopt;
  if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return assembly->getAsmString().empty() ? std::nullopt
                                            : std::optional(message(Id::AssemblyOnDevice));
  const Function *callee = ir::namedCallee(call);
  if (!callee || callee->hasFnAttribute(preparedAttribute))
    return std::nullopt;
  const std::string name = ir::readableName(*callee);
  if (isLoweredLibraryCall(*callee))
    return message(Id::FileOnDevice, name);
  if (callee->getName() == "accord_use_device")
    return message(Id::ConstructInRoutine);
  if (callee->getName().starts_with("__cxa_guard_"))
    return message(Id::StaticLocalOnDevice);
  if (!callee->isDeclaration())
    return message(Id::CannotInline, name);
  if (library.provides(*callee))
    return std::nullopt;
  if (callee->isIntrinsic())
    return message(Id::AssemblyOnDevice);
  return message(callee->hasFnAttribute(ir::routineAttribute) ? Id::RoutineNotLinked : Id::NoBody,
                 name);
}

std::optional<explain::Message> check(Instruction &instruction, const DeviceLibrary &library) {
  const auto isLongDouble = [](const Value *value) {
    return value->getType()->isX86_FP80Ty() || value->getType()->isFP128Ty();
  };
  Function &function = *instruction.getFunction();
  if (const Function *callee = ir::namedCallee(instruction);
      callee && callee->hasFnAttribute(ir::regionAttribute))
    return message(Id::ConstructInRoutine);
  if (const auto *call = dyn_cast<CallBase>(&instruction); call && library.isForGpu())
    if (std::optional<explain::Message> problem = checkCall(*call, library))
      return problem;
  if (!library.isForGpu())
    return std::nullopt;
  if (isLongDouble(&instruction) || any_of(instruction.operand_values(), isLongDouble))
    return message(Id::LongDoubleOnDevice);
  if (function.hasFnAttribute(preparedAttribute))
    for (const Use &operand : instruction.operands())
      if (const GlobalValue *global = hostGlobalIn(operand))
        return message(Id::GlobalInRecursion, global->getName().str());
  return std::nullopt;
}

} // namespace

SmallVector<Function *> routinesDefinedElsewhere(Function &region, const DeviceLibrary &library) {
  SmallSetVector<Function *, 4> routines;
  for (Function *function : withCallees(region))
    for (Instruction &instruction : instructions(*function))
      if (Function *callee = ir::namedCallee(instruction);
          callee && callee->isDeclaration() && callee->hasFnAttribute(ir::routineAttribute) &&
          !library.provides(*callee))
        routines.insert(callee);
  return to_vector(routines);
}

bool checkDeviceCode(Function &region, const DeviceLibrary &library, ir::Reporter &reporter) {
  StringSet<> reported;
  for (Function *function : withCallees(region))
    for (Instruction &instruction : instructions(*function))
      if (std::optional<explain::Message> problem = check(instruction, library);
          problem && reported.insert(problem->text).second)
        ir::reportAt(reporter, instruction, std::move(*problem));
  return reported.empty();
}

} // namespace accord::passes
