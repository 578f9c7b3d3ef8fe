#include "passes/kernels/launch.h"

#include "image/abi.h"
#include "ir/calls.h"
#include "ir/instructions.h"
#include "ir/markers.h"
#include "ir/straight_code.h"
#include "passes/analysis/accesses.h"
#include "passes/regions/inline_calls.h"
#include "passes/runtime_calls.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace accord::passes {
namespace {

constexpr StringLiteral geometryBundle = "accord.geometry";
using abi::mostArgumentBytes;

/// Where each argument of an outlined function travels.
struct Layout {
  struct Slot {
    bool isResult;
    uint64_t offset;
    uint64_t bytes;
    /// The host's bytes, if they travel in place of a pointer to a copy of them.
    Value *contents = nullptr;
  };
  SmallVector<Slot> slots;
  uint64_t argumentBytes = sizeof(abi::Header);
  uint64_t resultBytes = 0;
  /// A function with several ways out returns which it took.
  uint64_t exitOffset = 0;
};

/// The values that a C++ kernel was given are uploaded if it indexes them, unless they fit here.
std::optional<Layout::Slot> slotForContents(Value *argument, uint64_t offset) {
  auto *copy = dyn_cast<CallInst>(argument);
  if (!ir::isCallTo(*argument, "accord_temporary") || !copy->hasOneUse() ||
      !copy->getFunction()->hasFnAttribute(ir::fromHeadersAttribute))
    return std::nullopt;
  auto *bytes = dyn_cast<ConstantInt>(copy->getArgOperand(1));
  Value *contents = copy->getArgOperand(2);
  if (!bytes || isa<ConstantPointerNull>(contents) ||
      offset + bytes->getZExtValue() > mostArgumentBytes * 3 / 4)
    return std::nullopt;
  return Layout::Slot{false, offset, bytes->getZExtValue(), contents};
}

/// Arguments are aligned to eight bytes and no more.
void limitAlignment(Argument &pointer) {
  for (Instruction &instruction : instructions(pointer.getParent()))
    for (const Access &access : accessesOf(instruction)) {
      if (!is_contained(access.objects, &pointer))
        continue;
      if (auto *load = dyn_cast<LoadInst>(&instruction))
        load->setAlignment(std::min(load->getAlign(), Align(8)));
      else if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
        copy->setSourceAlignment(std::min(copy->getSourceAlign().valueOrOne(), Align(8)));
    }
}

Layout layOut(const CallInst &call, const SmallPtrSetImpl<Value *> &hostMemory) {
  const DataLayout &data = call.getDataLayout();
  Layout layout;
  for (Value *argument : call.args()) {
    const bool isResult = hostMemory.contains(argument);
    const uint64_t bytes = isResult ? *cast<AllocaInst>(argument)->getAllocationSize(data)
                                    : data.getTypeAllocSize(argument->getType());
    uint64_t &size = isResult ? layout.resultBytes : layout.argumentBytes;
    layout.slots.push_back(
        slotForContents(argument, size).value_or(Layout::Slot{isResult, size, bytes}));
    size += alignTo(layout.slots.back().bytes, isResult ? 16 : 8);
  }
  layout.exitOffset = layout.resultBytes;
  layout.resultBytes += call.getType()->isVoidTy() ? 0 : 16;
  return layout;
}

Value *at(IRBuilderBase &builder, Value *base, uint64_t offset) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, offset);
}

Function *makeKernel(Function &outlined, const Layout &layout, StringRef name) {
  LLVMContext &context = outlined.getContext();
  Type *pointer = PointerType::getUnqual(context);
  Function *kernel =
      Function::Create(FunctionType::get(Type::getVoidTy(context), {pointer, pointer}, false),
                       GlobalValue::InternalLinkage, name, outlined.getParent());
  kernel->addFnAttrs(AttrBuilder(context, outlined.getAttributes().getFnAttrs()));
  for (const char *attribute : {ir::regionAttribute, ir::serialAttribute})
    kernel->removeFnAttr(attribute);
  kernel->removeFnAttr(Attribute::NoReturn);
  kernel->removeFnAttr(Attribute::NoInline);
  kernel->setDoesNotThrow();
  for (Argument &parameter : kernel->args()) {
    parameter.addAttr(Attribute::NoAlias);
    parameter.addAttr(Attribute::ReadOnly);
  }
  kernel->setSubprogram(outlined.getSubprogram());
  outlined.setSubprogram(nullptr);
  for (auto [parameter, slot] : zip(outlined.args(), layout.slots))
    if (slot.contents)
      limitAlignment(parameter);
  kernel->splice(kernel->end(), &outlined);

  // Targets split the first block, and stack memory must stay at the top of it.
  BasicBlock &entry = kernel->getEntryBlock();
  for (Instruction &instruction : make_early_inc_range(entry))
    if (isa<AllocaInst>(instruction) && cast<AllocaInst>(instruction).isStaticAlloca())
      instruction.moveBefore(entry.begin());
  IRBuilder<> builder(context);
  builder.SetInsertPointPastAllocas(kernel);
  const auto result = [&](uint64_t offset) {
    return at(builder, ir::loadHeader(builder, pointer, offsetof(abi::Header, result)), offset);
  };
  for (auto [parameter, slot] : zip(outlined.args(), layout.slots)) {
    Value *place =
        slot.isResult ? result(slot.offset) : at(builder, kernel->getArg(1), slot.offset);
    parameter.replaceAllUsesWith(
        slot.isResult || slot.contents
            ? place
            : builder.CreateAlignedLoad(parameter.getType(), place, Align(8), parameter.getName()));
  }
  for (BasicBlock &block : *kernel)
    if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator()); exit && exit->getReturnValue()) {
      builder.SetInsertPoint(exit);
      builder.CreateStore(exit->getReturnValue(), result(layout.exitOffset));
      builder.CreateRetVoid();
      exit->eraseFromParent();
    }
  return kernel;
}

