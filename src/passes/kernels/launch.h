// Turns the call of an outlined function into an ir::Kernel and a call of accord_launch.

#pragma once

#include "ir/kernel.h"
#include "ir/reporter.h"

#include <llvm/ADT/StringMap.h>

namespace accord::passes {

/// The sizes in an abi::Launch, as values of the host.
struct Geometry {
  explicit Geometry(llvm::IRBuilderBase &builder);

  /// Replaces the call with one that carries the values, so that they follow the code as it moves.
  [[nodiscard]] llvm::CallInst *attachTo(llvm::CallInst *call) const;

  std::array<llvm::Value *, 3> count{};
  llvm::Value *teamCount;
  llvm::Value *work;
  llvm::Value *threadBytes;
  llvm::Value *teamBytes;
  llvm::Value *partialBytes;
};

struct PendingLaunch {
  llvm::CallInst *call;
  image::Kernel description;
  ir::Location location;
  /// For a Grid kernel, the addresses of its abi::Grid and its abi::Bounds.
  llvm::Value *grid = nullptr;
  llvm::Value *bounds = nullptr;
  /// For a Steps kernel, stands for whether the runtime has taken the step.
  llvm::Instruction *isTaken = nullptr;
};

/// The kernels of one module.
class KernelTable {
public:
  explicit KernelTable(llvm::Module &module) : module(module) {}

  /// An argument in `hostMemory` is copied to the kernel and back.
  void launch(const PendingLaunch &pending, llvm::Value *region,
              const llvm::SmallPtrSetImpl<llvm::Value *> &hostMemory, ir::Reporter &reporter);

  std::vector<ir::Kernel> kernels;
  /// The abi::Module that launches point to. It has no value until the targets have run.
  llvm::GlobalVariable *record = nullptr;

private:
  std::string uniqueName(const image::Kernel &description);

  llvm::Module &module;
  llvm::StringMap<unsigned> names;
};

} // namespace accord::passes
