// The steps from optimised IR to the part of it that LLVM's SPIR-V back end translates faithfully
// and that every OpenCL device takes. They are listed in the order in which they run, and each has
// a file of its own name. The module holds one kernel.

#pragma once

#include "ir/instructions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace accord::targets::spirv {

/// Writes out in plain instructions each intrinsic that OpenCL has no built-in for, and drops
/// hints.
void expandIntrinsics(llvm::Function &function);

/// Leaves only atomics on 32- and 64-bit integers that need no extension but the basic 64-bit one.
/// The rest become loops around a compare-and-swap.
void expandAtomics(llvm::Function &function);

/// Loads, stores and chooses structs and arrays a member at a time, so that simplifying removes
/// them.
void splitAggregates(llvm::Function &function);

/// Holds each integer of an odd width in the next of 8, 16, 32, 64 and 128 bits.
void widenIntegers(llvm::Function &function);

/// Holds each 128-bit integer in two 64-bit ones.
void splitIntegers(llvm::Function &function);

/// Does in bytes all but logic on booleans, which are not numbers in SPIR-V. The back end converts
/// a signed `true` to 1.0, for one.
void widenBooleans(llvm::Function &function);

/// Turns each constant into an array of words in global memory. One that holds pointers, which a
/// module cannot, is copied to private memory and completed there as the kernel starts.
void flattenConstants(llvm::Function &kernel);

/// Makes memory untyped: offsets count bytes, variables are arrays of words, and a pointer is
/// stored as an integer. No layout then depends on the target, and no constant is an expression.
void flattenMemory(llvm::Function &function);

/// Gives every pointer the address space that it can be shown to point into, or else Generic.
void assignAddressSpaces(llvm::Module &module);

/// Turns atomics and fences into SPIR-V's built-ins. Returns whether any is 64 bits wide.
bool bindAtomics(llvm::Function &function);

/// Removes `freeze` and `unreachable`, and puts each block after those that dominate it.
void finishFlow(llvm::Function &function);

using ir::allOf;
using ir::replace;

inline bool isNativeInteger(const llvm::Type *type) {
  return type->isIntegerTy() &&
         llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type->getIntegerBitWidth());
}

} // namespace accord::targets::spirv
