// A GPU between its start and its shutdown. Its device's lock is held around every use.

#pragma once

#include "runtime/gpu/device_data.h"
#include "runtime/gpu/loader.h"
#include "runtime/gpu/queues.h"
#include "runtime/gpu/services.h"
#include "runtime/gpu/stepper.h"

#include <memory>
#include <optional>
#include <set>
#include <string>

namespace accord::runtime {

class Context {
public:
  Context(Driver &driver, const Device &device)
      : queues(driver, device), data(queues), services(queues, data), loader(driver, device),
        stepper(queues, loader) {}

  /// A wait that the program asked for, so kernels' output appears.
  void wait(Queue &queue, Lock &lock);
  /// Ends a directive or a routine, which waits if it is synchronous.
  void conclude(Queue &queue, Lock &lock);
  void applyDeclarations();
  /// What a region knows of its launches.
  struct Usage {
    bool hasResultOnHost = false;
    uint64_t bytesInReach = 0;
  };
  /// Its results arrive by the next wait.
  void launch(const abi::Launch &launch, Usage usage, Queue &queue);
  /// The first of the queue's `ticketCount` counters, which are zero between kernels.
  Address ticket(Queue &queue);
  static constexpr unsigned ticketCount = 1024;

  Queues queues;
  DeviceData data;
  Services services;
  Loader loader;
  Stepper stepper;
  /// The names of the pointers that have had their warning for not being attached.
  std::set<const char *> doubtedPointers;
  /// What the program holds of this context learns from this that it has been shut down.
  const std::shared_ptr<void> lifetime = std::make_shared<char>();

private:
  void launchGrid(const CompiledFile &file, const abi::Launch &launch, Queue &queue);
  void submit(const image::Kernel &kernel, void *function, const Dispatch &dispatch,
              std::string_view arguments, Queue &queue);
  bool runsBackwards(const image::Kernel &kernel, const abi::Launch &launch, Usage usage,
                     const Limits &limits);
  void run(const image::Kernel &kernel, void *function, const Geometry &geometry,
           const abi::Launch &launch, std::optional<uint64_t> direction, Queue &queue);

  std::array<Address, Queues::count> tickets{};
  size_t declarationsSeen = 0;
  /// Where the last kernel that filled the GPU's cache ended.
  bool cacheHoldsLastIterations = false;
  std::string steeredArguments;
};

} // namespace accord::runtime
