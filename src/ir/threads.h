// What the kernels of <accord/accord.hpp> look like in IR. The headers call functions that have no
// body, and each target gives those their meaning.
//
// A region that calls accord_run_as_grid is one kernel, which every thread of a grid runs whole.

#pragma once

#include "image/abi.h"

#include <llvm/IR/IRBuilder.h>

namespace accord::ir {

enum class Primitive : uint8_t {
  // `i32 (axis)`.
  ThreadInBlock,
  BlockInGrid,
  BlockSize,
  GridSize,
  BlockBarrier,
  WarpBarrier,
  /// `ptr (own, rank)`: the same shared memory in another block of the cluster.
  ClusterShared,
  /// `i32 (device type, least architecture)`.
  RunsOn,
  /// A call of accord_inline_ptx, or the assembly that it has become.
  InlinePtx,
};

std::optional<Primitive> primitiveOf(const llvm::Value *value);
/// Whether it is a call of one of the first four.
bool asksForPlace(const llvm::Value *value);
llvm::SmallVector<llvm::CallInst *> callsOf(llvm::Function &function, Primitive primitive);
/// The attribute of a call of assembly that is PTX.
inline constexpr const char *ptxAttribute = "accord-ptx";

/// Answers the function's questions of what it runs on, and drops the code that cannot. For NVIDIA
/// GPUs, those about architectures after `architecture` stay open unless it `isExact`. Returns
/// whether it answered any.
bool specializeFor(llvm::Function &function, abi::DeviceType type, unsigned architecture = 0,
                   bool isExact = true);

/// Memory that a block shares is a global in this address space.
inline constexpr unsigned blockAddressSpace = 3;
/// The one whose size the launch gives. It is only declared.
inline constexpr const char *dynamicSharedName = "accord_dynamic_shared_memory";
llvm::GlobalVariable *dynamicSharedMemory(llvm::Module &module);
llvm::GlobalVariable *createSharedMemory(llvm::Module &module, uint64_t bytes, uint64_t alignment);
bool isSharedMemory(const llvm::Value *value);

/// The function attribute of a region that parallel_for or launch made.
inline constexpr const char *fromHeadersAttribute = "accord-from-headers";
/// The function attribute of a region that runs as a grid, and of its kernel. Its value is the
/// number of the region's parameter that holds the address of the abi::Grid.
inline constexpr const char *gridAttribute = "accord-grid";

/// What the attributes of a kernel's source ask for.
struct KernelAttributes {
  /// Each is zero if it was not given.
  uint64_t threads = 0;
  uint64_t leastBlocks = 0;
  std::array<uint64_t, 3> cluster{};
  uint64_t clusterBlocks = 0;

  static KernelAttributes of(const llvm::Function &function);
  void putOn(llvm::Function &function) const;
  [[nodiscard]] abi::Bounds bounds() const;
};

} // namespace accord::ir
