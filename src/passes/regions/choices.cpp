#include "passes/regions/choices.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/MathExtras.h>

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

constexpr int64_t pointerBytes = 8;
/// Each costs a kernel an argument and a select.
constexpr size_t mostFields = 8;
/// A pointer that walks through memory would have no end of them.
constexpr size_t mostSteps = 64;
constexpr size_t longestName = 60;

} // namespace

SmallVector<LoadInst *> readsOfDeviceAddresses(Function &region, ArrayRef<Access> accesses) {
  using namespace PatternMatch;
  SmallSetVector<LoadInst *, 8> followed;
  for (const Access &access : accesses)
    followed.insert_range(map_range(access.objects, loadOf));
  followed.remove(nullptr);
  const auto isOnDevice = [&](Value *object) {
    return Root::from(object) || followed.contains(loadOf(object));
  };
  SmallSetVector<LoadInst *, 8> reads = followed;
  for (Instruction &instruction : instructions(region)) {
    std::array<Value *, 2> sides{};
    if (match(&instruction, m_Sub(m_PtrToInt(m_Value(sides[0])), m_PtrToInt(m_Value(sides[1])))) ||
        (match(&instruction, m_ICmp(m_Value(sides[0]), m_Value(sides[1]))) &&
         sides[0]->getType()->isPointerTy()))
      for (const unsigned side : {0, 1})
        if (any_of(objectsOf(sides.at(1 - side)), isOnDevice))
          for (Value *object : objectsOf(sides.at(side)))
            reads.insert(loadOf(object));
  }
  reads.remove(nullptr);
  return to_vector(reads);
}

Choice::Choice(LoadInst &load, ScalarEvolution &evolution)
    : load(&load), evolution(&evolution), prologue(*load.getFunction()) {}

std::optional<Choice> Choice::madeBy(LoadInst &load, ScalarEvolution &evolution) {
  if (!load.isSimple() || !holdsPointer(load))
    return std::nullopt;
  Choice choice(load, evolution);
  if (!choice.explore(Displaced{load.getPointerOperand()}.fromOrigin(load.getDataLayout())))
    return std::nullopt;
  return choice;
}

bool Choice::listIndices(const Displaced &address, size_t which, Step &step) const {
  const auto [index, scale] = address.indices[which];
  const ConstantRange range = evolution->getSignedRange(evolution->getSCEV(index));
  int64_t first = range.getSignedMin().getSExtValue();
  int64_t last = range.getSignedMax().getSExtValue();
  if (const std::optional<Root> root = Root::from(address.base);
      root && root->is(Root::Variable) && address.indices.size() == 1 && scale > 0)
    if (const auto *size = dyn_cast<ConstantInt>(root->bytes())) {
      first = std::max(first, divideCeilSigned(-address.offset, scale));
      last = std::min(
          last, divideFloorSigned(size->getSExtValue() - pointerBytes - address.offset, scale));
    }
  if (first > last || static_cast<uint64_t>(last) - first >= mostFields)
    return false;
  step.index = index;
  step.firstIndex = first;
  for (const int64_t value : seq_inclusive(first, last)) {
    Displaced &option = step.options.emplace_back(address);
    option.offset += value * scale;
    option.indices.erase(option.indices.begin() + which);
  }
  return true;
}

bool Choice::explore(const Displaced &address) {
  const auto [place, isNew] = steps.try_emplace(address);
  if (!isNew)
    return true;
  Step &step = place->second;
  const auto *changing =
      find_if(address.indices, [&](const auto &index) { return !prologue.knows(index.first); });
  if (changing != address.indices.end()) {
    if (!listIndices(address, changing - address.indices.begin(), step))
      return false;
  } else if (const std::optional<Root> root = Root::from(address.base)) {
    step.field = fields.emplace_back(Field{*root, address.offset, pointerBytes, address.indices});
  } else if (isa<SelectInst, PHINode>(address.base)) {
    for (Value *option : cast<User>(address.base)->operand_values())
      if (option->getType()->isPointerTy())
        step.options.push_back(
            Displaced{option, address.offset, address.indices}.fromOrigin(load->getDataLayout()));
  } else {
    return false;
  }
  return fields.size() <= mostFields && steps.size() <= mostSteps &&
         all_of(step.options, [&](const Displaced &option) { return explore(option); });
}

/// What the host can choose, it does: the other pointer's data may not be wanted on the device.
Value *Choice::select(Value *condition, Value *one, Value *other, Instruction *before) const {
  const std::optional<Root> first = Root::from(one);
  const std::optional<Root> second = Root::from(other);
  if (!first || !second || !prologue.knows(condition))
    return IRBuilder<>(before).CreateSelect(condition, one, other);
  IRBuilder<> builder(prologue.end());
  Value *host =
      builder.CreateSelect(builder.CreateFreeze(condition), first->host(), second->host());
  // A long chain of choices would have a name of its every path.
  const bool isShort = first->name().size() + second->name().size() < longestName;
  return Root::create(builder, host, nullptr, first->flags() | second->flags(),
                      isShort ? (first->name() + " or " + second->name()).str()
                              : first->name().str())
      .address();
}

Value *Choice::choose(const Displaced &address, Instruction *before, FieldReader &reader) {
  const Step &step = steps.at(address);
  if (step.field)
    return reader.readPointer(*step.field).address();

  if (step.index) {
    Value *chosen = choose(step.options.front(), before, reader);
    for (const auto &[count, option] : drop_begin(enumerate(step.options))) {
      Value *index = ConstantInt::getSigned(step.index->getType(),
                                            step.firstIndex + static_cast<int64_t>(count));
      Value *pointer = choose(option, before, reader);
      chosen = select(IRBuilder<>(before).CreateICmpEQ(step.index, index), pointer, chosen, before);
    }
    return chosen;
  }
  Value *&twin = twins[address];
  if (twin)
    return twin;
  if (auto *choice = dyn_cast<SelectInst>(address.base)) {
    Value *one = choose(step.options.front(), choice, reader);
    Value *other = choose(step.options.back(), choice, reader);
    return twin = select(choice->getCondition(), one, other, choice);
  }
  auto *original = cast<PHINode>(address.base);
  PHINode *phi = IRBuilder<>(original).CreatePHI(original->getType(), step.options.size());
  twin = phi;
  for (auto [from, option] : zip(original->blocks(), step.options))
    phi->addIncoming(phi->getBasicBlockIndex(from) >= 0
                         ? phi->getIncomingValueForBlock(from)
                         : choose(option, from->getTerminator(), reader),
                     from);
  return phi;
}

Value *Choice::amongRoots(FieldReader &reader) {
  Value *pointer =
      choose(Displaced{load->getPointerOperand()}.fromOrigin(load->getDataLayout()), load, reader);
  if (const std::optional<Root> only = Root::from(pointer))
    only->setFlags(only->flags() & ~Root::Unsure);
  return pointer;
}

} // namespace accord::passes
