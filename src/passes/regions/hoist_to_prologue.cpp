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

using namespace llvm;
using namespace llvm::PatternMatch;

namespace accord::passes {
namespace {

using ir::Root;

/// A place at a fixed distance from a root.
struct Field {
  Root root;
  int64_t offset;
  int64_t bytes;
};

std::optional<Field> fieldAt(Value *pointer, int64_t bytes, const DataLayout &layout) {
  APInt offset(64, 0);
  Value *base = pointer->stripAndAccumulateConstantOffsets(layout, offset, true);
  if (const std::optional<Root> root = Root::from(base))
    return Field{*root, offset.getSExtValue(), bytes};
  return std::nullopt;
}

/// Clang moves a struct that holds one pointer as an integer.
bool holdsPointer(const LoadInst &load) {
  return load.getType()->isPointerTy() || any_of(load.users(), IsaPred<IntToPtrInst>);
}

/// The same for a store, whose type is then known to the rules on aliases alone.
bool copiesPointer(const StoreInst &store) {
  const MDNode *tag = store.getMetadata(LLVMContext::MD_tbaa);
  return isa<PtrToIntInst>(store.getValueOperand()) ||
         (tag && isa<LoadInst>(store.getValueOperand()) &&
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
      if (!load || !load->isSimple() || !fitsInWord(load->getType()))
        continue;
      const std::optional<Field> field =
          fieldAt(access.pointer, *access.constantBytes(), region.getDataLayout());
      if (field && isWorthIt(*load, *field) && isUnchanged(*load, *field))
        hoisted.emplace_back(load, *field);
    }
    for (auto [load, field] : hoisted) {
      load->replaceAllUsesWith(read(*load, field));
      load->eraseFromParent();
    }
    return !hoisted.empty();
  }

private:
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
            return object != field.root.address() && (isPrivate(object) || Root::from(object));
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
          other && other->root.address() == field.root.address())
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

  Value *read(LoadInst &load, const Field &field) {
    Type *type = holdsPointer(load) ? PointerType::getUnqual(load.getContext()) : load.getType();
    Value *&value = known[{field.root.address(), field.offset, type}];
    IRBuilder<> builder(prologue.end());
    if (!value) {
      const Root root = field.root;
      Value *host = builder.CreatePtrAdd(root.host(), builder.getInt64(field.offset));
      const auto *size = dyn_cast<ConstantInt>(root.bytes());
      const bool isSafe = root.is(Root::Variable) && size && field.offset >= 0 &&
                          field.offset + field.bytes <= size->getSExtValue();
      value = root.is(Root::Snapshot) && isSafe
                  ? builder.CreateAlignedLoad(type, host, Align(1))
                  : readThroughRuntime(builder, prologue.runtimeHandle(), host, type, !isSafe);
      markReadAhead(value, load);
      assumption.noteRead(root, field.offset, field.bytes);
      if (type->isPointerTy()) {
        const std::string name =
            root.is(Root::Scalar) ? root.name().str() : ir::nameOfPointerIn(root, field.offset);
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
  DenseMap<std::tuple<Value *, int64_t, Type *>, Value *> known;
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
      const bool isArithmetic = isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
                                    FreezeInst, MinMaxIntrinsic>(instruction) &&
                                fitsInWord(instruction.getType()) &&
                                !instruction.getType()->isPointerTy();
      const auto isKnown = [&](Value *operand) {
        // Only whether a root is null is the same on both sides.
        return prologue.knows(operand) &&
               (!Root::from(operand) || match(&instruction, m_ICmp(m_Value(), m_Zero())));
      };
      if (!isArithmetic || !all_of(instruction.operand_values(), isKnown) ||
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
  while (ReadHoister(region, assumption).run())
    ir::simplify(region);
  hoistArithmetic(region);
}

} // namespace accord::passes
