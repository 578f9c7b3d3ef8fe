#include "targets/spirv/lowerings.h"

using namespace llvm;

namespace accord::targets::spirv {
namespace {

using Path = ArrayRef<unsigned>;

/// Visits each member that is not an aggregate itself, with its offset in bytes.
void forEachLeaf(Type *type, const DataLayout &layout,
                 function_ref<void(Type *, Path, uint64_t)> visit, Path path = {},
                 uint64_t offset = 0) {
  if (!type->isAggregateType()) {
    visit(type, path, offset);
    return;
  }
  auto *record = dyn_cast<StructType>(type);
  SmallVector<unsigned> deeper(path);
  deeper.push_back(0);
  for (unsigned i = 0; i < (record ? record->getNumElements() : type->getArrayNumElements()); ++i) {
    Type *member = ExtractValueInst::getIndexedType(type, i);
    deeper.back() = i;
    forEachLeaf(member, layout, visit, deeper,
                offset + (record ? layout.getStructLayout(record)->getElementOffset(i)
                                 : i * layout.getTypeAllocSize(member)));
  }
}

/// Does to one member what `whole` does to all.
Value *copyForLeaf(IRBuilderBase &builder, Instruction &whole, Type *type, Path path,
                   uint64_t offset) {
  const auto leafOf = [&](unsigned operand) {
    return builder.CreateExtractValue(whole.getOperand(operand), path);
  };
  if (Value *pointer = getLoadStorePointerOperand(&whole)) {
    pointer = builder.CreatePtrAdd(pointer, builder.getInt64(offset));
    const Align alignment = commonAlignment(getLoadStoreAlignment(&whole), offset);
    if (isa<LoadInst>(whole))
      return builder.CreateAlignedLoad(type, pointer, alignment, whole.isVolatile());
    return builder.CreateAlignedStore(leafOf(0), pointer, alignment, whole.isVolatile());
  }
  if (auto *phi = dyn_cast<PHINode>(&whole)) {
    PHINode *leaf = PHINode::Create(type, phi->getNumIncomingValues(), "", phi->getIterator());
    for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
      leaf->addIncoming(leaf->getBasicBlockIndex(block) >= 0
                            ? leaf->getIncomingValueForBlock(block)
                            : IRBuilder<>(block->getTerminator()).CreateExtractValue(value, path),
                        block);
    return leaf;
  }
  if (isa<SelectInst>(whole)) {
    Value *ifTrue = leafOf(1);
    return builder.CreateSelect(whole.getOperand(0), ifTrue, leafOf(2));
  }
  if (auto *part = dyn_cast<ExtractValueInst>(&whole))
    return builder.CreateExtractValue(part->getAggregateOperand(),
                                      to_vector(concat<const unsigned>(part->getIndices(), path)));
  if (auto *insertion = dyn_cast<InsertValueInst>(&whole))
    return path.take_front(insertion->getNumIndices()) == insertion->getIndices()
               ? builder.CreateExtractValue(whole.getOperand(1),
                                            path.drop_front(insertion->getNumIndices()))
               : leafOf(0);
  return builder.CreateFreeze(leafOf(0));
}

bool needsSplitting(const Instruction &instruction) {
  if (isa<InsertValueInst>(instruction))
    return instruction.getOperand(1)->getType()->isAggregateType();
  if (isa<StoreInst>(instruction))
    return getLoadStoreType(&instruction)->isAggregateType();
  return instruction.getType()->isAggregateType() &&
         isa<LoadInst, PHINode, SelectInst, FreezeInst, ExtractValueInst>(instruction);
}

} // namespace

void splitAggregates(Function &function) {
  for (Instruction *whole : allOf(function)) {
    if (!needsSplitting(*whole))
      continue;
    IRBuilder<> builder(isa<PHINode>(whole) ? &*whole->getParent()->getFirstInsertionPt() : whole);
    Type *type = isa<StoreInst>(whole) ? getLoadStoreType(whole) : whole->getType();
    Value *rebuilt = PoisonValue::get(type);
    forEachLeaf(type, function.getDataLayout(), [&](Type *member, Path path, uint64_t offset) {
      Value *leaf = copyForLeaf(builder, *whole, member, path, offset);
      if (!isa<StoreInst>(whole))
        rebuilt = builder.CreateInsertValue(rebuilt, leaf, path);
    });
    replace(*whole, rebuilt);
  }
}

} // namespace accord::targets::spirv
