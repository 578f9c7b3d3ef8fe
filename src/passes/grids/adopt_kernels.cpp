#include "passes/grids/adopt_kernels.h"

#include "ir/markers.h"
#include "ir/source.h"
#include "ir/threads.h"
#include "passes/directives/site.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::KernelAttributes;

constexpr StringLiteral launchHeader = "accord/launch.hpp";

void replaceCall(CallBase *call, GlobalVariable *memory) {
  if (auto *invoke = dyn_cast<InvokeInst>(call))
    call = changeToCall(invoke);
  call->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(memory, call->getType()));
  call->eraseFromParent();
}

SmallVector<CallBase *> callsTo(Function *callee) {
  SmallVector<CallBase *> calls;
  if (callee)
    for (Use &use : callee->uses())
      if (auto *call = dyn_cast<CallBase>(use.getUser()); call && call->isCallee(&use))
        calls.push_back(call);
  return calls;
}

void provideSharedMemory(Module &module) {
  for (CallBase *request : callsTo(module.getFunction("accord_static_shared"))) {
    const uint64_t bytes = cast<ConstantInt>(request->getArgOperand(0))->getZExtValue();
    const uint64_t alignment = cast<ConstantInt>(request->getArgOperand(1))->getZExtValue();
    for (CallBase *call : callsTo(request->getFunction()))
      replaceCall(call, ir::createSharedMemory(module, bytes, alignment));
    replaceCall(request, ir::createSharedMemory(module, bytes, alignment));
  }
  for (CallBase *request : callsTo(module.getFunction("accord_dynamic_shared")))
    replaceCall(request, ir::dynamicSharedMemory(module));
}

void apply(StringRef annotation, const Constant &given, Function &function) {
  SmallVector<uint64_t, 3> values;
  if (const auto *record = dyn_cast<GlobalVariable>(&given))
    for (const Value *value : record->getInitializer()->operand_values())
      values.push_back(cast<ConstantInt>(value)->getZExtValue());
  KernelAttributes attributes;
  if (annotation == "accord::launch_bounds") {
    values.resize(2);
    attributes = {.threads = values[0], .leastBlocks = values[1]};
  } else if (annotation == "accord::cluster_dims") {
    values.resize(3, 1);
    copy(values, attributes.cluster.begin());
  } else if (annotation == "accord::max_cluster_blocks") {
    attributes.clusterBlocks = values[0];
  } else if (annotation == "accord::no_cluster") {
    attributes.clusterBlocks = 1;
  }
  attributes.putOn(function);
}

/// Left in Clang's list, an annotation would keep its function's address taken.
void takeAnnotations(Module &module) {
  GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations");
  if (!list)
    return;
  SmallVector<Constant *> others;
  for (Value *each : list->getInitializer()->operand_values()) {
    auto *entry = cast<Constant>(each);
    StringRef annotation;
    getConstantStringInfo(entry->getOperand(1), annotation);
    auto *function = dyn_cast<Function>(entry->getOperand(0));
    if (function && (annotation.starts_with("accord::") || annotation.starts_with("accord.")))
      apply(annotation, *entry->getAggregateElement(4), *function);
    else
      others.push_back(entry);
  }
  list->replaceInitializer(ConstantArray::get(
      ArrayType::get(list->getValueType()->getArrayElementType(), others.size()), others));
  if (others.empty())
    list->eraseFromParent();
  for (Function &function : module)
    function.removeDeadConstantUsers();
}

SmallVector<Function *> calleesOf(Function &function) {
  SmallVector<Function *> callees;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      if (Function *callee = call->getCalledFunction();
          callee && !callee->isIntrinsic() && !callee->getName().starts_with("__clang"))
        callees.push_back(callee);
  return callees;
}

bool isWrapper(const Function *function) {
  const DISubprogram *source = function->getSubprogram();
  return source && source->getFilename().ends_with(launchHeader);
}