uint32_t servicesUsedBy(Function &kernel) {
  const SmallVector<Function *> functions = withCallees(kernel);
  uint32_t flags = functions.size() > 1 ? image::Kernel::Recursive : 0;
  for (Function *function : functions)
    for (Instruction &instruction : instructions(*function)) {
      if (ir::isMarker(&instruction, ir::Marker::Print) ||
          ir::isMarker(&instruction, ir::Marker::Stop))
        flags |= image::Kernel::Prints;
      if (auto *call = dyn_cast<CallInst>(&instruction);
          call && is_contained({"malloc", "calloc", "realloc", "free"},
                               call->getCalledOperand()->getName()))
        flags |= image::Kernel::Allocates;
    }
  return flags;
}

/// A kernel that always stops the program is still only started by its launch.
void returnAfterStop(CallInst &launch) {
  Instruction *after = launch.getParent()->getTerminator();
  if (isa<UnreachableInst>(after) && launch.getFunction()->getReturnType()->isVoidTy())
    ReplaceInstWithInst(after, ReturnInst::Create(launch.getContext()));
}

std::string signatureOf(const CallInst &call, const Layout &layout) {
  std::string signature;
  raw_string_ostream out(signature);
  ListSeparator comma(",");
  for (auto [argument, slot] : zip(call.args(), layout.slots)) {
    out << comma;
    if (slot.isResult || slot.contents)
      out << (slot.isResult ? "result" : "bytes") << slot.bytes;
    else if (argument->getType()->isFloatingPointTy())
      out << "f" << argument->getType()->getPrimitiveSizeInBits().getFixedValue();
    else
      argument->getType()->print(out);
  }
  return signature;
}

uint64_t identityOf(Function &kernel, const std::string &signature) {
  stable_hash identity = xxh3_64bits(signature);
  for (Function *function : withCallees(kernel))
    identity = stable_hash_combine(identity, StructuralHash(*function, /*DetailedHash=*/true));
  return identity;
}

/// The last place to fetch the launch's results, if another launch comes before it.
Instruction *findLateUse(CallInst &call, const Layout &layout) {
  SmallPtrSet<const Value *, 4> results;
  for (auto [argument, slot] : zip(call.args(), layout.slots))
    if (slot.isResult)
      results.insert(argument);
  if (results.empty() || !call.getType()->isVoidTy())
    return nullptr;
  bool passesLaunch = false;
  const SmallVector<BasicBlock *> blocks = ir::straightBlocksFrom(call.getParent());
  for (BasicBlock *block : blocks)
    for (Instruction &next :
         make_range(block == call.getParent() ? std::next(call.getIterator()) : block->begin(),
                    block->end())) {
      if (&next == blocks.back()->getTerminator() ||
          any_of(next.operand_values(),
                 [&](Value *each) { return results.contains(getUnderlyingObject(each)); }))
        return passesLaunch ? &next : nullptr;
      passesLaunch |= isa<CallInst>(next) && cast<CallInst>(next).getOperandBundle(geometryBundle);
    }
  return nullptr;
}

