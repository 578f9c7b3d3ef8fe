#include "passes/regions/hoist_to_prologue.h"

#include "ir/analyses.h"
#include "ir/instructions.h"
#include "ir/optimize.h"
#include "ir/threads.h"
#include "passes/regions/choices.h"
#include "passes/regions/host_addresses.h"
#include "passes/regions/promote_pointer_fields.h"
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

bool isArithmeticOnNumbers(const Value &value) {
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst,
             MinMaxIntrinsic>(value) &&
         fitsInWord(value.getType()) && !value.getType()->isPointerTy();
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
        assumption(assumption), reader(region, assumption) {}

  bool hoistFields() {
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
    for (const auto &[load, field] : hoisted)
      replace(*load, holdsPointer(*load) ? reader.readPointer(field, load).address()
                                         : reader.readNumber(field, *load));
    return !hoisted.empty();
  }

  /// One choice may be made of the address that another gives, so this takes the first.
  bool hoistChoice() {
    for (LoadInst *load : readsOfDeviceAddresses(region, accesses)) {
      std::optional<Choice> choice = Choice::madeBy(*load, analyses.evolution);
      if (choice && (assumption.isAllowed() || !mayYetBeKnown(load->getPointerOperand())) &&
          all_of(choice->fields, [&](const Field &field) { return isUnchanged(*load, field); })) {
        replace(*load, choice->amongRoots(reader));
        return true;
      }
    }
    return false;
  }

private:
  static void replace(LoadInst &load, Value *value) {
    ir::replace(load, IRBuilder<>(&load).CreateBitOrPointerCast(value, load.getType()));
  }

  /// What a load reads, if the host can and should. Only a pointer is worth following indices for.
  std::optional<Field> fieldReadBy(LoadInst &load, function_ref<bool(Value *)> isKnown) const {
    if (!load.isSimple() || !fitsInWord(load.getType()))
      return std::nullopt;
    std::optional<Field> field = fieldOf(accessesOf(load).front());
    if (!field || !isWorthIt(load, *field) || (!field->indices.empty() && !holdsPointer(load)) ||
        !all_of(make_first_range(field->indices), isKnown))
      return std::nullopt;
    return field;
  }

  bool followsFrom(Value *value, const LoadInst &number, unsigned depth = 6) const {
    if (value == &number || prologue.knows(value))
      return !value->getType()->isPointerTy();
    return depth > 0 && isArithmeticOnNumbers(*value) &&
           all_of(cast<User>(value)->operand_values(),
                  [&](Value *operand) { return followsFrom(operand, number, depth - 1); });
  }

  /// Whether an index in `address` comes from a field that the fast version may read on the host,
  /// which would leave it one pointer and no choice.
  bool mayYetBeKnown(Value *address) const {
    const Indices indices = Displaced{address}.fromOrigin(region.getDataLayout()).indices;
    return any_of(accesses, [&](const Access &access) {
      auto *number = dyn_cast<LoadInst>(access.instruction);
      return number && !holdsPointer(*number) &&
             fieldReadBy(*number, [](Value *) { return false; }) &&
             any_of(make_first_range(indices), [&](Value *index) {
               return !prologue.knows(index) && followsFrom(index, *number);
             });
    });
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
    if (const std::optional<Field> other = fieldOf(write);
        other && other->root.address() == field.root.address() && other->indices == field.indices &&
        all_of(make_first_range(field.indices),
               [&](Value *index) { return prologue.knows(index); }))
      return other->isBeside(field);
    return (holdsPointer(load) && !mayMovePointerIn(write, *field.root.address())) ||
           typesDiffer(analyses.aliases, *write.instruction, load);
  }

  Function &region;
  ir::Prologue prologue;
  ir::Analyses analyses;
  SmallVector<Access> accesses;
  Assumption &assumption;
  FieldReader reader;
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
      if (!isArithmeticOnNumbers(instruction) || !all_of(instruction.operand_values(), isKnown) ||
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
    if (ReadHoister(region, assumption).hoistFields())
      return true;
    // This may give the host the index of another pointer.
    hoistArithmetic(region);
    ReadHoister hoister(region, assumption);
    // Kernels in C++ are given device addresses, which they may read and write as they like.
    return hoister.hoistFields() ||
           (!region.hasFnAttribute(ir::fromHeadersAttribute) &&
            (hoister.hoistChoice() || promotePointerFields(region, assumption)));
  };
  while (hoist() || writeHostAddresses(region))
    ir::simplify(region);
}

} // namespace accord::passes