/// Each wrapper calls the next after it has converted the arguments.
Function *kernelCalledBy(Function &starter) {
  const SmallVector<Function *> callees = calleesOf(starter);
  const auto last = find_if(reverse(callees), isWrapper);
  Function *kernel = last != callees.rend() ? *last : &starter;
  while (kernel != &starter && isWrapper(kernel) && !calleesOf(*kernel).empty())
    kernel = calleesOf(*kernel).back();
  return kernel;
}

/// A lambda goes by the name of the function around it, and a functor by that of its class.
std::string nameOf(const Function &kernel) {
  std::string symbol = kernel.getName().str();
  ItaniumPartialDemangler parts;
  if (parts.partialDemangle(symbol.c_str()) || !parts.isFunction())
    return symbol;
  const auto take = [](char *text) {
    const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
    return std::string(text);
  };
  std::string base = take(parts.getFunctionBaseName(nullptr, nullptr));
  if (base != "operator()")
    return base;
  const std::string context = take(parts.getFunctionDeclContextName(nullptr, nullptr));
  // The last name that is outside all brackets, up to the parameters or the lambda's own name.
  StringRef rest = context;
  rest.consume_front("(anonymous namespace)::");
  StringRef name;
  for (int depth = 0; !rest.empty() && (depth != 0 || !StringRef("($'").contains(rest.front()));) {
    const StringRef word =
        rest.take_while([](char letter) { return isAlnum(letter) || letter == '_'; });
    name = depth == 0 && !word.empty() ? word : name;
    depth += static_cast<int>(rest.front() == '<') - static_cast<int>(rest.front() == '>');
    rest = rest.drop_front(std::max<size_t>(word.size(), 1));
  }
  return name.str();
}

void adopt(Function &starter, ir::Directives &directives) {
  Function &kernel = *kernelCalledBy(starter);
  DISubprogram *source = kernel.getSubprogram();
  for (const Site &site : Site::allIn(starter, directives)) {
    ir::Directive &directive = directives.table[&site.directive() - directives.table.data()];
    directive.function = nameOf(kernel);
    if (source && &kernel != &starter) {
      directive.location = {source->getFilename().str(), source->getLine(), 1};
      site.begin()->setDebugLoc(DILocation::get(starter.getContext(), source->getLine(), 0, source,
                                                site.begin()->getDebugLoc()));
    }
  }
  starter.addFnAttr(ir::fromHeadersAttribute);
}

} // namespace

void adoptKernels(Module &module, ir::Directives &directives) {
  provideSharedMemory(module);
  takeAnnotations(module);
  for (Function *function : functionsWithDirectives(module))
    if (isWrapper(function))
      adopt(*function, directives);
}

void gatherAttributes(Function &region, ir::Reporter &reporter) {
  if (!region.hasFnAttribute(ir::fromHeadersAttribute))
    return;
  SmallSetVector<Function *, 16> reached;
  reached.insert(&region);
  KernelAttributes all;
  const auto tighten = [](uint64_t &limit, uint64_t other) {
    limit = limit == 0 || (other != 0 && other < limit) ? other : limit;
  };
  bool isConsistent = true;
  for (size_t i = 0; i < reached.size(); ++i) {
    reached.insert_range(calleesOf(*reached[i]));
    const KernelAttributes own = KernelAttributes::of(*reached[i]);
    tighten(all.threads, own.threads);
    tighten(all.clusterBlocks, own.clusterBlocks);
    all.leastBlocks = std::max(all.leastBlocks, own.leastBlocks);
    if (own.cluster[0] != 0) {
      isConsistent &= all.cluster[0] == 0 || all.cluster == own.cluster;
      all.cluster = own.cluster;
    }
  }
  if (!isConsistent || (all.clusterBlocks != 0 && product_of(all.cluster) > all.clusterBlocks))
    ir::reportAt(reporter, *ir::Prologue(region).end(),
                 explain::message(explain::Id::CalleesConflict));
  all.putOn(region);
}

} // namespace accord::passes
