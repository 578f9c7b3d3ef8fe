// Calls to the runtime, and the records of image/abi.h that they take.

#pragma once

#include "explain/message.h"

#include <llvm/IR/IRBuilder.h>

namespace accord::passes {

llvm::CallInst *callRuntime(llvm::IRBuilderBase &builder, llvm::StringRef name, llvm::Type *result,
                            llvm::ArrayRef<llvm::Value *> arguments);

/// Whether the instruction is a call that `callRuntime` made.
bool isRuntimeCall(const llvm::Instruction &instruction);

/// Prints the message and ends the program.
void stopOnHost(llvm::IRBuilderBase &builder, const explain::Message &message);

/// Reads a value of `type` at a host address as the region would see it.
llvm::Value *readThroughRuntime(llvm::IRBuilderBase &builder, llvm::Value *region,
                                llvm::Value *host, llvm::Type *type, bool speculative);

/// The address that `readThroughRuntime` has read a pointer from; null for any other value.
llvm::Value *sourceOfRuntimeRead(llvm::Value *pointer);

/// Whether `readThroughRuntime`, `toBits` and `fromBits` take the type.
bool fitsInWord(const llvm::Type *type);
llvm::Value *toBits(llvm::IRBuilderBase &builder, llvm::Value *value);
llvm::Value *fromBits(llvm::IRBuilderBase &builder, llvm::Value *bits, llvm::Type *type);

/// Stack memory at the top of the function that `builder` is in.
llvm::AllocaInst *createStackSlot(llvm::IRBuilderBase &builder, llvm::Type *type,
                                  const llvm::Twine &name = "");

/// Whether the value is the address of some Records.
bool isRecord(const llvm::Value &memory);

/// An array of records on the stack, all zeros at first.
class Records {
public:
  Records(llvm::IRBuilderBase &builder, size_t recordBytes, size_t count = 1);

  /// Null if there are no records.
  [[nodiscard]] llvm::Value *address() const { return memory; }
  void set(size_t offset, llvm::Value *value, size_t index = 0);
  void set(size_t offset, uint64_t value, size_t index = 0);

private:
  llvm::IRBuilderBase &builder;
  size_t recordBytes;
  llvm::Value *memory;
};

} // namespace accord::passes
