#include "ir/pointer_names.h"

#include "explain/message.h"

using namespace llvm;

namespace accord::ir {
namespace {

/// A list of pairs: an offset and a name.
constexpr const char *namesMetadata = "accord.pointers";

} // namespace

void namePointersIn(Root object, ArrayRef<InnerPointer> pointers) {
  if (pointers.empty())
    return;
  IRBuilder<> builder(object.address());
  LLVMContext &context = builder.getContext();
  SmallVector<Metadata *> pairs;
  for (const auto &[offset, name] : pointers)
    pairs.push_back(MDNode::get(context, {ConstantAsMetadata::get(builder.getInt64(offset)),
                                          MDString::get(context, name)}));
  object.address()->setMetadata(namesMetadata, MDNode::get(context, pairs));
}

std::string nameOfPointerIn(Root object, int64_t offset) {
  if (const MDNode *pairs = object.address()->getMetadata(namesMetadata))
    for (const Metadata *each : pairs->operands())
      if (const auto *pair = cast<MDNode>(each);
          mdconst::extract<ConstantInt>(pair->getOperand(0))->getSExtValue() == offset)
        return cast<MDString>(pair->getOperand(1))->getString().str();
  return explain::phrase(explain::Id::PointerInside, object.name().str());
}

} // namespace accord::ir
