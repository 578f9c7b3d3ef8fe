#include "runtime/devices/cuda/copiers.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <emmintrin.h>

namespace accord::runtime::cuda {
namespace {

void copyPastCache(char *to, const char *from, uint64_t bytes) {
  const uint64_t whole = bytes - (bytes % sizeof(__m128i));
  for (uint64_t at = 0; at < whole; at += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i *>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i *>(from + at)));
  std::memcpy(to + whole, from + whole, bytes - whole);
  _mm_sfence();
}

} // namespace

Copiers::Copiers(unsigned threads) {
  while (helpers.size() + 1 < threads)
    helpers.emplace_back([this] { serve(); });
}

Copiers::~Copiers() {
  isClosing = true;
  ++bell;
  bell.notify_all();
  for (std::thread &helper : helpers)
    helper.join();
}

void Copiers::start(void *to, const void *from, uint64_t bytes, Reader reader, Pending &pending) {
  const uint64_t each = roundUp(divideUp(bytes, mostThreads), 4 * kibibyte);
  pending = divideUp(bytes, each);
  uint32_t next = offered;
  for (uint64_t at = 0; at < bytes; at += each)
    slices[next++ % slices.size()] = {static_cast<char *>(to) + at,
                                      static_cast<const char *>(from) + at,
                                      std::min(each, bytes - at), reader, &pending};
  offered = next;
  ++bell;
  bell.notify_all();
}

void Copiers::finish(const Pending &pending) {
  while (pending != 0)
    if (!copySlice())
      std::this_thread::yield();
}

bool Copiers::copySlice() {
  for (uint32_t next = taken; next != offered;) {
    if (!taken.compare_exchange_weak(next, next + 1))
      continue;
    const Slice slice = slices[next % slices.size()];
    if (slice.reader == Reader::Gpu)
      copyPastCache(slice.to, slice.from, slice.bytes);
    else
      std::memcpy(slice.to, slice.from, slice.bytes);
    --*slice.pending;
    return true;
  }
  return false;
}

/// Copies come in bursts, and a thread takes longer to wake than to copy a slice. So it stays awake
/// for a moment after each.
void Copiers::serve() {
  using namespace std::chrono;
  constexpr auto patience = microseconds(100);
  for (uint32_t rung = bell; !isClosing; rung = bell) {
    while (copySlice()) {
    }
    for (const auto limit = steady_clock::now() + patience;
         bell == rung && steady_clock::now() < limit;)
      std::this_thread::yield();
    bell.wait(rung);
  }
}

} // namespace accord::runtime::cuda
