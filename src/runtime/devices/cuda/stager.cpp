#include "runtime/devices/cuda/stager.h"

#include "runtime/host.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace accord::runtime::cuda {
namespace {

constexpr uint64_t bufferBytes = 2 * mebibyte;
/// Each chunk costs the GPU about as much as 100 KiB more. The threads are slower to drain a buffer
/// than to fill one, and nothing hides the last.
constexpr uint64_t smallestUpload = 512 * kibibyte;
constexpr uint64_t smallestDownload = 256 * kibibyte;
constexpr uint64_t chunksAhead = 6;

} // namespace

Stager::Stager() : copiers(std::min(host::coreCount(), Copiers::mostThreads)) {
  static_assert(std::tuple_size_v<decltype(buffers)> <= Copiers::mostCopies);
  api.memHostAlloc(&memory, buffers.size() * bufferBytes, 0);
  char *next = static_cast<char *>(memory);
  for (Buffer &buffer : buffers) {
    buffer.memory = std::exchange(next, next + bufferBytes);
    api.eventCreate(&buffer.done, eventNoTiming);
  }
}

void Stager::close() {
  for (const Buffer &buffer : buffers)
    api.eventDestroy(buffer.done);
  api.memFreeHost(memory);
}

void Stager::pipe(uint64_t bytes, uint64_t smallestChunk, const auto &begin, const auto &end) {
  const uint64_t chunkBytes = std::clamp(std::bit_floor(bytes / 8), smallestChunk, bufferBytes);
  const uint64_t chunks = divideUp(bytes, chunkBytes);
  const uint64_t first = std::exchange(buffersUsed, buffersUsed + chunks);
  const auto bufferOf = [&](uint64_t chunk) -> Buffer & {
    return buffers[(first + chunk) % buffers.size()];
  };
  const auto offsetsOf = [&](uint64_t chunk) {
    return Range::at(chunk * chunkBytes, chunkBytes).within({0, bytes});
  };
  const auto finishCopying = [&] {
    for (const Buffer &buffer : buffers)
      copiers.finish(buffer.pending);
  };
  try {
    for (uint64_t begun = 0, ended = 0; ended < chunks; ++ended) {
      for (; begun < std::min(chunks, ended + chunksAhead); ++begun) {
        Buffer &buffer = bufferOf(begun);
        copiers.finish(buffer.pending);
        api.eventSynchronize(buffer.done);
        begin(buffer, offsetsOf(begun));
      }
      end(bufferOf(ended), offsetsOf(ended));
    }
  } catch (...) {
    finishCopying();
    throw;
  }
  finishCopying();
}

void Stager::upload(Handle stream, Address device, Address host, uint64_t bytes) {
  pipe(
      bytes, smallestUpload,
      [&](Buffer &buffer, Range chunk) {
        copiers.start(buffer.memory, pointerTo(host + chunk.begin), chunk.size(),
                      Copiers::Reader::Gpu, buffer.pending);
      },
      [&](Buffer &buffer, Range chunk) {
        copiers.finish(buffer.pending);
        api.memcpyHtoDAsync(device + chunk.begin, buffer.memory, chunk.size(), stream);
        api.eventRecord(buffer.done, stream);
      });
}

void Stager::download(Handle stream, Address host, Address device, uint64_t bytes) {
  pipe(
      bytes, smallestDownload,
      [&](Buffer &buffer, Range chunk) {
        api.memcpyDtoHAsync(buffer.memory, device + chunk.begin, chunk.size(), stream);
        api.eventRecord(buffer.done, stream);
      },
      [&](Buffer &buffer, Range chunk) {
        api.eventSynchronize(buffer.done);
        copiers.start(pointerTo(host + chunk.begin), buffer.memory, chunk.size(),
                      Copiers::Reader::Host, buffer.pending);
      });
}

} // namespace accord::runtime::cuda
