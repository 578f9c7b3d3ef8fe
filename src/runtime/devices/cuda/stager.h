// Copies large blocks of ordinary memory several times faster than the driver does.
//
// A GPU copies only to and from page-locked memory, so the driver passes other memory through a
// buffer of its own, on one thread, and that thread's memcpy is the limit. Here several threads
// take the chunks in turn. Each has two page-locked buffers, and fills or drains one while the GPU
// is busy with the other.

#pragma once

#include "runtime/devices/cuda/cuda_api.h"

#include <array>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace accord::runtime::cuda {

class Stager {
public:
  /// Below this, waking the threads costs more than they save.
  static constexpr uint64_t leastBytes = mebibyte;

  /// The context is current in every call.
  explicit Stager(Handle context);
  ~Stager();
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
  };
  struct Lane {
    std::array<Buffer, 2> buffers;
    std::exception_ptr failure;
  };
  struct Transfer {
    bool isUpload = false;
    Handle stream = nullptr;
    Address device = 0;
    Address host = 0;
    uint64_t bytes = 0;
    uint64_t chunkBytes = 0;
  };

  void run(Transfer next);
  void serve(Lane &lane);
  void work(Lane &lane);
  /// The offsets of a chunk that no other thread has; empty when there are no more.
  Range claim();
  void uploadChunks(Lane &lane);
  void downloadChunks(Lane &lane);

  Handle context;
  void *memory = nullptr;
  /// The first is the calling thread's.
  std::vector<Lane> lanes;
  std::vector<std::thread> helpers;
  Transfer transfer;
  std::atomic<uint64_t> claimed = 0;
  std::atomic<uint32_t> round = 0;
  std::atomic<uint32_t> working = 0;
  bool isClosing = false;
};

} // namespace accord::runtime::cuda