void emitLaunch(const PendingLaunch &pending, const Layout &layout, Value *region, Value *module,
                size_t index) {
  using abi::Launch;
  CallInst &call = *pending.call;
  IRBuilder<> builder(&call);
  // Launches are replayed only if their bytes are the same, padding and all.
  Value *arguments = Records(builder, layout.argumentBytes).address();
  const Records result(builder, layout.resultBytes);
  for (auto [argument, slot] : zip(call.args(), layout.slots)) {
    if (slot.isResult)
      builder.CreateMemCpy(at(builder, result.address(), slot.offset), {}, argument, {},
                           slot.bytes);
    else if (slot.contents)
      builder.CreateMemCpy(at(builder, arguments, slot.offset), {}, slot.contents, {}, slot.bytes);
    else
      builder.CreateAlignedStore(argument, at(builder, arguments, slot.offset), Align(8));
  }

  Records launch(builder, sizeof(Launch));
  launch.set(offsetof(Launch, module), module);
  launch.set(offsetof(Launch, kernel), index);
  launch.set(offsetof(Launch, arguments), arguments);
  static_assert(offsetof(Launch, partialBytes) == offsetof(Launch, count) + (7 * sizeof(uint64_t)));
  for (auto [field, value] : enumerate(call.getOperandBundle(geometryBundle)->Inputs))
    launch.set(offsetof(Launch, count) + (field * sizeof(uint64_t)), value.get());
  launch.set(offsetof(Launch, result), result.address());
  launch.set(offsetof(Launch, resultBytes), layout.resultBytes);
  if (pending.grid) {
    launch.set(offsetof(Launch, grid), pending.grid);
    launch.set(offsetof(Launch, bounds), pending.bounds);
  }
  Instruction *lateUse = findLateUse(call, layout);
  if (pending.isTaken)
    ir::replace(*pending.isTaken,
                builder.CreateIsNotNull(callRuntime(builder, "accord_step", builder.getInt64Ty(),
                                                    {region, launch.address()})));
  else
    callRuntime(builder, lateUse ? "accord_launch_ahead" : "accord_launch", builder.getVoidTy(),
                {region, launch.address()});
  if (lateUse) {
    builder.SetInsertPoint(lateUse);
    callRuntime(builder, "accord_collect", builder.getVoidTy(), region);
  }

  for (auto [argument, slot] : zip(call.args(), layout.slots))
    if (slot.isResult)
      builder.CreateMemCpy(argument, {}, at(builder, result.address(), slot.offset), {},
                           slot.bytes);
  if (!call.getType()->isVoidTy())
    call.replaceAllUsesWith(
        builder.CreateLoad(call.getType(), at(builder, result.address(), layout.exitOffset)));
  const SmallVector<Value *> given(call.args());
  call.eraseFromParent();
  for (auto [argument, slot] : zip(given, layout.slots))
    if (slot.contents)
      cast<Instruction>(argument)->eraseFromParent();
}

} // namespace

Geometry::Geometry(IRBuilderBase &builder)
    : teamCount(builder.getInt64(0)), work(teamCount), threadBytes(teamCount), teamBytes(teamCount),
      partialBytes(teamCount) {
  count.fill(builder.getInt64(1));
}

CallInst *Geometry::attachTo(CallInst *call) const {
  const OperandBundleDef bundle(geometryBundle.str(),
                                std::vector{count[0], count[1], count[2], teamCount, work,
                                            threadBytes, teamBytes, partialBytes});
  CallInst *carrier = CallInst::Create(call, bundle, call->getIterator());
  call->replaceAllUsesWith(carrier);
  call->eraseFromParent();
  return carrier;
}

void KernelTable::launch(const PendingLaunch &pending, Value *region,
                         const SmallPtrSetImpl<Value *> &hostMemory, ir::Reporter &reporter) {
  returnAfterStop(*pending.call);
  if (!record) {
    Type *word = Type::getInt64Ty(module.getContext());
    Type *pointer = PointerType::getUnqual(module.getContext());
    StructType *type = StructType::get(word, pointer, word, pointer, pointer);
    record = new GlobalVariable(module, type, /*isConstant=*/false, GlobalValue::InternalLinkage,
                                Constant::getNullValue(type), "accord.module");
  }
  CallInst &call = *pending.call;
  Function *outlined = call.getCalledFunction();
  const Layout layout = layOut(call, hostMemory);
  if (layout.argumentBytes > mostArgumentBytes)
    reporter.report(pending.location, explain::message(explain::Id::TooManyArguments,
                                                       layout.argumentBytes, mostArgumentBytes));
  ir::Kernel kernel{nullptr, pending.description, ir::KernelAttributes::of(*outlined)};
  image::Kernel &description = kernel.description;
  description.name = uniqueName(description);
  kernel.function = makeKernel(*outlined, layout, description.name);
  description.argumentBytes = layout.argumentBytes;
  description.flags |= servicesUsedBy(*kernel.function);
  description.signature = signatureOf(call, layout);
  description.identity = identityOf(*kernel.function, description.signature);

  emitLaunch(pending, layout, region, record, kernels.size());
  outlined->eraseFromParent();
  kernels.push_back(std::move(kernel));
}

std::string KernelTable::uniqueName(const image::Kernel &description) {
  constexpr size_t longestStem = 60;
  std::string name;
  for (const char letter : StringRef(description.function).take_front(longestStem))
    if (isAlnum(letter) || (!name.empty() && name.back() != '_'))
      name += isAlnum(letter) ? letter : '_';
  if (name.empty() || isDigit(name.front()))
    name.insert(0, "kernel");
  name += "_line" + std::to_string(description.line);
  if ((description.flags & image::Kernel::Steps) != 0)
    name += "_steps";
  const unsigned earlier = names[name]++;
  return earlier == 0 ? name : name + "_" + std::to_string(earlier + 1);
}

} // namespace accord::passes
