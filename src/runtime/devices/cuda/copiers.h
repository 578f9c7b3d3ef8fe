// Threads that share the work of memcpy. One thread at a time gives them work.

#pragma once

#include "runtime/range.h"

#include <array>
#include <atomic>
#include <thread>
#include <vector>

namespace accord::runtime::cuda {

class Copiers {
public:
  /// Counts the slices of a copy that are not done.
  using Pending = std::atomic<uint32_t>;
  /// The most copies that may be unfinished at once.
  static constexpr size_t mostCopies = 16;

  static constexpr unsigned mostThreads = 12;

  /// Who reads the bytes next. Those for the GPU go past the cache, from which it is slow to read.
  enum class Reader : uint8_t { Host, Gpu };

  /// The thread that gives the work counts as one of them.
  explicit Copiers(unsigned threads);
  ~Copiers();
  /// For the GPU, `to` must be aligned to a page.
  void start(void *to, const void *from, uint64_t bytes, Reader reader, Pending &pending);
  /// Helps until the copy is done.
  void finish(const Pending &pending);

private:
  struct Slice {
    char *to;
    const char *from;
    uint64_t bytes;
    Reader reader;
    Pending *pending;
  };

  /// Returns false if there was none to take.
  bool copySlice();
  void serve();

  /// Slice number `n` is at `n % size`. Those from `taken` up to `offered` await a thread.
  std::array<Slice, std::bit_ceil(mostCopies *mostThreads)> slices{};
  alignas(64) std::atomic<uint32_t> offered = 0;
  alignas(64) std::atomic<uint32_t> taken = 0;
  /// Changes whenever a sleeping helper should look again.
  alignas(64) std::atomic<uint32_t> bell = 0;
  std::atomic<bool> isClosing = false;
  std::vector<std::thread> helpers;
};

} // namespace accord::runtime::cuda
