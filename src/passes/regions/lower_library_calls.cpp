#include "passes/regions/lower_library_calls.h"

#include "ir/markers.h"
#include "ir/maths.h"
#include "ir/source.h"
#include "passes/directives/lower_data_directives.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BuildLibCalls.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace accord::passes {
namespace {

enum class Kind : uint8_t {
  Other,
  Printf,
  FortifiedPrintf,
  Fprintf,
  FortifiedFprintf,
  Puts,
  Putchar,
  Fputs,
  Fputc,
  Fwrite,
  Exit,
  Abort,
  Assert,
  Throw,
  New,
  Delete,
  Ignored,
};

/// What a shell reports for a program that called abort.
constexpr unsigned abortStatus = 134;

Kind kindOf(const Function &callee) {
  const StringRef name = callee.getName();
  if (!callee.isDeclarationForLinker())
    return Kind::Other;
  if (name.starts_with("_ZSt") && name.contains("__throw_"))
    return Kind::Throw;
  return StringSwitch<Kind>(name)
      .Case("printf", Kind::Printf)
      .Case("__printf_chk", Kind::FortifiedPrintf)
      .Case("fprintf", Kind::Fprintf)
      .Case("__fprintf_chk", Kind::FortifiedFprintf)
      .Case("puts", Kind::Puts)
      .Case("putchar", Kind::Putchar)
      .Case("fputs", Kind::Fputs)
      .Cases({"fputc", "putc"}, Kind::Fputc)
      .Case("fwrite", Kind::Fwrite)
      .Cases({"exit", "_exit", "_Exit", "quick_exit"}, Kind::Exit)
      .Cases({"abort", "llvm.trap", "llvm.ubsantrap", "_ZSt9terminatev", "__cxa_pure_virtual"},
             Kind::Abort)
      .Case("_ZSt21__glibcxx_assert_failPKciS0_S0_", Kind::Abort)
      .Case("__assert_fail", Kind::Assert)
      .Cases({"__cxa_allocate_exception", "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast",
              "__cxa_throw_bad_array_new_length"},
             Kind::Throw)
      .Cases({"_Znwm", "_Znam", "_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t"}, Kind::New)
      .Cases({"_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"}, Kind::Delete)
      .Case("fflush", Kind::Ignored)
      .StartsWith("__ubsan_handle_", Kind::Ignored)
      .Default(Kind::Other);
}

/// 1 or 2, or null while it is not known to be stdout or stderr.
Value *streamOf(IRBuilderBase &builder, Value *file) {
  const auto *load = dyn_cast<LoadInst>(file);
  const StringRef name = load ? load->getPointerOperand()->getName() : "";
  if (name != "stdout" && name != "stderr")
    return nullptr;
  return builder.getInt32(name == "stdout" ? 1 : 2);
}

void erase(CallBase &call) {
  if (!call.getType()->isVoidTy())
    call.replaceAllUsesWith(Constant::getNullValue(call.getType()));
  call.eraseFromParent();
}

bool lowerPrint(CallBase &call, Kind kind) {
  IRBuilder<> builder(&call);
  const SmallVector<Value *> given(call.args());
  const auto print = [&](Value *stream, StringRef format, ArrayRef<Value *> values) {
    if (!stream)
      return false;
    SmallVector<Value *> arguments = {stream};
    if (!format.empty())
      arguments.push_back(builder.CreateGlobalString(format));
    append_range(arguments, values);
    ir::createMarker(builder, ir::Marker::Print, arguments);
    erase(call);
    return true;
  };
  Value *out = builder.getInt32(1);
  switch (kind) {
  case Kind::Printf:
    return print(out, "", given);
  case Kind::FortifiedPrintf:
    return print(out, "", ArrayRef(given).drop_front());
  case Kind::Fprintf:
    return print(streamOf(builder, given[0]), "", ArrayRef(given).drop_front());
  case Kind::FortifiedFprintf:
    return print(streamOf(builder, given[0]), "", ArrayRef(given).drop_front(2));
  case Kind::Puts:
    return print(out, "%s\n", given);
  case Kind::Putchar:
    return print(out, "%c", given);
  case Kind::Fputs:
    return print(streamOf(builder, given[1]), "%s", given[0]);
  case Kind::Fputc:
    return print(streamOf(builder, given[1]), "%c", given[0]);
  default:
    return print(streamOf(builder, given[3]), "%.*s",
                 {builder.CreateTrunc(builder.CreateMul(given[1], given[2]), builder.getInt32Ty()),
                  given[0]});
  }
}

/// What follows the call becomes unreachable, and is removed later.
void stopAt(CallBase &call, Value *status) {
  IRBuilder<> builder(&call);
  ir::createMarker(builder, ir::Marker::Stop, status);
  erase(call);
}

void replaceWithCallTo(CallBase &call, StringRef name) {
  IRBuilder<> builder(&call);
  Value *argument = call.getArgOperand(0);
  const FunctionCallee callee =
      call.getModule()->getOrInsertFunction(name, call.getType(), argument->getType());
  call.replaceAllUsesWith(builder.CreateCall(callee, argument));
  call.eraseFromParent();
}

bool lower(CallBase &call, Kind kind) {
  StringRef text;
  switch (kind) {
  case Kind::Other:
    return false;
  case Kind::Exit:
    stopAt(call, call.getArgOperand(0));
    return true;
  case Kind::Abort:
    stopProgramAt(call, explain::message(explain::Id::KernelAborted));
    return true;
  case Kind::Assert:
    getConstantStringInfo(call.getArgOperand(0), text);
    stopProgramAt(call, explain::message(explain::Id::AssertionFailed, text.str()));
    return true;
  case Kind::Throw:
    stopProgramAt(call, explain::message(explain::Id::ThrowOnDevice));
    return true;
  case Kind::New:
    replaceWithCallTo(call, "malloc");
    return true;
  case Kind::Delete:
    replaceWithCallTo(call, "free");
    return true;
  case Kind::Ignored:
    erase(call);
    return true;
  default:
    return lowerPrint(call, kind);
  }
}

/// Says what a call that stays a call does to memory.
void describeEffects(CallBase &call, Function &callee, const TargetLibraryInfo &library) {
  if (callee.getName() == "acc_on_device") {
    call.setMemoryEffects(MemoryEffects::inaccessibleMemOnly(ModRefInfo::Ref));
    call.addFnAttr(Attribute::WillReturn);
    call.setDoesNotThrow();
    return;
  }
  inferNonMandatoryLibFuncAttrs(callee, library);
  const bool takesOnlyNumbers =
      none_of(call.args(), [](const Use &argument) { return argument->getType()->isPointerTy(); });
  const bool isComplexArithmetic =
      is_contained({"__muldc3", "__mulsc3", "__divdc3", "__divsc3", "cexp", "cexpf", "clog",
                    "clogf", "csqrt", "csqrtf", "cpow", "cpowf", "csin", "csinf", "ccos", "ccosf"},
                   callee.getName());
  if (!ir::mathsFunctionOf(callee) && !isComplexArithmetic &&
      !(takesOnlyNumbers && callee.getMemoryEffects().onlyAccessesErrnoMem()))
    return;
  call.setDoesNotAccessMemory();
  call.addFnAttr(Attribute::WillReturn);
  call.setDoesNotThrow();
  const Intrinsic::ID intrinsic = getIntrinsicForCallSite(call, &library);
  if (intrinsic != Intrinsic::not_intrinsic && !callee.isIntrinsic())
    call.setCalledFunction(
        Intrinsic::getOrInsertDeclaration(call.getModule(), intrinsic, call.getType()));
}

} // namespace

bool lowerLibraryCalls(Function &function) {
  const TargetLibraryInfoImpl facts(function.getParent()->getTargetTriple());
  const TargetLibraryInfo library(facts);
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<CallBase>(&instruction);
    Function *callee = call ? call->getCalledFunction() : nullptr;
    if (!callee)
      continue;
    if (lower(*call, isDataDirectiveCall(*call) ? Kind::Ignored : kindOf(*callee)))
      changed = true;
    else if (callee->isDeclaration() && !callee->isIntrinsic())
      describeEffects(*call, *callee, library);
  }
  if (changed)
    removeUnreachableBlocks(function);
  return changed;
}

bool isLoweredLibraryCall(const Function &callee) { return kindOf(callee) != Kind::Other; }

void stopProgramAt(CallBase &call, const explain::Message &message) {
  const ir::Location location = ir::locationOf(call);
  IRBuilder<> builder(&call);
  const std::string text =
      explain::render(location.file + ":" + std::to_string(location.line), message);
  ir::createMarker(
      builder, ir::Marker::Print,
      {builder.getInt32(2), builder.CreateGlobalString("%s"), builder.CreateGlobalString(text)});
  stopAt(call, builder.getInt32(abortStatus));
}

} // namespace accord::passes
