// A region may choose among a few pointers in objects as it runs: `(odd ? u : v)[i]`, or
// `f[t % 2][i]`. If the host reads them all, the region can choose among roots instead.

#pragma once

#include "ir/analyses.h"
#include "passes/regions/fields.h"

namespace accord::passes {

/// The loads of pointers that the region follows, or measures against what it follows. Any other
/// pointer is only data, and keeps its value.
llvm::SmallVector<llvm::LoadInst *> readsOfDeviceAddresses(llvm::Function &region,
                                                           llvm::ArrayRef<Access> accesses);

class Choice {
public:
  /// Nothing, unless `load` takes a pointer from one of a few fields.
  static std::optional<Choice> madeBy(llvm::LoadInst &load, llvm::ScalarEvolution &evolution);

  /// Returns what takes the place of the load. No field may change while the region runs.
  llvm::Value *amongRoots(FieldReader &reader);

  llvm::SmallVector<Field, 4> fields;

private:
  /// An address that is a field, or that comes to one of several others.
  struct Step {
    std::optional<Field> field;
    /// What picks among the options, counting up from `firstIndex`. Without one, the address's base
    /// does: a select or a phi.
    llvm::Value *index = nullptr;
    int64_t firstIndex = 0;
    llvm::SmallVector<Displaced, 2> options;
  };

  Choice(llvm::LoadInst &load, llvm::ScalarEvolution &evolution);
  bool explore(const Displaced &address);
  bool listIndices(const Displaced &address, size_t which, Step &step) const;
  llvm::Value *choose(const Displaced &address, llvm::Instruction *before, FieldReader &reader);
  llvm::Value *select(llvm::Value *condition, llvm::Value *one, llvm::Value *other,
                      llvm::Instruction *before) const;

  llvm::LoadInst *load;
  llvm::ScalarEvolution *evolution;
  ir::Prologue prologue;
  std::map<Displaced, Step> steps;
  /// For selects and phis.
  std::map<Displaced, llvm::Value *> twins;
};

} // namespace accord::passes
