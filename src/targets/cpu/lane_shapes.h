// How the values of a function differ from one vector lane to the next, and where lanes part.

#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace accord::targets::cpu {

/// A conditional branch. It either repeats a loop and is its only way out, or may skip some code.
struct Fork {
  llvm::BranchInst *branch;
  /// The successor that the lanes take which do not skip or leave.
  unsigned onwards;
  /// The loop that it repeats, if any.
  llvm::Loop *loop;

  [[nodiscard]] llvm::BasicBlock *inside() const { return branch->getSuccessor(onwards); }
  /// Where all the lanes are together again. At most one other block leads there.
  [[nodiscard]] llvm::BasicBlock *join() const { return branch->getSuccessor(1 - onwards); }
};

class LaneShapes {
public:
  /// Rebuilds the function's control flow out of Forks. `lane` stands for the number of the lane.
  LaneShapes(llvm::Function &function, llvm::Instruction &lane);

  /// Nothing else may be asked unless this holds.
  [[nodiscard]] bool isStructured() const { return hasOnlyForks; }

  [[nodiscard]] bool isUniform(const llvm::Value *value) const { return strideOf(value) == 0; }
  /// Whether neighbouring lanes of a load or a store touch neighbouring elements.
  [[nodiscard]] bool isContiguous(const llvm::Instruction &access) const;
  /// What each lane adds to the value of the lane before, if that is a constant.
  [[nodiscard]] std::optional<int64_t> strideOf(const llvm::Value *value) const;
  /// The fork that ends the block, if the lanes may disagree about it.
  [[nodiscard]] const Fork *partingAt(const llvm::BasicBlock *block) const;
  /// The fork that the lanes parted at, if they meet again in this block.
  [[nodiscard]] const Fork *joiningAt(const llvm::BasicBlock *block) const;

  llvm::Function &function;
  llvm::Instruction &lane;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;

private:
  bool findForks();
  void findStrides();
  [[nodiscard]] std::optional<int64_t> strideOfPhi(const llvm::PHINode &phi) const;
  [[nodiscard]] std::optional<int64_t> computeStride(const llvm::Instruction &instruction) const;

  llvm::DenseMap<const llvm::BasicBlock *, Fork> forks;
  llvm::DenseMap<const llvm::Value *, std::optional<int64_t>> strides;
  bool hasOnlyForks = false;
};

} // namespace accord::targets::cpu
