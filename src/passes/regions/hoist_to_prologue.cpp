#include "passes/regions/hoist_to_prologue.h"

#include "ir/analyses.h"
#include "ir/optimize.h"
#include "ir/pointer_names.h"
#include "ir/threads.h"
#include "passes/checking/instrument_kernels.h"
#include "passes/runtime_calls.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::passes {
namespace {

using ir::Root;

/// Indices, each with the bytes that one step of it moves.
using Indices = SmallVector<std::pair<Value *, int64_t>, 1>;

/// A place at a distance from a root: `offset`, plus what the indices add.
struct Field {
  Root root;
  int64_t offset;
  int64_t bytes;
  Indices indices;
};

std::optional<Field> fieldAt(Value *pointer, int64_t bytes, const DataLayout &layout) {
  APInt offset(64, 0);
  SmallMapVector<Value *, APInt, 4> scaled;
  while (auto *element = dyn_cast<GEPOperator>(pointer)) {
    if (!element->collectOffset(layout, 64, scaled, offset))
      return std::nullopt;
    pointer = element->getPointerOperand();
  }
  const std::optional<Root> root = Root::from(pointer);
  if (!root)
    return std::nullopt;
  Field field{*root, offset.getSExtValue(), bytes, {}};
  for (const auto &[index, scale] : scaled)
    field.indices.emplace_back(index, scale.getSExtValue());
  return field;
}

bool isArithmetic(const Value &value) {
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst,
             MinMaxIntrinsic>(value) &&
         fitsInWord(value.getType()) && !value.getType()->isPointerTy();
}

/// Clang moves a struct that holds one pointer as an integer.
bool holdsPointer(const LoadInst &load) {
  return load.getType()->isPointerTy() || any_of(load.users(), IsaPred<IntToPtrInst>);
}

/// The same for a store. The rules on aliases then know its type; with -fno-strict-aliasing, only
/// an element of an array of numbers is known to be a number.
bool copiesPointer(const StoreInst &store) {
  const MDNode *tag = store.getMetadata(LLVMContext::MD_tbaa);
  const auto *element = dyn_cast<GEPOperator>(store.getPointerOperand());
  const bool isNumber = !tag && element && element->getResultElementType()->isIntegerTy(64);
  return isa<PtrToIntInst>(store.getValueOperand()) ||
         (!isNumber && isa<LoadInst>(store.getValueOperand()) &&
          getLoadStoreType(&store)->isIntegerTy(64));
}

/// Whether a number helps to form an address or to end a loop.
bool steers(const Value &number, const LoopInfo &loops, unsigned depth = 6) {
  return depth > 0 && any_of(number.users(), [&](const User *user) {
           if (const auto *branch = dyn_cast<BranchInst>(user)) {
             const Loop *loop = loops.getLoopFor(branch->getParent());
             return loop && loop->isLoopExiting(branch->getParent());
           }
           return isa<GetElementPtrInst, AllocaInst>(user) ||
                  (user->getType()->isIntegerTy() && !isa<LoadInst>(user) &&
                   steers(*user, loops, depth - 1));
         });
}

class ReadHoister {
public:
  ReadHoister(Function &region, Assumption &assumption)
      : region(region), prologue(region), analyses(region), accesses(accessesIn(region)),
        assumption(assumption) {}

  bool run() {
    SmallVector<std::pair<LoadInst *, Field>> hoisted;
    for (const Access &access : accesses) {
      auto *load = dyn_cast<LoadInst>(access.instruction);
      if (!load)
        continue;
      const std::optional<Field> field =
          fieldReadBy(*load, [&](Value *index) { return prologue.knows(index); });
      if (field && isUnchanged(*load, *field))
        hoisted.emplace_back(load, *field);
    }
    for (auto [load, field] : hoisted) {
      load->replaceAllUsesWith(read(*load, field));
      load->eraseFromParent();
    }
    return !hoisted.empty();
  }

private:
  /// What a load reads, if the host can and should. Only a pointer is worth following indices for.
  std::optional<Field> fieldReadBy(LoadInst &load, function_ref<bool(Value *)> isKnown) const {
    if (!load.isSimple() || !fitsInWord(load.getType()))
      return std::nullopt;
    const Access access = accessesOf(load).front();
    std::optional<Field> field =
        fieldAt(access.pointer, *access.constantBytes(), region.getDataLayout());
    if (!field || !isWorthIt(load, *field) || (!field->indices.empty() && !holdsPointer(load)) ||
        !all_of(make_first_range(field->indices), isKnown))
      return std::nullopt;
    return field;
  }

