// Copies large blocks of ordinary memory several times faster than the driver does.
//
// A GPU copies only to and from page-locked memory, so the driver passes other memory through a
// buffer of its own, on one thread, and that thread's memcpy is the limit. Here the bytes pass
// through a ring of page-locked buffers, and several threads fill or drain some while the GPU is
// busy with others. Only the calling thread talks to the driver.

#pragma once

#include "runtime/devices/cuda/copiers.h"
#include "runtime/devices/cuda/cuda_api.h"

namespace accord::runtime::cuda {

class Stager {
public:
  /// Below this, the threads save less than they cost.
  static constexpr uint64_t leastBytes = 512 * kibibyte;

  /// The context is current in every call.
  Stager();
  /// Gives the buffers back to the driver.
  void close();
  /// Returns once the host's bytes have been read.
  void upload(Handle stream, Address device, Address host, uint64_t bytes);
  /// Returns once the host's bytes have been written.
  void download(Handle stream, Address host, Address device, uint64_t bytes);

private:
  struct Buffer {
    char *memory = nullptr;
    /// Recorded after the GPU's last use of the memory.
    Handle done = nullptr;
    Copiers::Pending pending = 0;
  };

  /// Gives each chunk a buffer, and calls `begin` and then `end` with the buffer and the chunk's
  /// offsets. The first keeps a few chunks ahead of the second.
  void pipe(uint64_t bytes, uint64_t smallestChunk, const auto &begin, const auto &end);

  void *memory = nullptr;
  std::array<Buffer, 12> buffers;
  uint64_t buffersUsed = 0;
  Copiers copiers;
};

} // namespace accord::runtime::cuda
