#include "runtime/devices/cuda/replayer.h"
#include "runtime/error.h"

#include <cstring>
#include <utility>

namespace accord::runtime::cuda {
namespace {

/// A multiple of the usual lengths of a time step, so that one graph serves.
constexpr size_t longestBatch = 48;
/// Launching a graph costs about as much as this many kernels.
constexpr size_t shortestGraph = 4;
/// A longer time step must be cut at the same places each time, however its length divides. So one
/// launch in this many, chosen by its hash, ends a batch that is long enough.
constexpr size_t landmarkOneIn = 24;
constexpr size_t shortestCut = 16;
constexpr size_t mostGraphs = 256;
constexpr size_t mostRemembered = 4096;

struct Recorded {
  const LoadedKernel *kernel;
  Dispatch dispatch;
  uint64_t argumentBytes;
};

} // namespace

void KernelLaunch::submit(Handle stream) const {
  void *parameter = const_cast<char *>(arguments.data());
  submit(stream, &parameter);
}

void KernelLaunch::submit(Handle stream, void **parameters) const {
  const auto &[grid, block, cluster, sharedBytes] = dispatch;
  if (volume(cluster) == 1 && !kernel->waitsForItsTurn) {
    api.launchKernel(kernel->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                     sharedBytes, stream, parameters, nullptr);
    return;
  }
  // Clusters that started early would be packed into whatever room the kernel before had left.
  LaunchAttribute attribute =
      volume(cluster) > 1 ? LaunchAttribute{launchCluster, {cluster[0], cluster[1], cluster[2]}}
                          : LaunchAttribute{launchEarly, {1}};
  const LaunchConfig config{grid, block, sharedBytes, stream, &attribute, 1};
  api.launchKernelEx(&config, kernel->function, parameters, nullptr);
}

void Replayer::launch(Handle destination, const KernelLaunch &launch) {
  if (destination != stream)
    flush();
  if (count == 0) {
    batch.clear();
    hashes.clear();
  }
  stream = destination;
  const size_t start = batch.size();
  const Recorded recorded{launch.kernel, launch.dispatch, launch.arguments.size()};
  batch.append(reinterpret_cast<const char *>(&recorded), sizeof recorded).append(launch.arguments);
  const std::string_view latest = std::string_view(batch).substr(start);
  const size_t hash = std::hash<std::string_view>()(latest);
  hashes.push_back((count == 0 ? 0 : hashes.back() * 1000003) ^ hash);

  const bool wasHolding = count == 0 || isHolding;
  ++count;
  isHolding = wasHolding && knownStarts.contains(hashes.back());
  if (!isHolding)
    submitHeld(stream, wasHolding ? 0 : start);
  // A launch that has come before in the batch is part of a short step.
  if (count == longestBatch ||
      (count >= shortestCut && hash % landmarkOneIn == 0 && batch.find(latest) == start))
    endBatch();
}

void Replayer::submitHeld(Handle destination, size_t first) {
  for (size_t at = first; at < batch.size();) {
    Recorded recorded{};
    std::memcpy(&recorded, &batch[at], sizeof recorded);
    const std::string_view arguments(&batch[at + sizeof recorded], recorded.argumentBytes);
    KernelLaunch{recorded.kernel, recorded.dispatch, arguments}.submit(destination);
    at += sizeof recorded + arguments.size();
  }
}

void Replayer::endBatch() {
  const size_t length = std::exchange(count, 0);
  const bool wasHolding = std::exchange(isHolding, false);
  const auto known = graphs.find(hashes.back());
  if (wasHolding && known != graphs.end() && known->second.batch == batch) {
    api.graphLaunch(known->second.executable, stream);
    ++credit;
  } else {
    if (wasHolding)
      submitHeld(stream, 0);
    if (length >= shortestGraph && known == graphs.end())
      learn();
  }
}

/// Null if the driver cannot, as when memory is short; the launches then go on one at a time.
Handle Replayer::record() {
  if (recordingStream == nullptr)
    api.streamCreate(&recordingStream, streamNonBlocking);
  if (api.beginCapture.unchecked(recordingStream, captureRelaxed) != success)
    return nullptr;
  bool isWhole = true;
  try {
    submitHeld(recordingStream, 0);
  } catch (const Error &) {
    isWhole = false;
  }
  Handle graph = nullptr;
  Handle executable = nullptr;
  if (api.endCapture.unchecked(recordingStream, &graph) != success)
    return nullptr;
  isWhole = isWhole && api.graphInstantiate.unchecked(&executable, graph, 0) == success;
  api.graphDestroy(graph);
  return isWhole ? executable : nullptr;
}

/// Building a graph costs as much as launching its kernels a few times, so a program whose batches
/// come twice and then never again must soon stop paying for them.
void Replayer::learn() {
  constexpr int64_t replaysToRepay = 4;
  constexpr int64_t mostUnpaid = 32;
  if (seenOnce.size() == mostRemembered) {
    seenOnce.clear();
    credit = std::max(credit, replaysToRepay);
  }
  if (seenOnce.insert(hashes.back()).second || credit <= -replaysToRepay * mostUnpaid)
    return;
  credit -= replaysToRepay;
  if (graphs.size() == mostGraphs)
    forget();

  Handle executable = record();
  if (executable == nullptr)
    return;
  graphs.emplace(hashes.back(), Graph{executable, batch});
  knownStarts.insert(hashes.begin(), hashes.end());
}

void Replayer::forget() {
  for (const auto &[hash, graph] : std::exchange(graphs, {}))
    api.graphExecDestroy(graph.executable);
  knownStarts.clear();
}

void Replayer::close() {
  flush();
  forget();
  seenOnce.clear();
  if (recordingStream != nullptr)
    api.streamDestroy(std::exchange(recordingStream, nullptr));
}

} // namespace accord::runtime::cuda