  bool followsFrom(Value *value, const LoadInst &number, unsigned depth = 6) const {
    if (value == &number || prologue.knows(value))
      return !value->getType()->isPointerTy();
    return depth > 0 && isArithmetic(*value) &&
           all_of(cast<User>(value)->operand_values(),
                  [&](Value *operand) { return followsFrom(operand, number, depth - 1); });
  }

  /// Whether an object will be a root once the host has `number`, as `f[current]` will.
  bool becomesRoot(Value *object, const LoadInst &number) {
    auto *pointer = dyn_cast<LoadInst>(object);
    if (!pointer)
      return false;
    const std::optional<Field> field =
        fieldReadBy(*pointer, [&](Value *index) { return followsFrom(index, number); });
    return field && !field->indices.empty() && all_of(accesses, [&](const Access &write) {
             return !write.writes || cannotChange(write, *pointer, *field);
           });
  }

  /// Data that a kernel has just computed should stay on the device: reading it means waiting.
  [[nodiscard]] bool isWorthIt(const LoadInst &load, const Field &field) const {
    if (field.root.is(Root::Variable) && !field.root.is(Root::InDataClause))
      return true;
    return !region.hasFnAttribute(ir::gridAttribute) &&
           (holdsPointer(load) || (load.getType()->isIntegerTy() && steers(load, analyses.loops)));
  }

  bool isUnchanged(const LoadInst &load, const Field &field) {
    bool needsAssumption = false;
    for (const Access &write : accesses) {
      if (!write.writes || cannotChange(write, load, field))
        continue;
      if (!all_of(write.objects, [&](Value *object) {
            return object != field.root.address() &&
                   (isPrivate(object) || Root::from(object) || becomesRoot(object, load));
          }))
        return false;
      needsAssumption = true;
    }
    return !needsAssumption || assumption.use();
  }

  bool cannotChange(const Access &write, const LoadInst &load, const Field &field) {
    if (all_of(write.objects,
               [&](Value *object) { return areApart(object, field.root.address()); }))
      return true;
    if (const std::optional<int64_t> bytes = write.constantBytes())
      if (const std::optional<Field> other = fieldAt(write.pointer, *bytes, region.getDataLayout());
          other && other->root.address() == field.root.address() &&
          other->indices == field.indices &&
          all_of(make_first_range(field.indices),
                 [&](Value *index) { return prologue.knows(index); }))
        return other->offset + other->bytes <= field.offset ||
               field.offset + field.bytes <= other->offset;
    // A pointer is changed only by storing a pointer, or by copying over the object that holds it.
    auto *store = dyn_cast<StoreInst>(write.instruction);
    const bool storesPointer = store && store->getValueOperand()->getType()->isPointerTy();
    const bool isCopy =
        store ? copiesPointer(*store)
              : isa<CallBase>(write.instruction) && !ir::isAnyMarker(write.instruction);
    if (holdsPointer(load) && !storesPointer &&
        !(isCopy && is_contained(write.objects, field.root.address())))
      return true;
    return store && typesDiffer(analyses.aliases, *store, load);
  }

  /// The region might not have used the indices, so one that leaves a variable is put back in it.
  static Value *offsetOf(IRBuilderBase &builder, const Field &field, const ConstantInt *size) {
    Value *offset = builder.getInt64(field.offset);
    if (field.indices.empty())
      return offset;
    for (auto [index, scale] : field.indices)
      offset =
          builder.CreateAdd(builder.CreateMul(builder.CreateSExtOrTrunc(index, offset->getType()),
                                              builder.getInt64(scale)),
                            offset);
    offset = builder.CreateFreeze(offset);
    return size ? builder.CreateBinaryIntrinsic(
                      Intrinsic::umin, offset, builder.getInt64(size->getSExtValue() - field.bytes))
                : offset;
  }

  /// Bytes that have no fixed place in their root get a root of their own for the check at launch.
  void noteRead(IRBuilderBase &builder, const Field &field, Value *host) {
    const Root root = field.root;
    if (field.indices.empty() || root.is(Root::Variable) || root.is(Root::InDataClause))
      assumption.noteRead(root, field.offset, field.bytes);
    else if (assumption.isAllowed())
      assumption.noteRead(Root::create(builder, host, nullptr, root.flags(), root.name()), 0,
                          field.bytes);
  }

