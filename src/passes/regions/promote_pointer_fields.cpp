#include "passes/regions/promote_pointer_fields.h"

#include "ir/analyses.h"
#include "ir/instructions.h"
#include "ir/parallel_loop.h"
#include "passes/regions/fields.h"
#include "passes/regions/host_addresses.h"
#include "passes/runtime_calls.h"

using namespace llvm;

namespace accord::passes {
namespace {

using ir::Root;

/// A field with a pointer in it, and the loads and stores that name it.
struct Slot {
  Field field;
  SmallVector<LoadInst *, 2> loads{};
  SmallVector<StoreInst *, 2> stores{};
  bool holdsPointer = false;

  [[nodiscard]] bool has(const Value *access) const {
    return is_contained(loads, access) || is_contained(stores, access);
  }
};

class Promoter {
public:
  Promoter(Function &region, Assumption &assumption)
      : region(region), analyses(region), accesses(accessesIn(region)), assumption(assumption) {}

  bool run() {
    findSlots();
    SmallVector<const Slot *> assigned;
    for (const Slot &slot : make_second_range(slots))
      if (slot.holdsPointer && !slot.stores.empty() && !slot.field.root.is(Root::Snapshot))
        assigned.push_back(&slot);
    if (assigned.empty() ||
        !all_of(assigned, [&](const Slot *slot) { return canPromote(*slot); }) ||
        (needsAssumption && !assumption.use()))
      return false;
    FieldReader reader(region, assumption);
    for (const Slot *slot : assigned)
      promote(*slot, reader);
    return true;
  }

private:
  void findSlots() {
    for (const Access &access : accesses) {
      Instruction *instruction = access.instruction;
      if (!isa<LoadInst, StoreInst>(instruction) || instruction->isAtomic() ||
          instruction->isVolatile() || !getLoadStoreType(instruction)->isIntOrPtrTy())
        continue;
      const std::optional<Field> field = fieldOf(access);
      if (!field || !field->indices.empty() || field->bytes != sizeof(void *))
        continue;
      Slot &slot =
          slots.try_emplace({field->root.address(), field->offset}, Slot{*field}).first->second;
      slot.holdsPointer |= isOfPointers(access);
      if (auto *load = dyn_cast<LoadInst>(instruction))
        slot.loads.push_back(load);
      else
        slot.stores.push_back(cast<StoreInst>(instruction));
    }
  }

  static Value *withoutCast(Value *value) {
    return isa<IntToPtrInst, PtrToIntInst>(value) ? cast<User>(value)->getOperand(0) : value;
  }

  /// Whether the host will know the address of all that is stored there.
  [[nodiscard]] bool getsOnlyRoots(const Slot &slot) const {
    const auto isSource = [&](Value *object) {
      return Root::from(object) || any_of(make_second_range(slots), [&](const Slot &other) {
               return other.has(withoutCast(object));
             });
    };
    return all_of(slot.stores, [&](StoreInst *store) {
      return all_of(objectsOf(withoutCast(store->getValueOperand())), isSource);
    });
  }

  [[nodiscard]] bool isInParallelLoop(const StoreInst &store) const {
    return any_of(ir::ParallelLoop::allIn(analyses.loops), [&](const ir::ParallelLoop &loop) {
      return loop.mode() == ir::LoopMode::Independent && loop.loop().contains(&store);
    });
  }

  bool leavesAlone(const Access &access, const Slot &slot) {
    Value *object = slot.field.root.address();
    const std::optional<Field> field = fieldOf(access);
    if (slot.has(access.instruction) || (field && field->isBeside(slot.field)) ||
        all_of(access.objects, [&](Value *other) { return areApart(other, object); }) ||
        typesDiffer(analyses.aliases, *access.instruction, *slot.stores.front()))
      return true;
    if (is_contained(access.objects, object))
      return false;
    if (!mayMovePointerIn(access, *object))
      return true;
    needsAssumption = true;
    return all_of(access.objects,
                  [](Value *other) { return isPrivate(other) || Root::from(other); });
  }

  bool canPromote(const Slot &slot) {
    return getsOnlyRoots(slot) &&
           none_of(slot.stores, [&](StoreInst *store) { return isInParallelLoop(*store); }) &&
           all_of(accesses, [&](const Access &access) { return leavesAlone(access, slot); });
  }

  void promote(const Slot &slot, FieldReader &reader) {
    const ir::Prologue prologue(region);
    const Field &field = slot.field;
    const Root first = reader.readPointer(field, slot.loads.empty() ? nullptr : slot.loads.front());
    assumption.writtenOnHost.insert(field.root.address());
    IRBuilder<> builder(prologue.end());
    Value *host = builder.CreatePtrAdd(field.root.host(), builder.getInt64(field.offset));
    AllocaInst *copy = createStackSlot(builder, builder.getPtrTy(), first.name());
    builder.SetInsertPoint(prologue.end()->getNextNode());
    builder.CreateStore(first.address(), copy);
    for (LoadInst *load : slot.loads) {
      builder.SetInsertPoint(load);
      ir::replace(*load, builder.CreateBitOrPointerCast(
                             builder.CreateLoad(builder.getPtrTy(), copy), load->getType()));
    }
    for (StoreInst *store : slot.stores) {
      builder.SetInsertPoint(store);
      builder.CreateStore(
          builder.CreateBitOrPointerCast(store->getValueOperand(), builder.getPtrTy()), copy);
      store->eraseFromParent();
    }
    for (ReturnInst *end : ir::allOf<ReturnInst>(region)) {
      builder.SetInsertPoint(end);
      Value *last = createHostAddress(builder, builder.CreateLoad(builder.getPtrTy(), copy));
      callRuntime(
          builder, "accord_repoint", builder.getVoidTy(),
          {prologue.runtimeHandle(), host, createHostAddress(builder, first.address()), last})
          ->setOnlyAccessesInaccessibleMemory();
    }
  }

  Function &region;
  ir::Analyses analyses;
  SmallVector<Access> accesses;
  Assumption &assumption;
  MapVector<std::pair<Value *, int64_t>, Slot> slots;
  bool needsAssumption = false;
};

} // namespace

bool promotePointerFields(Function &region, Assumption &assumption) {
  return Promoter(region, assumption).run();
}

} // namespace accord::passes
