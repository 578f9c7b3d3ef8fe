// A tally is an array of counters that a kernel only adds to, atomically: a histogram. Threads that
// all add to the same few counters wait for each other, so a target keeps the first counters close
// to each group of threads, and adds them to the real ones at the end. Floating-point sums are
// thus regrouped, as in a reduction.

#pragma once

#include <llvm/IR/IRBuilder.h>

namespace accord::targets {

struct Tally {
  /// One of the kernel's arguments.
  llvm::Value *counters;
  llvm::Type *type;
  llvm::SmallVector<llvm::AtomicRMWInst *, 2> additions;
  /// How many counters the additions can reach, as far as the types of their indices tell.
  uint64_t reach;

  [[nodiscard]] unsigned bytes() const { return type->getScalarSizeInBits() / 8; }
  llvm::Value *createSum(llvm::IRBuilderBase &builder, llvm::Value *left, llvm::Value *right) const;
  void emitAtomicAddition(llvm::IRBuilderBase &builder, llvm::Value *counter,
                          llvm::Value *amount) const;

  /// Sends each addition to `addNearby` if its counter is one of the first `kept`. Otherwise a zero
  /// is not added.
  void
  redirect(uint64_t kept,
           llvm::function_ref<void(llvm::IRBuilderBase &, llvm::Value *index, llvm::Value *amount)>
               addNearby) const;
  /// Adds to a real counter. A zero is not added, so that counters past the array's end are not
  /// touched.
  void emitFlush(llvm::IRBuilderBase &builder, llvm::Value *index, llvm::Value *amount) const;
};

llvm::SmallVector<Tally, 1> findTallies(llvm::Function &kernel);

} // namespace accord::targets
