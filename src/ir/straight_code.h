// Code that neither branches nor touches memory, which passes look through and move about.

#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instruction.h>

namespace accord::ir {

/// `first`, and each block that always follows it and that nothing else leads to.
llvm::SmallVector<llvm::BasicBlock *> straightBlocksFrom(llvm::BasicBlock *first);

/// Whether its operands alone decide what it does, and it changes nothing. It may still trap.
bool isArithmetic(const llvm::Instruction &instruction);

/// Moves the arithmetic that gives `value` to before `place`, as far back as the instructions that
/// are `atHand` there. Returns whether the value is at hand now.
bool hoistValue(llvm::Value *value, llvm::Instruction *place,
                llvm::function_ref<bool(const llvm::Instruction &)> atHand);

} // namespace accord::ir
