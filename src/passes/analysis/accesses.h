// Every way that code touches memory, and which objects each may touch.

#pragma once

#include "ir/markers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class AAResults;
}

namespace accord::passes {

struct Access {
  llvm::Instruction *instruction;
  llvm::Value *pointer;
  /// Null if unknown.
  llvm::Value *bytes;
  bool reads;
  bool writes;
  /// What `pointer` may be derived from: roots, private memory, constants, or whatever produced a
  /// pointer that cannot be followed further.
  llvm::SmallVector<llvm::Value *, 2> objects;

  [[nodiscard]] std::optional<int64_t> constantBytes() const;
};

llvm::SmallVector<Access> accessesOf(llvm::Instruction &instruction);
llvm::SmallVector<Access> accessesIn(llvm::ArrayRef<llvm::BasicBlock *> blocks);
/// Those after the prologue.
llvm::SmallVector<Access> accessesIn(llvm::Function &region);

llvm::SmallVector<llvm::Value *, 2> objectsOf(llvm::Value *pointer);
bool isPrivate(const llvm::Value *object);
llvm::Value *sizeOf(llvm::IRBuilderBase &builder, llvm::AllocaInst &memory);
/// Whether two objects are known never to overlap, with no check at launch.
bool areApart(llvm::Value *one, llvm::Value *other);
/// Whether the language's rules on types keep two loads or stores apart.
bool typesDiffer(llvm::AAResults &aliases, const llvm::Instruction &one,
                 const llvm::Instruction &other);

/// Whether it is a call that may read more than its arguments point to, as a `pure` function may.
bool readsUnseenMemory(const llvm::Instruction &instruction);

/// Whether an instruction does something that `accessesOf` does not describe, or that another
/// thread could observe in the wrong order: printing, allocating, an atomic, a recursive call.
bool hasOpaqueEffect(const llvm::Instruction &instruction);

/// That different roots do not overlap, and that some loops' strides keep their iterations apart.
/// The fast version of a region takes this for granted, and the runtime checks it at each launch.
class Assumption {
public:
  explicit Assumption(bool isAllowed) : allowed(isAllowed) {}

  /// Asks to rely on it. Returns whether that is allowed.
  bool use() { return used = allowed; }
  /// Whether two accesses never touch the same byte, relying on it if that helps.
  bool keepsApart(llvm::AAResults &aliases, const Access &one, const Access &other);
  /// The same, with no appeal to their types.
  bool keepsObjectsApart(const Access &one, const Access &other);
  [[nodiscard]] bool isAllowed() const { return allowed; }
  [[nodiscard]] bool isUsed() const { return used; }

  /// The prologue has read these bytes of a root, so they too must be apart from what is written.
  void noteRead(ir::Root root, int64_t offset, int64_t bytes);

  llvm::MapVector<llvm::Value *, std::pair<int64_t, int64_t>> readRanges;
  /// The roots whose `readRanges` the host writes too, once the kernels have run.
  llvm::SmallPtrSet<llvm::Value *, 2> writtenOnHost;

private:
  bool allowed;
  bool used = false;
};

} // namespace accord::passes
