// Launches that come again and again, with the same arguments, go to the GPU as one graph. A launch
// costs the host about three microseconds, and a kernel in a graph costs it nothing.
//
// Launches are cut into batches, which end at a fixed length, at a launch that serves as a
// landmark, or at any other use of the stream. A batch that is seen twice becomes a graph. From
// then on, launches that could be the start of a known batch are held back, until they complete it
// or turn out not to.

#pragma once

#include "runtime/devices/cuda/cuda_api.h"
#include "runtime/gpu/geometry.h"

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace accord::runtime::cuda {

struct LoadedKernel {
  Handle function = nullptr;
  /// Its first instruction waits for the kernel before it, so it may be started early.
  bool waitsForItsTurn = false;
};

struct KernelLaunch {
  const LoadedKernel *kernel;
  Dispatch dispatch;
  std::string_view arguments;

  void submit(Handle stream) const;
  /// With the address of each of the kernel's parameters, in place of `arguments`.
  void submit(Handle stream, void **parameters) const;
};

class Replayer {
public:
  /// The launch may be held back until `flush`.
  void launch(Handle destination, const KernelLaunch &launch);
  void flush() {
    if (count != 0)
      endBatch();
  }
  void close();

private:
  struct Graph {
    Handle executable;
    std::string batch;
  };

  void endBatch();
  void submitHeld(Handle destination, size_t first);
  Handle record();
  void learn();
  void forget();

  Handle stream = nullptr;
  /// The launches of the present batch, one after another, and a hash of them at each length.
  std::string batch;
  std::vector<size_t> hashes;
  size_t count = 0;
  bool isHolding = false;

  std::unordered_set<size_t> seenOnce;
  std::unordered_set<size_t> knownStarts;
  std::unordered_map<size_t, Graph> graphs;
  Handle recordingStream = nullptr;
  /// Graphs that were replayed pay for those that are built; see `learn`.
  int64_t credit = 8;
};

} // namespace accord::runtime::cuda