  Value *read(LoadInst &load, const Field &field) {
    Type *type = holdsPointer(load) ? PointerType::getUnqual(load.getContext()) : load.getType();
    Value *&value = known[{field.root.address(), field.offset, field.indices, type}];
    IRBuilder<> builder(prologue.end());
    if (!value) {
      const Root root = field.root;
      const auto *size = dyn_cast<ConstantInt>(root.bytes());
      const int64_t least = field.indices.empty() ? field.offset : 0;
      const bool isSafe = root.is(Root::Variable) && size && least >= 0 &&
                          least + field.bytes <= size->getSExtValue();
      Value *host =
          builder.CreatePtrAdd(root.host(), offsetOf(builder, field, isSafe ? size : nullptr));
      value = root.is(Root::Snapshot) && isSafe
                  ? builder.CreateAlignedLoad(type, host, Align(1))
                  : readThroughRuntime(builder, prologue.runtimeHandle(), host, type, !isSafe);
      markReadAhead(value, load);
      noteRead(builder, field, host);
      if (type->isPointerTy()) {
        const std::string name =
            root.is(Root::Scalar)
                ? root.name().str()
                : ir::nameOfPointerIn(root, field.indices.empty() ? field.offset : -1);
        value = Root::create(builder, value, nullptr, root.flags() & Root::MustBePresent, name)
                    .address();
      }
    }
    builder.SetInsertPoint(&load);
    return builder.CreateBitOrPointerCast(value, load.getType());
  }

  Function &region;
  ir::Prologue prologue;
  ir::Analyses analyses;
  SmallVector<Access> accesses;
  Assumption &assumption;
  std::map<std::tuple<Value *, int64_t, Indices, Type *>, Value *> known;
};

/// `end - begin` is the same on the host as on a device, though neither address is.
bool hoistPointerDifference(Instruction &instruction, const ir::Prologue &prologue) {
  Value *left = nullptr;
  Value *right = nullptr;
  if (!match(&instruction, m_Sub(m_PtrToInt(m_Value(left)), m_PtrToInt(m_Value(right)))) ||
      !Root::from(left) || !Root::from(right))
    return false;
  IRBuilder<> builder(prologue.end());
  const auto onHost = [&](Value *root) {
    return builder.CreatePtrToInt(Root::from(root)->host(), instruction.getType());
  };
  instruction.replaceAllUsesWith(builder.CreateSub(onHost(left), onHost(right)));
  instruction.eraseFromParent();
  return true;
}

/// The region might not have divided, so the host must not trap.
void guardDivisor(Instruction &division) {
  IRBuilder<> builder(&division);
  Value *divisor = builder.CreateFreeze(division.getOperand(1));
  Type *type = divisor->getType();
  Value *traps = builder.CreateIsNull(divisor);
  if (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) {
    division.setOperand(0, builder.CreateFreeze(division.getOperand(0)));
    Value *least = ConstantInt::get(type, APInt::getSignedMinValue(type->getIntegerBitWidth()));
    traps = builder.CreateOr(
        traps, builder.CreateAnd(builder.CreateICmpEQ(division.getOperand(0), least),
                                 builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
  }
  division.setOperand(1, builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
}

} // namespace

void hoistArithmetic(Function &region) {
  const ir::Prologue prologue(region);
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&region))
    for (Instruction &instruction : make_early_inc_range(*block)) {
      if (prologue.knows(&instruction) || hoistPointerDifference(instruction, prologue))
        continue;
      const auto isKnown = [&](Value *operand) {
        // Only whether a root is null is the same on both sides.
        return prologue.knows(operand) &&
               (!Root::from(operand) || match(&instruction, m_ICmp(m_Value(), m_Zero())));
      };
      if (!isArithmetic(instruction) || !all_of(instruction.operand_values(), isKnown) ||
          any_of(instruction.operand_values(), IsaPred<ConstantExpr, GlobalVariable>))
        continue;
      const bool mayTrap = !isSafeToSpeculativelyExecute(&instruction);
      instruction.moveBefore(prologue.end()->getIterator());
      instruction.dropUBImplyingAttrsAndMetadata();
      if (const std::optional<Root> root = Root::from(instruction.getOperand(0)))
        instruction.setOperand(0, root->host());
      if (mayTrap)
        guardDivisor(instruction);
    }
}

void hoistReads(Function &region, Assumption &assumption) {
  const auto hoist = [&] {
    if (ReadHoister(region, assumption).run())
      return true;
    // This may give the host the index of another pointer.
    hoistArithmetic(region);
    return ReadHoister(region, assumption).run();
  };
  while (hoist())
    ir::simplify(region);
}

} // namespace accord::passes
