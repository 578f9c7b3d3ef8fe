#include "runtime/devices/cuda/stager.h"

#include "runtime/host.h"

#include <cstring>
#include <utility>

namespace accord::runtime::cuda {
namespace {

constexpr unsigned mostLanes = 8;
constexpr uint64_t bufferBytes = 2 * mebibyte;
constexpr uint64_t smallestChunk = 256 * kibibyte;

} // namespace

Stager::Stager(Handle context) : context(context), lanes(std::min(host::coreCount(), mostLanes)) {
  api.memHostAlloc(&memory, lanes.size() * 2 * bufferBytes, 0);
  char *next = static_cast<char *>(memory);
  for (Lane &lane : lanes) {
    for (Buffer &buffer : lane.buffers) {
      buffer.memory = std::exchange(next, next + bufferBytes);
      api.eventCreate(&buffer.done, eventNoTiming);
    }
  }
}

Stager::~Stager() {
  isClosing = true;
  ++round;
  round.notify_all();
  for (std::thread &helper : helpers)
    helper.join();
}

void Stager::close() {
  for (const Lane &lane : lanes)
    for (const Buffer &buffer : lane.buffers)
      api.eventDestroy(buffer.done);
  api.memFreeHost(memory);
}

void Stager::upload(Handle stream, Address device, Address host, uint64_t bytes) {
  run({true, stream, device, host, bytes});
}

void Stager::download(Handle stream, Address host, Address device, uint64_t bytes) {
  run({false, stream, device, host, bytes});
}

void Stager::run(Transfer next) {
  while (helpers.size() + 1 < lanes.size())
    helpers.emplace_back([this, &lane = lanes[helpers.size() + 1]] { serve(lane); });
  transfer = next;
  transfer.chunkBytes =
      std::clamp(std::bit_floor(next.bytes / (lanes.size() * 4)), smallestChunk, bufferBytes);
  claimed = 0;
  working = helpers.size();
  ++round;
  round.notify_all();
  work(lanes.front());
  for (uint32_t left = working; left != 0; left = working)
    working.wait(left);

  std::exception_ptr failure;
  for (Lane &lane : lanes)
    if (lane.failure)
      failure = std::exchange(lane.failure, nullptr);
  if (failure)
    std::rethrow_exception(failure);
}

void Stager::serve(Lane &lane) {
  for (uint32_t seen = 0;; ++seen) {
    round.wait(seen);
    if (isClosing)
      return;
    work(lane);
    if (--working == 0)
      working.notify_one();
  }
}

void Stager::work(Lane &lane) try {
  api.ctxSetCurrent(context);
  if (transfer.isUpload)
    uploadChunks(lane);
  else
    downloadChunks(lane);
} catch (...) {
  lane.failure = std::current_exception();
}

Range Stager::claim() {
  return Range::at(claimed.fetch_add(transfer.chunkBytes), transfer.chunkBytes)
      .within({0, transfer.bytes});
}

void Stager::uploadChunks(Lane &lane) {
  for (Range chunk = claim(); !chunk.empty(); chunk = claim()) {
    const Buffer &buffer = lane.buffers.front();
    api.eventSynchronize(buffer.done);
    std::memcpy(buffer.memory, pointerTo(transfer.host + chunk.begin), chunk.size());
    api.memcpyHtoDAsync(transfer.device + chunk.begin, buffer.memory, chunk.size(),
                        transfer.stream);
    api.eventRecord(buffer.done, transfer.stream);
    std::swap(lane.buffers.front(), lane.buffers.back());
  }
}

void Stager::downloadChunks(Lane &lane) {
  const auto fetchInto = [&](const Buffer &buffer) {
    const Range chunk = claim();
    if (!chunk.empty()) {
      // An upload on another stream may still be reading it.
      api.eventSynchronize(buffer.done);
      api.memcpyDtoHAsync(buffer.memory, transfer.device + chunk.begin, chunk.size(),
                          transfer.stream);
      api.eventRecord(buffer.done, transfer.stream);
    }
    return chunk;
  };
  for (Range chunk = fetchInto(lane.buffers.front()); !chunk.empty();) {
    const Range next = fetchInto(lane.buffers.back());
    api.eventSynchronize(lane.buffers.front().done);
    std::memcpy(pointerTo(transfer.host + chunk.begin), lane.buffers.front().memory, chunk.size());
    std::swap(lane.buffers.front(), lane.buffers.back());
    chunk = next;
  }
}

} // namespace accord::runtime::cuda
