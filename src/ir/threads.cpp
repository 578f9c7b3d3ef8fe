#include "ir/threads.h"

#include "ir/instructions.h"
#include "ir/optimize.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::ir {
namespace {

void forEachField(auto &attributes, const auto &visit) {
  visit("accord-threads", attributes.threads);
  visit("accord-least-blocks", attributes.leastBlocks);
  visit("accord-cluster-x", attributes.cluster[0]);
  visit("accord-cluster-y", attributes.cluster[1]);
  visit("accord-cluster-z", attributes.cluster[2]);
  visit("accord-cluster-blocks", attributes.clusterBlocks);
}

} // namespace

std::optional<Primitive> primitiveOf(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  if (!call)
    return std::nullopt;
  if (call->isInlineAsm() && call->hasFnAttr(ptxAttribute))
    return Primitive::InlinePtx;
  return StringSwitch<std::optional<Primitive>>(call->getCalledOperand()->getName())
      .Case("accord_thread_in_block", Primitive::ThreadInBlock)
      .Case("accord_block_in_grid", Primitive::BlockInGrid)
      .Case("accord_block_size", Primitive::BlockSize)
      .Case("accord_grid_size", Primitive::GridSize)
      .Case("accord_block_barrier", Primitive::BlockBarrier)
      .Case("accord_warp_barrier", Primitive::WarpBarrier)
      .Case("accord_cluster_shared", Primitive::ClusterShared)
      .Case("accord_runs_on", Primitive::RunsOn)
      .Case("accord_inline_ptx", Primitive::InlinePtx)
      .Default(std::nullopt);
}

bool asksForPlace(const Value *value) {
  const std::optional<Primitive> primitive = primitiveOf(value);
  return primitive && *primitive <= Primitive::GridSize;
}

SmallVector<CallInst *> callsOf(Function &function, Primitive primitive) {
  return allOf<CallInst>(function, [&](CallInst *call) { return primitiveOf(call) == primitive; });
}

bool specializeFor(Function &function, abi::DeviceType type, unsigned architecture, bool isExact) {
  bool hasAnswered = false;
  for (CallInst *question : callsOf(function, Primitive::RunsOn)) {
    const auto operand = [&](unsigned index) {
      return cast<ConstantInt>(question->getArgOperand(index))->getZExtValue();
    };
    const bool isType = operand(0) == static_cast<uint64_t>(type);
    const bool isRecent = operand(1) <= architecture;
    if (isType && !isRecent && !isExact)
      continue;
    question->replaceAllUsesWith(ConstantInt::get(question->getType(), isType && isRecent ? 1 : 0));
    question->eraseFromParent();
    hasAnswered = true;
  }
  if (hasAnswered)
    runPasses(function, "sccp,simplifycfg,sroa,adce,loop-simplify");
  return hasAnswered;
}

GlobalVariable *createSharedMemory(Module &module, uint64_t bytes, uint64_t alignment) {
  // The widest load that a GPU has.
  constexpr uint64_t leastAlignment = 16;
  ArrayType *type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
  auto *memory = new GlobalVariable(module, type, /*isConstant=*/false,
                                    GlobalValue::InternalLinkage, UndefValue::get(type), "shared",
                                    nullptr, GlobalValue::NotThreadLocal, blockAddressSpace);
  memory->setAlignment(Align(std::max(alignment, leastAlignment)));
  return memory;
}

GlobalVariable *dynamicSharedMemory(Module &module) {
  if (GlobalVariable *known = module.getNamedGlobal(dynamicSharedName))
    return known;
  GlobalVariable *memory = createSharedMemory(module, 0, 0);
  memory->setName(dynamicSharedName);
  memory->setInitializer(nullptr);
  memory->setLinkage(GlobalValue::ExternalLinkage);
  memory->setDSOLocal(false);
  return memory;
}

bool isSharedMemory(const Value *value) {
  const auto *global = dyn_cast<GlobalVariable>(value);
  return global && global->getAddressSpace() == blockAddressSpace;
}

KernelAttributes KernelAttributes::of(const Function &function) {
  KernelAttributes attributes;
  forEachField(attributes, [&](StringRef name, uint64_t &field) {
    field = function.getFnAttributeAsParsedInteger(name);
  });
  return attributes;
}

void KernelAttributes::putOn(Function &function) const {
  forEachField(*this, [&](StringRef name, uint64_t field) {
    if (field != 0)
      function.addFnAttr(name, std::to_string(field));
  });
}

abi::Bounds KernelAttributes::bounds() const {
  abi::Bounds bounds;
  if (threads != 0)
    bounds.threads = threads;
  std::ranges::copy(cluster, bounds.cluster);
  if (clusterBlocks != 0)
    bounds.clusterBlocks = clusterBlocks;
  return bounds;
}

} // namespace accord::ir
