// The places in objects that the host can name before a region starts, and reads of them.

#pragma once

#include "passes/analysis/accesses.h"

#include <map>

namespace accord::passes {

/// Indices, each with the bytes that one step of it moves.
using Indices = llvm::SmallVector<std::pair<llvm::Value *, int64_t>, 1>;

/// An address, as a pointer and a distance from it: `offset`, plus what the indices add.
struct Displaced {
  llvm::Value *base;
  int64_t offset = 0;
  Indices indices{};

  /// The same address, from the first pointer that is not itself an offset from another.
  [[nodiscard]] Displaced fromOrigin(const llvm::DataLayout &layout) const;
  bool operator==(const Displaced &) const = default;
  bool operator<(const Displaced &other) const {
    return std::tie(base, offset, indices) < std::tie(other.base, other.offset, other.indices);
  }
};

/// A place at a distance from a root.
struct Field {
  ir::Root root;
  int64_t offset;
  int64_t bytes;
  Indices indices;

  /// Whether the two lie side by side in one object, given that their indices do not change.
  [[nodiscard]] bool isBeside(const Field &other) const;
};

std::optional<Field> fieldOf(const Access &access);

/// Clang moves a struct that holds one pointer as an integer.
bool holdsPointer(const llvm::LoadInst &load);
/// The load that has given an object's address, if one has.
llvm::LoadInst *loadOf(llvm::Value *object);
/// Whether an access is known to move a pointer, alone or in a struct.
bool isOfPointers(const Access &access);
/// Whether an access may read or write a pointer that lies in `object`. Numbers are taken not to be
/// stored over pointers.
bool mayMovePointerIn(const Access &access, const llvm::Value &object);

/// Reads fields in the prologue.
class FieldReader {
public:
  FieldReader(llvm::Function &region, Assumption &assumption)
      : prologue(region), assumption(assumption) {}

  /// For `load`, which the checker names.
  llvm::Value *readNumber(const Field &field, const llvm::LoadInst &load);
  /// The pointer becomes a root. With no `load`, the region may have no use for it.
  ir::Root readPointer(const Field &field, const llvm::LoadInst *load = nullptr);

private:
  llvm::Value *read(const Field &field, llvm::Type *type);
  void noteRead(const Field &field, llvm::Value *host);

  ir::Prologue prologue;
  Assumption &assumption;
  std::map<std::tuple<llvm::Value *, int64_t, Indices, llvm::Type *>, llvm::Value *> known;
};

} // namespace accord::passes
