#include "ir/markers.h"

#include "ir/instructions.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace accord::ir {
namespace {

constexpr StringLiteral markerPrefix = "accord.marker.";
constexpr StringLiteral deviceVersionKind = "accord.device";

StringRef nameOf(Marker marker) {
  static constexpr std::array<StringLiteral, 7> names = {"prologue", "root",  "loop", "reduction",
                                                         "memory",   "print", "stop"};
  return names.at(static_cast<size_t>(marker));
}

Type *resultOf(Marker marker, IRBuilderBase &builder) {
  if (marker == Marker::Root || marker == Marker::Memory)
    return builder.getPtrTy();
  return marker == Marker::Loop ? builder.getInt32Ty() : builder.getVoidTy();
}

MemoryEffects effectsOf(Marker marker) {
  switch (marker) {
  case Marker::Prologue:
    return MemoryEffects::unknown();
  case Marker::Reduction:
    return MemoryEffects::inaccessibleOrArgMemOnly();
  case Marker::Print:
    return MemoryEffects::inaccessibleMemOnly() | MemoryEffects::argMemOnly(ModRefInfo::Ref);
  default:
    return MemoryEffects::inaccessibleMemOnly();
  }
}

std::optional<StringRef> markerName(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  StringRef name = callee ? callee->getName() : "";
  return name.consume_front(markerPrefix) ? std::optional(name) : std::nullopt;
}

} // namespace

CallInst *createMarker(IRBuilderBase &builder, Marker marker, ArrayRef<Value *> arguments) {
  Module &module = *builder.GetInsertBlock()->getModule();
  FunctionType *type = FunctionType::get(resultOf(marker, builder), /*isVarArg=*/true);
  auto *callee = cast<Function>(
      module.getOrInsertFunction((markerPrefix + nameOf(marker)).str(), type).getCallee());
  callee->setDoesNotThrow();
  callee->setMemoryEffects(effectsOf(marker));
  callee->addFnAttr(marker == Marker::Stop ? Attribute::NoReturn : Attribute::WillReturn);
  callee->addFnAttr(Attribute::NoMerge);
  if (marker == Marker::Memory)
    callee->addRetAttr(Attribute::NoAlias);

  CallInst *call = builder.CreateCall(callee, arguments);
  if (marker == Marker::Reduction || marker == Marker::Print)
    for (auto [index, argument] : enumerate(arguments))
      if (argument->getType()->isPointerTy())
        call->addParamAttr(index,
                           Attribute::getWithCaptureInfo(call->getContext(), CaptureInfo::none()));
  return call;
}

bool isMarker(const Value *value, Marker marker) { return markerName(value) == nameOf(marker); }
bool isAnyMarker(const Value *value) { return markerName(value).has_value(); }

SmallVector<CallInst *> markersIn(Function &function, Marker marker) {
  return allOf<CallInst>(function, [&](CallInst *call) { return isMarker(call, marker); });
}

void eraseUnusedMarkers(Module &module) {
  for (Function &function : make_early_inc_range(module))
    if (function.getName().starts_with(markerPrefix) && function.use_empty())
      function.eraseFromParent();
}

uint64_t constantArgument(const CallBase &call, unsigned index) {
  return cast<ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

Function *deviceVersionOf(Function &function) {
  const MDNode *node = function.getMetadata(deviceVersionKind);
  auto *version = node ? mdconst::dyn_extract_or_null<Function>(node->getOperand(0)) : nullptr;
  return version ? version : &function;
}

void setDeviceVersion(Function &function, Function *version) {
  function.setMetadata(deviceVersionKind,
                       version ? MDNode::get(function.getContext(), ValueAsMetadata::get(version))
                               : nullptr);
}

Prologue::Prologue(Function &region)
    : marker(cast<CallInst>(&*find_if(instructions(region), [](Instruction &instruction) {
        return isMarker(&instruction, Marker::Prologue);
      }))) {}

bool Prologue::knows(const Value *value) const {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction)
    return true;
  return instruction->getParent() == marker->getParent() && instruction->comesBefore(marker) &&
         !isa<AllocaInst>(instruction);
}

Root Root::create(IRBuilderBase &builder, Value *host, Value *bytes, unsigned flags,
                  StringRef name) {
  return Root(createMarker(builder, Marker::Root,
                           {host, bytes ? bytes : builder.getInt64(0), builder.getInt32(flags),
                            builder.CreateGlobalString(name), builder.getInt32(0)}));
}

std::optional<Root> Root::from(Value *value) {
  return isMarker(value, Marker::Root) ? std::optional(Root(cast<CallInst>(value))) : std::nullopt;
}

SmallVector<Root, 8> Root::allIn(Function &region) {
  return map_to_vector(markersIn(region, Marker::Root), [](CallInst *call) { return Root(call); });
}

StringRef Root::name() const {
  StringRef text;
  getConstantStringInfo(nameText(), text);
  return text;
}

void Root::setExtent(Value *bytes) const {
  marker->moveBefore(Prologue(*marker->getFunction()).end()->getIterator());
  marker->setArgOperand(1, bytes);
  setFlags(flags() | Variable);
}

void Root::setFlags(unsigned flags) const {
  marker->setArgOperand(2, IRBuilder<>(marker).getInt32(flags));
}

void Root::setIndex(unsigned index) const {
  marker->setArgOperand(4, ConstantInt::get(marker->getArgOperand(4)->getType(), index));
}

bool Root::isApartFrom(Root other) const {
  if (marker == other.marker)
    return false;
  // One `restrict` is not enough: a plain pointer may have been computed from the restricted one.
  const auto isSole = [](Root root) { return root.is(Unaliased) || root.is(Snapshot); };
  const auto isOwn = [](Root root) { return root.is(Named) || root.is(Restricted); };
  return isSole(*this) || isSole(other) || (isOwn(*this) && isOwn(other));
}

} // namespace accord::ir
