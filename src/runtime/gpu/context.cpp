#include "runtime/gpu/context.h"

#include "runtime/data/declared.h"

#include <cstring>

namespace accord::runtime {
namespace {

using image::Kernel;

constexpr const char *scratchName = "(private copies and partial results)";

/// Lays a launch's kinds of scratch memory out in one block.
class Scratch {
public:
  uint64_t add(uint64_t bytesEach, uint64_t count) {
    return std::exchange(bytes, bytes + roundUp(bytesEach * count, 256));
  }

  uint64_t bytes = 0;
};

} // namespace

void Context::wait(Queue &queue, Lock &lock) {
  queues.wait(queue, &lock);
  services.collect(queue);
}

void Context::conclude(Queue &queue, Lock &lock) {
  if (queue.isSynchronous())
    wait(queue, lock);
}

void Context::applyDeclarations() {
  std::vector<Piece> pieces = declaredSince(declarationsSeen);
  if (pieces.empty()) [[likely]]
    return;
  unite(pieces);
  data.enter(pieces, Counter::Structured, queues[syncQueue]);
  queues.wait(queues[syncQueue]);
}

Address Context::ticket(Queue &queue) {
  Address &ticket = tickets[queue.index];
  if (ticket == 0) {
    ticket = data.allocate(ticketCount * sizeof(uint32_t), queue, scratchName);
    queues.zero(queue, Range::at(ticket, ticketCount * sizeof(uint32_t)), scratchName);
  }
  return ticket;
}

/// Successive loops mostly walk through the same arrays in the same order, so each would start with
/// what the cache has just dropped. Starting where the last one ended finds the cache full instead.
bool Context::runsBackwards(const Kernel &kernel, const abi::Launch &launch, Usage usage,
                            const Limits &limits) {
  if (!overflowsCache(launch, usage.bytesInReach, limits))
    return false;
  const bool isBackwards = cacheHoldsLastIterations && (kernel.flags & Kernel::Reversible) != 0;
  cacheHoldsLastIterations = !isBackwards;
  return isBackwards;
}

void Context::launch(const abi::Launch &launch, Usage usage, Queue &queue) {
  const CompiledFile &file = CompiledFile::of(*launch.module);
  if ((file.kernel(launch.kernel).flags & Kernel::Grid) != 0) {
    launchGrid(file, launch, queue);
    return;
  }
  if ((file.kernel(launch.kernel).flags & Kernel::Reduces) == 0 &&
      std::ranges::min(launch.count) == 0)
    return;
  const auto [chosen, function] = loader.choose(file, launch);
  const Kernel &kernel = *chosen;
  const Geometry geometry = kernel.hasShape()
                                ? geometryOfVariant(kernel, launch, function.limits)
                                : chooseGeometry(kernel.flags, launch, function.limits);

  const bool sharesResult = launch.resultBytes != 0 && queues.driver.seesStaging();
  const uint64_t teams =
      geometry.blocks() * ((kernel.flags & Kernel::Teams) != 0 ? geometry.block[1] : 1);
  Scratch scratch;
  const uint64_t threadMemory =
      scratch.add(launch.threadBytes, geometry.blocks() * volume(geometry.block));
  const uint64_t teamMemory = scratch.add(launch.teamBytes, teams);
  const uint64_t partials = scratch.add(launch.partialBytes, geometry.blocks());
  const uint64_t resultCopy = scratch.add(launch.resultBytes, sharesResult ? 0 : 1);
  const Address block = scratch.bytes != 0 ? data.allocate(scratch.bytes, queue, scratchName) : 0;

  const Range result = Range::at(addressOf(launch.result), launch.resultBytes);
  const Address shown = sharesResult ? queues.allocateStaging(result.size()) : block + resultCopy;
  if (sharesResult)
    std::memcpy(pointerTo(shown), launch.result, result.size());
  else if (!result.empty())
    queues.upload(queue, shown, result.begin, {result.size()}, "(results)");

  auto &header = *static_cast<abi::Header *>(launch.arguments);
  header = {};
  header.threadMemory = pointerTo(block + threadMemory);
  header.teamMemory = pointerTo(block + teamMemory);
  header.partials = pointerTo(block + partials);
  header.result = pointerTo(shown);
  if ((kernel.flags & Kernel::Reduces) != 0)
    header.ticket = std::bit_cast<uint32_t *>(ticket(queue));
  if ((kernel.flags & (Kernel::Prints | Kernel::Allocates)) != 0)
    header.services = std::bit_cast<abi::Services *>(services.prepare(queue, kernel.flags));
  if ((kernel.flags & Kernel::Reduces) != 0 && (sharesResult || usage.hasResultOnHost))
    header.finished = queues.expectSignal(queue);
  const bool isBackwards = runsBackwards(kernel, launch, usage, function.limits);
  const bool isSteered = (kernel.flags & Kernel::Reversible) != 0 && function.limits.hasWarps;
  run(kernel, function.handle, geometry, launch,
      isSteered ? std::optional<uint64_t>(isBackwards) : std::nullopt, queue);

  if (sharesResult)
    queues.deliverLater(queue, result, shown, shown);
  else if (!result.empty())
    queues.downloadNow(queue, result.begin, shown, {result.size()}, "(results)");
  if (block != 0)
    queues.release(block, &queue, scratchName);
}

void Context::launchGrid(const CompiledFile &file, const abi::Launch &launch, Queue &queue) {
  const auto [kernel, function] = loader.choose(file, launch);
  const Dispatch dispatch = checkGrid(*launch.grid, *launch.bounds, function.limits.chosen,
                                      kernel->function, queues.device.properties.name);
  if (volume(dispatch.grid) == 0)
    return;
  auto &header = *static_cast<abi::Header *>(launch.arguments);
  header = {};
  if ((kernel->flags & (Kernel::Prints | Kernel::Allocates)) != 0)
    header.services = std::bit_cast<abi::Services *>(services.prepare(queue, kernel->flags));
  submit(*kernel, function.handle, dispatch,
         {static_cast<const char *>(launch.arguments), kernel->argumentBytes}, queue);
}

void Context::submit(const Kernel &kernel, void *function, const Dispatch &dispatch,
                     std::string_view arguments, Queue &queue) {
  queues.submit(
      queue, {.name = kernel.name.c_str(), .grid = dispatch.grid, .block = dispatch.block}, [&] {
        queues.noteLaunch(queue, kernel);
        // An asynchronous queue is meant to get on with its work while the host does something
        // else.
        queues.driver.launch(queue.stream, function, dispatch, arguments,
                             queue.isSynchronous() && !queue.isExposed && !events::anyoneListens());
      });
}

void Context::run(const Kernel &kernel, void *function, const Geometry &geometry,
                  const abi::Launch &launch, std::optional<uint64_t> direction, Queue &queue) {
  auto &header = *static_cast<abi::Header *>(launch.arguments);
  // Counts through the launches like an odometer; nearly always there is one.
  for (size_t carry = 0; carry < geometry.grid.size();) {
    Shape grid = geometry.grid;
    for (size_t axis = 0; axis < grid.size(); ++axis) {
      uint64_t iterations = launch.count[axis] - header.first[axis];
      if (!geometry.strides) {
        iterations = std::min(iterations, uint64_t{grid[axis]} * geometry.block[axis]);
        grid[axis] = divideUp(iterations, geometry.block[axis]);
      }
      header.end[axis] = header.first[axis] + iterations;
    }
    std::string_view arguments(static_cast<const char *>(launch.arguments), kernel.argumentBytes);
    if (direction)
      arguments = steeredArguments.assign(arguments).append(
          reinterpret_cast<const char *>(&*direction), sizeof *direction);
    submit(kernel, function, {grid, geometry.block}, arguments, queue);
    for (carry = 0; carry < grid.size() && header.end[carry] == launch.count[carry]; ++carry)
      header.first[carry] = 0;
    if (carry < grid.size())
      header.first[carry] = header.end[carry];
  }
}

} // namespace accord::runtime
