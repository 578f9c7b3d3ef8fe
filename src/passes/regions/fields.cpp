#include "passes/regions/fields.h"

#include "ir/pointer_names.h"
#include "passes/checking/instrument_kernels.h"
#include "passes/runtime_calls.h"

#include <llvm/IR/Operator.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

/// The rules on aliases know the type of a struct that is stored as an integer. With
/// -fno-strict-aliasing, only an element of an array of numbers is known to be a number.
bool copiesPointer(const StoreInst &store) {
  const MDNode *tag = store.getMetadata(LLVMContext::MD_tbaa);
  const auto *element = dyn_cast<GEPOperator>(store.getPointerOperand());
  const bool isNumber = !tag && element && element->getResultElementType()->isIntegerTy(64);
  return isa<PtrToIntInst>(store.getValueOperand()) ||
         (!isNumber && isa<LoadInst>(store.getValueOperand()) &&
          getLoadStoreType(&store)->isIntegerTy(64));
}

bool movesBarePointer(const Instruction &access) {
  return isa<LoadInst, StoreInst>(access) && getLoadStoreType(&access)->isPointerTy();
}

/// Clang's types for the rules on aliases have "any pointer" above every type of pointer.
bool isTagOfPointer(const Metadata *tag) {
  const auto *node = dyn_cast_or_null<MDNode>(tag);
  while (node && node->getNumOperands() > 1) {
    if (node->getOperand(0).equalsStr("any pointer"))
      return true;
    node = dyn_cast<MDNode>(node->getOperand(1));
  }
  return false;
}

/// The region might not have used the indices, so one that leaves a variable is put back in it.
Value *offsetOf(IRBuilderBase &builder, const Field &field, const ConstantInt *size) {
  Value *offset = builder.getInt64(field.offset);
  if (field.indices.empty())
    return offset;
  for (auto [index, scale] : field.indices)
    offset =
        builder.CreateAdd(builder.CreateMul(builder.CreateSExtOrTrunc(index, offset->getType()),
                                            builder.getInt64(scale)),
                          offset);
  offset = builder.CreateFreeze(offset);
  return size ? builder.CreateBinaryIntrinsic(Intrinsic::umin, offset,
                                              builder.getInt64(size->getSExtValue() - field.bytes))
              : offset;
}

/// The root that another reader has made of the pointer in a field. Two roots for one pointer would
/// seem to overlap.
std::optional<Root> rootReadFrom(const Field &field) {
  Function &region = *field.root.address()->getFunction();
  const DataLayout &layout = region.getDataLayout();
  const Displaced host =
      Displaced{field.root.host(), field.offset, field.indices}.fromOrigin(layout);
  for (const Root root : Root::allIn(region))
    if (Value *source = sourceOfRuntimeRead(root.host());
        source && Displaced{source}.fromOrigin(layout) == host)
      return root;
  return std::nullopt;
}

} // namespace

Displaced Displaced::fromOrigin(const DataLayout &layout) const {
  Displaced result = *this;
  while (auto *element = dyn_cast<GEPOperator>(result.base)) {
    APInt fixed(64, 0);
    SmallMapVector<Value *, APInt, 4> scaled;
    if (!element->collectOffset(layout, 64, scaled, fixed))
      break;
    result.base = element->getPointerOperand();
    result.offset += fixed.getSExtValue();
    for (const auto &[index, scale] : scaled)
      result.indices.emplace_back(index, scale.getSExtValue());
  }
  return result;
}

bool Field::isBeside(const Field &other) const {
  return root.address() == other.root.address() && indices == other.indices &&
         (other.offset + other.bytes <= offset || offset + bytes <= other.offset);
}

std::optional<Field> fieldOf(const Access &access) {
  const std::optional<int64_t> bytes = access.constantBytes();
  const Displaced address =
      Displaced{access.pointer}.fromOrigin(access.instruction->getDataLayout());
  const std::optional<Root> root = Root::from(address.base);
  if (!bytes || !root)
    return std::nullopt;
  return Field{*root, address.offset, *bytes, address.indices};
}

