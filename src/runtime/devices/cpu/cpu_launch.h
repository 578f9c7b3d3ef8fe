// Runs one kernel on the CPU.

#pragma once

#include "runtime/device.h"

#include <cstdlib>
#include <memory>

namespace accord::runtime::cpu {

struct FreeBuffer {
  void operator()(char *memory) const { std::free(memory); }
};
/// Host memory that is aligned for any vector.
using Buffer = std::unique_ptr<char, FreeBuffer>;
/// Null if there is no room.
Buffer allocateBuffer(uint64_t bytes);

/// Memory that one launch after another uses.
class Scratch {
public:
  char *reserve(uint64_t bytes);
  /// Lets go of it if it is large.
  void shrink();

private:
  Buffer memory;
  uint64_t capacity = 0;
};

void launchKernel(const Device &device, const abi::Launch &launch, Scratch &scratch);

/// Whether this thread is running a kernel for the multicore device.
bool isInMulticoreKernel();
/// "x86-64", "x86-64-v3" or "x86-64-v4".
const char *processorLevel();

} // namespace accord::runtime::cpu
