#include "runtime/gpu/binder.h"

#include "runtime/data/overlap.h"
#include "runtime/gpu/managed_heap.h"
#include "runtime/host.h"

#include <ranges>

namespace accord::runtime {

using abi::Root;

namespace {

/// The bounds may take in bytes that the region never touches.
bool isLoose(const Root &root) { return has(root, Root::Loose); }

/// Memory that the host sees only through the runtime.
std::optional<Range> findInPools(const Queues &queues, Address address) {
  const std::optional<Range> block = queues.memory.blockAt(address);
  return block ? block : queues.staging.blockAt(address);
}

/// The bytes of `memory` that the root may touch.
Range touchedIn(Range memory, const Root &root) {
  return has(root, Root::Bounded) ? boundsOf(root).within(memory) : memory;
}

/// The hull of the sections of an array that a construct of this thread names.
Range namedIn(const Scope &scope, Address array) {
  Range named;
  if (scope.thread == std::this_thread::get_id())
    for (const Piece &piece : scope.clauses)
      if (piece.base == array && piece.has(Piece::Counted))
        named = named.hull(piece.range);
  return named;
}

/// What a region uses of a variable that is present in several parts. The sections that its own
/// clauses leave out may be at work on other queues, and a gathered copy would undo that work.
Range partInUse(PresentTable &table, Scopes scopes, Range variable) {
  bool isOneArray = true;
  table.forEachOverlapping(variable,
                           [&](const Mapping &part) { isOneArray &= part.base == variable.begin; });
  for (const Scope *scope : scopes)
    if (const Range named = namedIn(*scope, variable.begin);
        isOneArray && scope->isCompute && !named.empty())
      return named;
  return variable;
}

} // namespace

Range findByPointer(PresentTable &table, Scopes scopes, Address pointer) {
  Range any;
  Range based;
  unsigned choices = 0;
  table.forEachReachedBy(pointer, [&](const Mapping &mapping) {
    any = mapping.host;
    if (mapping.base == pointer)
      based = based.hull(mapping.host);
    ++choices;
  });
  if (choices == 1) [[likely]]
    return any;

  for (const Scope *scope : std::views::reverse(scopes))
    if (const Range named = namedIn(*scope, pointer); table.firstOverlapping(named) != nullptr)
      return named;
  return based;
}

std::optional<Range> findDeviceMemory(Context &context, Address address) {
  if (host::isOnThisStack(address))
    return std::nullopt;
  if (const auto block = findInPools(context.queues, address))
    return block;
  if (const auto block = managed::find(address, context.queues.device.properties.type))
    return block;
  return context.queues.driver.findAllocation(address);
}

Binder::Place Binder::locate(Context &context, Scopes scopes, const Root &root) {
  if (!touchesMemory(root))
    return {};
  PresentTable &table = context.data.table;
  const Address pointer = addressOf(root.host);
  const bool isBounded = has(root, Root::Bounded);
  const Range bounds = isBounded ? boundsOf(root) : Range::everything();
  const auto present = [](Mapping *mapping) {
    return Place{Home::Present, mapping, mapping->host};
  };

  const auto presentOrScattered = [&](Range host) {
    Mapping *mapping = table.containing(host);
    return mapping != nullptr ? present(mapping) : Place{Home::Scattered, nullptr, host};
  };

  if (has(root, Root::OnDevice))
    return {Home::Device, nullptr,
            isBounded ? bounds : findDeviceMemory(context, pointer).value_or(bounds)};

  if (Mapping *mapping = isBounded ? table.containing(bounds) : nullptr)
    return present(mapping);
  if (const Range reached = isBounded ? Range{} : findByPointer(table, scopes, pointer);
      !reached.empty())
    return presentOrScattered(reached);
  if (isBounded && isLoose(root) && !has(root, Root::Variable)) {
    // Loose bounds can stray into a neighbour that is present, but their middle will not.
    Mapping *mapping = table.containing(findByPointer(table, scopes, pointer));
    if (mapping == nullptr || (!mapping->host.overlaps(bounds) && !has(root, Root::Unsure)))
      mapping = table.containing(bounds.begin + (bounds.size() / 2));
    if (mapping != nullptr)
      return present(mapping);
  }
  if (Mapping *first = isBounded && (!isLoose(root) || has(root, Root::Variable))
                           ? table.firstOverlapping(bounds)
                           : nullptr) {
    if (table.firstOverlapping({first->host.end, bounds.end}) != nullptr)
      return presentOrScattered(has(root, Root::Variable) ? partInUse(table, scopes, bounds)
                                                          : bounds);
    return has(root, Root::Variable) ? present(first) : Place{Home::PartlyPresent, nullptr, bounds};
  }

  const Address inside = bounds.contains(pointer) || isLoose(root) ? pointer : bounds.begin;
  if (const std::optional<Range> memory = findDeviceMemory(context, inside))
    return {Home::Device, nullptr, *memory};
  return {Home::Absent, nullptr, bounds};
}

/// For a root that is not simply on the device: asks for a copy, or fails.
void Binder::provide(Context &context, Root &root, Place &place) {
  DeviceData &data = context.data;
  const Address pointer = addressOf(root.host);
  const std::string &device = context.queues.device.label;
  if (place.home == Home::PartlyPresent)
    data.failPartlyPresent(root.name, place.host);

  const bool isGathered = place.home != Home::Absent;
  if (isGathered) {
    data.table.forEachOverlapping(
        place.host, [&](const Mapping &part) { place.host = place.host.hull(part.host); });
  } else if (!has(root, Root::Bounded) || has(root, Root::MustBePresent)) {
    const bool isNeeded = !data.isExcused(pointer) && !has(root, Root::Unsure);
    if (isNeeded && kernelCall() != KernelCall::None)
      fail(Id::HostPointerInKernel, device);
    if (isNeeded)
      fail(has(root, Root::MustBePresent) ? Id::NotPresent : Id::BoundsUnknown, root.name, device);
    place.host = {};
  } else if (isLoose(root)) {
    place.host = host::readablePart(place.host, pointer);
  }

  place.home = place.host.empty() ? Home::Untouched : Home::Copied;
  if (place.home == Home::Copied)
    copies.add({place.host, root.name, has(root, Root::Written), isLoose(root) && !isGathered,
                has(root, Root::ResultOnly), isGathered, pointer, has(root, Root::Overwritten)});
}

void Binder::locateAll(Context &context, Scopes scopes, std::span<Root> roots) {
  places.clear();
  extents.clear();
  for (Root &root : roots) {
    root.device = root.host;
    places.push_back(locate(context, scopes, root));
    extents.push_back(touchedIn(places.back().host, root));
  }
  // A root may point into the device's copy of what another reaches by its host address.
  for (size_t index = 0; index < roots.size(); ++index)
    if (places[index].home == Home::Device && !extents[index].empty())
      if (const Mapping *mapping = context.data.table.onDevice(extents[index].begin);
          mapping != nullptr && mapping->device().overlaps(extents[index]))
        extents[index] = extents[index].within(mapping->device()).moved(-mapping->offset);
}

bool Binder::bind(Context &context, Queue &queue, Scopes scopes, std::span<Root> roots,
                  bool wanted) {
  locateAll(context, scopes, roots);
  const bool isFast = wanted && areApart(roots, extents);
  translate(context, queue, roots, isFast);
  return isFast;
}

bool Binder::bindInPlace(Context &context, Queue &queue, std::span<Root> roots) {
  // Where several sections of an array are present, each construct may mean a different one.
  locateAll(context, {}, roots);
  for (size_t index = 0; index < roots.size(); ++index)
    if (places[index].home >= Home::Absent && !has(roots[index], Root::OnlyIfSlow))
      return false;
  if (!areApart(roots, extents))
    return false;
  translate(context, queue, roots, /*isFast=*/true);
  return true;
}

void Binder::translate(Context &context, Queue &queue, std::span<Root> roots, bool isFast) {
  bytesInReach = 0;
  for (size_t index = 0; index < roots.size(); ++index) {
    bytesInReach += std::min<uint64_t>(extents[index].size(), UINT32_MAX);
    if (has(roots[index], Root::Written))
      writtenOnHost.push_back(extents[index]);
  }

  const auto forEachRoot = [&](const auto &visit) {
    for (size_t index = 0; index < roots.size(); ++index)
      if (!isFast || !has(roots[index], Root::OnlyIfSlow))
        visit(roots[index], places[index]);
  };
  forEachRoot([&](Root &root, Place &place) {
    if (place.home >= Home::Absent)
      provide(context, root, place);
  });
  forEachRoot([&](Root &root, Place &place) {
    if (place.home == Home::Present && copies.gathers(place.host))
      provide(context, root, place);
  });
  copies.copyIn(context.queues, context.data, queue);

  forEachRoot([&](Root &root, const Place &place) {
    writesAnywhere |= has(root, Root::LeadsToWrites);
    if (place.home == Home::Device)
      usesProgramsMemory |= !findInPools(context.queues, addressOf(root.host));
    if (place.home == Home::Untouched && has(root, Root::Unsure) && touchesMemory(root))
      shareCopy(root);
    if (place.home == Home::Copied)
      root.device = pointerTo(addressOf(root.host) + copies.find(place.host.begin)->offset);
    if (place.home != Home::Present)
      return;
    root.device = pointerTo(addressOf(root.host) + place.mapping->offset);
    place.mapping->users |= queue.bit();
    place.mapping->hasMovedPointers |= has(root, Root::GetsPointers);
    usesProgramsMemory |= place.mapping->block == 0;
    if (has(root, Root::Written))
      written.push_back(touchedIn(place.host, root).moved(place.mapping->offset));
  });
  forEachRoot([&](Root &root, const Place &place) {
    const Address pointer = addressOf(root.device);
    Range array = place.host.moved(pointer - addressOf(root.host));
    if (place.home == Home::Device) {
      // A pointer to before a section may point into some other block.
      const Range block = findInPools(context.queues, pointer).value_or(Range());
      array = block.overlaps(array) ? block : Range();
    }
    if (place.home != Home::Untouched)
      arrays.emplace_back(pointer, array);
    if (root.host != nullptr && !touchesMemory(root) && !has(root, Root::OnDevice))
      root.device = moveWithNeighbours(context, roots, addressOf(root.host));
  });
}

/// For a root that cannot be provided, and may never be used. If it is, it must at least not pass
/// by the copy that another root works on.
void Binder::shareCopy(Root &root) {
  RootCopies::Copy *copy = copies.find(addressOf(root.host));
  usesProgramsMemory |= copy == nullptr;
  if (copy == nullptr)
    return;
  root.device = pointerTo(addressOf(root.host) + copy->offset);
  if (has(root, Root::Written))
    copies.markWritten(*copy, copy->need.host);
}

Range Binder::arrayOf(Address root) const {
  std::optional<Range> found;
  for (const auto &[pointer, array] : arrays)
    if (pointer == root)
      found = found.value_or(array) == array ? array : Range();
  return found.value_or(Range());
}

bool Binder::mayWrite(Range host) const {
  return writesAnywhere ||
         std::ranges::any_of(writtenOnHost, [&](Range each) { return each.overlaps(host); });
}

void *Binder::moveWithNeighbours(Context &context, std::span<const Root> roots,
                                 Address pointer) const {
  // Where one array ends and the next begins, a pointer that is only compared is likelier an end.
  for (const bool asEnd : {true, false}) {
    for (size_t index = 0; index < roots.size(); ++index) {
      const Place &place = places[index];
      const Address base = addressOf(roots[index].host);
      if ((place.home == Home::Present || place.home == Home::Copied) &&
          roots[index].device != roots[index].host &&
          (asEnd ? pointer == place.host.end
                 : place.host.hull(Range::at(base, 1)).contains(pointer)))
        return pointerTo(pointer + addressOf(roots[index].device) - base);
    }
  }
  const Mapping *mapping = context.data.table.reachedOrEndedBy(pointer);
  return pointerTo(pointer + (mapping != nullptr ? mapping->offset : 0));
}

void Binder::forgetWritten(Context &context, const Queue &queue) const {
  if (writesAnywhere)
    context.data.forgetAll(queue);
  for (const Range &range : written)
    context.data.shadow.forget(range);
}

bool Binder::mayReachHostMemory() const {
  return writesAnywhere || usesProgramsMemory || managed::isInUse();
}

void Binder::release(Context &context, Queue &queue) {
  copies.copyOut(context.queues, context.data, queue);
  written.clear();
  arrays.clear();
  writtenOnHost.clear();
  usesProgramsMemory = false;
  writesAnywhere = false;
}

} // namespace accord::runtime