bool holdsPointer(const LoadInst &load) {
  return load.getType()->isPointerTy() || any_of(load.users(), IsaPred<IntToPtrInst>);
}

LoadInst *loadOf(Value *object) {
  return dyn_cast<LoadInst>(isa<IntToPtrInst>(object) ? cast<User>(object)->getOperand(0) : object);
}

bool isOfPointers(const Access &access) {
  const AAMDNodes tags = access.instruction->getAAMetadata();
  return movesBarePointer(*access.instruction) || isTagOfPointer(tags.TBAA) ||
         (tags.TBAAStruct && any_of(tags.TBAAStruct->operands(), isTagOfPointer));
}

bool mayMovePointerIn(const Access &access, const Value &object) {
  const Instruction &instruction = *access.instruction;
  if (movesBarePointer(instruction))
    return true;
  // Most copies of structs are of elements, and go through the very pointers that are in question.
  if (isOfPointers(access) &&
      all_of(access.objects, [](Value *each) { return Root::from(each).has_value(); }))
    return true;
  if (!is_contained(access.objects, &object))
    return false;
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return copiesPointer(*store);
  return isa<CallBase>(instruction) && !ir::isAnyMarker(&instruction);
}

/// Bytes that have no fixed place in their root get a root of their own for the check at launch.
void FieldReader::noteRead(const Field &field, Value *host) {
  const Root root = field.root;
  IRBuilder<> builder(prologue.end());
  if (field.indices.empty() || root.is(Root::Variable) || root.is(Root::InDataClause))
    assumption.noteRead(root, field.offset, field.bytes);
  else if (assumption.isAllowed())
    assumption.noteRead(Root::create(builder, host, nullptr, root.flags(), root.name()), 0,
                        field.bytes);
}

Value *FieldReader::read(const Field &field, Type *type) {
  IRBuilder<> builder(prologue.end());
  const Root root = field.root;
  const auto *size = dyn_cast<ConstantInt>(root.bytes());
  const int64_t least = field.indices.empty() ? field.offset : 0;
  const bool isSafe =
      root.is(Root::Variable) && size && least >= 0 && least + field.bytes <= size->getSExtValue();
  Value *host =
      builder.CreatePtrAdd(root.host(), offsetOf(builder, field, isSafe ? size : nullptr));
  Value *value = root.is(Root::Snapshot) && isSafe
                     ? builder.CreateAlignedLoad(type, host, Align(1))
                     : readThroughRuntime(builder, prologue.runtimeHandle(), host, type, !isSafe);
  noteRead(field, host);
  return value;
}

Value *FieldReader::readNumber(const Field &field, const LoadInst &load) {
  Value *&value = known[{field.root.address(), field.offset, field.indices, load.getType()}];
  if (!value) {
    value = read(field, load.getType());
    markReadAhead(value, load);
  }
  return value;
}

Root FieldReader::readPointer(const Field &field, const LoadInst *load) {
  IRBuilder<> builder(prologue.end());
  const Root object = field.root;
  Value *&pointer = known[{object.address(), field.offset, field.indices, builder.getPtrTy()}];
  if (pointer)
    return *Root::from(pointer);
  if (const std::optional<Root> earlier = rootReadFrom(field)) {
    if (load && !object.is(Root::Unsure))
      earlier->setFlags(earlier->flags() & ~Root::Unsure);
    noteRead(field, sourceOfRuntimeRead(earlier->host()));
    pointer = earlier->address();
    return *earlier;
  }
  Value *host = read(field, builder.getPtrTy());
  if (load)
    markReadAhead(host, *load);
  const std::string name =
      object.is(Root::Scalar)
          ? object.name().str()
          : ir::nameOfPointerIn(object, field.indices.empty() ? field.offset : -1);
  const unsigned flags =
      (object.flags() & (Root::MustBePresent | Root::Unsure)) | (load ? 0 : Root::Unsure);
  const Root root = Root::create(builder, host, nullptr, flags, name);
  pointer = root.address();
  return root;
}

} // namespace accord::passes
