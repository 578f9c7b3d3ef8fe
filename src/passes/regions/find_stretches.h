// Finds the compute constructs that follow each other closely enough to be joined.

#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

namespace accord::passes {

using Values = llvm::SmallPtrSet<const llvm::Value *, 16>;

/// Null unless the value is the call of a region.
llvm::Function *regionCalledBy(const llvm::Value &value);

/// It is small, has loops, and changes nothing but numbers, so no pointer that another region reads
/// on the host can depend on it.
bool isJoinable(llvm::Function &region);

/// The host's scalars that no pointer leads to, and that therefore cannot be on the device.
Values plainVariablesOf(llvm::Function &host);

/// Whether the store keeps a construct's handle for the call that leaves it.
bool savesHandle(const llvm::StoreInst &store);

/// The host's code from the start of one construct, in the order in which it runs, up to the first
/// thing that cannot be joined.
struct Stretch {
  llvm::SmallVector<llvm::Instruction *> code;
  /// The length of the code up to the end of each construct.
  llvm::SmallVector<size_t> ends;
};

/// `enter` is the first construct's call of accord_enter, and `variables` are the plain ones.
Stretch findStretch(llvm::CallInst &enter, const Values &joinable, const Values &variables);

} // namespace accord::passes
