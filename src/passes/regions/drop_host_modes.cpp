#include "passes/regions/drop_host_modes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace accord::passes {
namespace {

Value *plainVersionOf(ConstrainedFPIntrinsic &strict) {
  IRBuilder<> builder(&strict);
  const SmallVector<Value *, 3> operands(strict.arg_begin(),
                                         strict.arg_begin() + strict.getNonMetadataArgCount());
  if (const auto *test = dyn_cast<ConstrainedFPCmpIntrinsic>(&strict))
    return builder.CreateFCmp(test->getPredicate(), operands[0], operands[1]);

  unsigned opcode = 0;
  Intrinsic::ID function = Intrinsic::not_intrinsic;
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTRUCTION(NAME, COUNT, ROUNDS, STRICT)                                                   \
  if (strict.getIntrinsicID() == Intrinsic::STRICT)                                                \
    opcode = Instruction::NAME;
#define FUNCTION(NAME, COUNT, ROUNDS, STRICT)                                                      \
  if (strict.getIntrinsicID() == Intrinsic::STRICT)                                                \
    function = Intrinsic::NAME;
#include <llvm/IR/ConstrainedOps.def>
  // NOLINTEND(bugprone-macro-parentheses)
  if (function != Intrinsic::not_intrinsic)
    return builder.CreateIntrinsic(strict.getType(), function, operands);
  return Instruction::isCast(opcode) ? builder.CreateCast(static_cast<Instruction::CastOps>(opcode),
                                                          operands[0], strict.getType())
                                     : builder.CreateNAryOp(opcode, operands);
}

} // namespace

bool dropHostModes(Function &function) {
  bool changed = function.hasFnAttribute(Attribute::StrictFP);
  function.removeFnAttr(Attribute::StrictFP);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (auto *call = dyn_cast<CallBase>(&instruction))
      call->removeFnAttr(Attribute::StrictFP);
    if (auto *strict = dyn_cast<ConstrainedFPIntrinsic>(&instruction))
      strict->replaceAllUsesWith(plainVersionOf(*strict));
    else if (!isa<InstrProfInstBase>(instruction))
      continue;
    instruction.eraseFromParent();
    changed = true;
  }
  return changed;
}

} // namespace accord::passes
