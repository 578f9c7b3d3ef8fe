#include "runtime/gpu/gpu_region.h"

#include "runtime/gpu/comparison.h"
#include "runtime/gpu/gpu_device.h"
#include "runtime/host.h"

#include <cstring>

namespace accord::runtime {

void GpuRegion::enter(Context &context, const abi::Directive &directive, QueueNumber number,
                      Lock &lock) {
  queue = number;
  ifPresent = (directive.flags & abi::Directive::IfPresent) != 0;
  isCompute = directive.construct == abi::Construct::Compute;
  hasWrittenValue = false;
  threadChangesAtStart = device.threadChanges;
  if (directive.dataCount == 0)
    return;
  scope.thread = std::this_thread::get_id();
  scope.isCompute = isCompute;
  device.scopes.push_back(&scope);
  context.data.collect(directive, scope.clauses);
  Queue &own = context.queues[queue];
  const uint64_t before = own.submitted;
  context.data.enter(scope.clauses, Counter::Structured, own);
  if (!isCompute && (own.submitted != before || own.isExposed))
    context.conclude(own, lock);
}

/// What a compute construct has copied in and left alone need not come back.
void GpuRegion::skipIdleCopies() {
  if (!isCompute || hasWrittenValue || device.threadChanges != threadChangesAtStart)
    return;
  for (Piece &piece : scope.clauses)
    if (piece.has(Piece::Created) && piece.has(Piece::CopiesIn) && piece.parts.empty() &&
        !binder.mayWrite(piece.range))
      piece.flags &= ~Piece::CopiesOut;
}

/// Such data is reset by each copy in, so the profiler must not advise keeping it on the device.
void GpuRegion::noteDoomedWrites() {
  for (const Scope *open : device.scopes)
    for (const Piece &piece : open->clauses)
      if (piece.has(Piece::Created) && piece.has(Piece::CopiesIn) && !piece.has(Piece::CopiesOut) &&
          binder.mayWrite(piece.range))
        events::note({.kind = Event::Free,
                      .name = piece.name,
                      .detail = "(changed, and not to be copied back)",
                      .device = device.label.c_str(),
                      .host = piece.range.begin});
}

Address GpuRegion::useDevice(Address host, const char *name) {
  return device.use([&](Context &context, Lock &) {
    PresentTable &table = context.data.table;
    if (Mapping *mapping = table.firstOverlapping(findByPointer(table, device.scopes, host)))
      return context.data.expose(*mapping, host);
    if (host != 0 && !ifPresent && !context.data.isExcused(host) &&
        !findDeviceMemory(context, host))
      fail(Id::NotPresent, name, device.label);
    return host;
  });
}

GpuRegion::Location GpuRegion::locate(Context &context, Range host) {
  const RootCopies::Copy *copy = binder.copies.find(host.begin);
  if (copy != nullptr && !copy->isShared)
    return {host.begin + copy->offset, true};
  if (copy != nullptr || context.data.isManaged(host.begin)) {
    context.queues.wait(context.queues[queue]);
    return {host.begin + (copy != nullptr ? copy->offset : 0), false};
  }
  context.queues.settle(host);
  return {host.begin, findDeviceMemory(context, host.begin).has_value()};
}

uint64_t GpuRegion::readValue(Context &context, Range host, uint64_t flags) {
  Queue &own = context.queues[queue];
  Mapping *mapping = context.data.table.containing(host);
  if (const RootCopies::Copy *copy = binder.copies.find(host.begin);
      mapping != nullptr && (copy == nullptr || !copy->need.isGathered)) {
    const auto attached = mapping->attachments.find(host.begin);
    if (attached != mapping->attachments.end() && (flags & abi::ReadPointer) != 0 &&
        (!mapping->hasMovedPointers ||
         context.data.read(*mapping, host, own) == attached->second.deviceValue))
      return attached->second.hostValue;
    return context.data.read(*mapping, host, own);
  }
  const Location location = locate(context, host);
  if (!location.isOnDevice)
    return host::read(location.address, host.size(), (flags & abi::ReadSpeculative) != 0);
  uint64_t value = 0;
  context.queues.downloadNow(own, addressOf(&value), location.address, {host.size()}, "(a value)");
  return value;
}

uint64_t GpuRegion::read(Address host, uint64_t bytes, uint64_t flags) {
  return device.use([&](Context &context, Lock &) {
    const uint64_t value = readValue(context, Range::at(host, bytes), flags);
    return (flags & abi::ReadPointer) != 0 ? context.data.toHost(value) : value;
  });
}

void GpuRegion::write(Address host, uint64_t bytes, uint64_t value) {
  device.use([&](Context &context, Lock &) {
    const Range range = Range::at(host, bytes);
    hasWrittenValue |= context.data.table.containing(range) != nullptr;
    RootCopies::Copy *copy = binder.copies.find(host);
    if (Mapping *mapping = context.data.table.containing(range);
        mapping != nullptr && (copy == nullptr || !copy->need.isGathered)) {
      context.data.write(*mapping, range, value, context.queues[queue]);
      return;
    }
    if (copy != nullptr)
      binder.copies.markWritten(*copy, range);
    if (const Location location = locate(context, range); location.isOnDevice)
      context.queues.upload(context.queues[queue], location.address, addressOf(&value), {bytes},
                            "(a value)");
    else
      std::memcpy(pointerTo(location.address), &value, bytes);
  });
}

void GpuRegion::repoint(Address host, Address from, Address to) {
  const std::optional<Address> value =
      device.use([&](Context &context, Lock &) -> std::optional<Address> {
        DeviceData &data = context.data;
        const Mapping *target = data.table.reachedOrEndedBy(to);
        const Address onDevice = to + (target != nullptr ? target->offset : 0);
        Mapping *holder = data.table.containing(Range::at(host, sizeof to));
        if (holder != nullptr &&
            (target != nullptr || (from != to && holder->attachments.contains(host)))) {
          data.repoint(*holder, host, {0, to, onDevice}, context.queues[queue]);
          hasWrittenValue = true;
          return std::nullopt;
        }
        // An object in memory from acc_malloc is the device's alone.
        const bool isTranslated =
            target != nullptr && !data.isManaged(host) && findDeviceMemory(context, host);
        return isTranslated ? onDevice : from != to ? std::optional(to) : std::nullopt;
      });
  if (value)
    write(host, sizeof *value, *value);
}

void GpuRegion::checkAttached(Address host, const char *name, bool isSure) {
  device.use([&](Context &context, Lock &) {
    DeviceData &data = context.data;
    const Range slot = Range::at(host, sizeof(Address));
    Mapping *holder = data.table.containing(slot);
    const bool isTrusted = holder != nullptr
                               ? holder->isSetByProgram || holder->attachments.contains(host) ||
                                     (!isSure && !holder->attachments.empty())
                               : !isSure && binder.copies.find(host) == nullptr;
    if (isTrusted || data.isManaged(host) || context.doubtedPointers.contains(name))
      return;
    // Asking the device means waiting for it, so the host's value goes first.
    const Address target = host::read(host, slot.size(), /*speculative=*/true);
    if (data.table.containing(target) == nullptr && binder.copies.find(target) == nullptr)
      return;
    if (holder != nullptr && data.read(*holder, slot, context.queues[queue]) != target) {
      holder->isSetByProgram = true;
      return;
    }
    if (isSure)
      fail(Id::PointerNotAttached, name, device.label);
    context.doubtedPointers.insert(name);
    report(explain::message(Id::PointerMayNotBeAttached, name, device.label));
  });
}

bool GpuRegion::bind(std::span<abi::Root> roots, bool wanted) {
  return device.use([&](Context &context, Lock &) {
    if (isJoined)
      return wanted && binder.bindInPlace(context, context.queues[queue], roots);
    return binder.bind(context, context.queues[queue], device.scopes, roots, wanted);
  });
}

Address GpuRegion::temporary(uint64_t bytes, const void *initial, const char *name) {
  return device.use([&](Context &context, Lock &) {
    Queue &own = context.queues[queue];
    const Address block = context.data.allocate(bytes, own, name);
    temporaries.push_back({block, name});
    if (initial != nullptr && bytes != 0)
      context.queues.upload(own, block, addressOf(initial), {bytes}, name, /*isPrivate=*/true);
    return block;
  });
}

void GpuRegion::start(Context &context, const abi::Launch &launch) {
  Queue &own = context.queues[queue];
  const std::unique_ptr<Comparison> comparison =
      isCompared(launch) ? std::make_unique<Comparison>(context, own, binder.copies, launch)
                         : nullptr;
  binder.forgetWritten(context, own);
  context.launch(launch, {binder.copies.hasShared(), binder.bytesInReach}, own);
  if (comparison == nullptr)
    return;
  if (launch.resultBytes != 0)
    context.queues.wait(own);
  comparison->check();
}

void GpuRegion::launch(const abi::Launch &launch) {
  device.use([&](Context &context, Lock &lock) {
    start(context, launch);
    if (launch.resultBytes != 0)
      context.wait(context.queues[queue], lock);
  });
}

void GpuRegion::launchAhead(const abi::Launch &launch) {
  device.use([&](Context &context, Lock &) {
    start(context, launch);
    resultsDue = context.queues[queue].submitted;
  });
}

void GpuRegion::collect() {
  device.use([&](Context &context, Lock &lock) {
    context.queues.waitThrough(context.queues[queue], resultsDue, lock);
    context.services.collect(context.queues[queue]);
  });
}

bool GpuRegion::step(const abi::Launch &launch) {
  if (queue != syncQueue || events::anyoneListens())
    return false;
  return device.use([&](Context &context, Lock &) {
    Queue &own = context.queues[queue];
    const std::span<const abi::Field> fields = fieldsOf(launch.arguments);
    std::array<Range, abi::Step::mostFields> arrays{};
    const std::span found(arrays.data(), fields.size());
    std::ranges::transform(fields, found.begin(), [&](const abi::Field &field) {
      return binder.arrayOf(addressOf(field.memory));
    });
    if (own.isExposed || binder.mayReachHostMemory() || std::ranges::any_of(found, &Range::empty))
      return false;
    binder.forgetWritten(context, own);
    return context.stepper.take(launch, found, own);
  });
}

uint64_t GpuRegion::extent(Address memory) {
  return device.use([&](Context &context, Lock &) -> uint64_t {
    const Mapping *mapping = context.data.table.onDevice(memory);
    return mapping != nullptr ? mapping->device().within({memory, UINT64_MAX}).size() : 0;
  });
}

Device *GpuRegion::leave(bool mayRun) {
  return device.use([&](Context &context, Lock &lock) -> Device * {
    mayRun = mayRun && !binder.mayReachHostMemory();
    Queue &own = context.queues[queue];
    const uint64_t before = own.submitted;
    skipIdleCopies();
    if (events::anyoneListens() && events::areTimed())
      noteDoomedWrites();
    binder.release(context, own);
    context.data.leave(scope.clauses, Counter::Structured, false, own);
    for (const Temporary &temporary : temporaries)
      context.queues.release(temporary.block, &own, temporary.name);
    scope.clauses.clear();
    std::erase(device.scopes, &scope);
    temporaries.clear();
    device.regions.give(*this);
    if (mayRun && own.isSynchronous() && !own.isExposed && own.deliveries.empty() &&
        own.lastUpload <= own.completed && !events::anyoneListens())
      return &device;
    // A data construct that has copied nothing has nothing to wait for.
    if (isCompute || own.submitted != before || own.isExposed)
      context.conclude(own, lock);
    return nullptr;
  });
}

} // namespace accord::runtime
