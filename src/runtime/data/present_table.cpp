#include "runtime/data/present_table.h"

namespace accord::runtime {
namespace {

void eraseEntry(std::multimap<Address, Mapping *> &index, Address key, const Mapping &mapping) {
  const auto [first, last] = index.equal_range(key);
  const auto entry = std::find_if(first, last, [&](auto &each) { return each.second == &mapping; });
  if (entry != last)
    index.erase(entry);
}

} // namespace

void Mapping::release(Counter counter, bool finalize) {
  // Only acc_unmap_data ends what acc_map_data began.
  const uint64_t least = counter == Counter::Dynamic && block == 0 && isExposed ? 1 : 0;
  if (uint64_t &value = count(counter); value > least)
    value = finalize ? least : value - 1;
}

Mapping &PresentTable::insert(Mapping mapping) {
  const Address end = mapping.host.end;
  Mapping &stored = byHostEnd.emplace(end, std::move(mapping)).first->second;
  byDeviceEnd.emplace(stored.device().end, &stored);
  if (!stored.host.contains(stored.base))
    byBase.emplace(stored.base, &stored);
  return stored;
}

void PresentTable::erase(Mapping &mapping) {
  eraseEntry(byDeviceEnd, mapping.device().end, mapping);
  eraseEntry(byBase, mapping.base, mapping);
  byHostEnd.erase(Address{mapping.host.end});
}

Mapping *PresentTable::firstOverlapping(Range host) {
  const auto next = byHostEnd.upper_bound(host.begin);
  return next != byHostEnd.end() && next->second.host.overlaps(host) ? &next->second : nullptr;
}

Mapping *PresentTable::containing(Address host) { return firstOverlapping(Range::at(host, 1)); }

Mapping *PresentTable::containing(Range host) {
  Mapping *mapping = firstOverlapping(host);
  return mapping != nullptr && mapping->host.contains(host) ? mapping : nullptr;
}

Mapping *PresentTable::reachedBy(Address pointer) {
  if (Mapping *mapping = containing(pointer))
    return mapping;
  const auto [first, last] = byBase.equal_range(pointer);
  return first != last ? std::prev(last)->second : nullptr;
}

Mapping *PresentTable::reachedOrEndedBy(Address pointer) {
  Mapping *mapping = reachedBy(pointer);
  return mapping != nullptr ? mapping : containing(pointer - 1);
}

Mapping *PresentTable::onDevice(Address device) {
  const auto next = byDeviceEnd.upper_bound(device);
  if (next != byDeviceEnd.end() && next->second->device().contains(device))
    return next->second;
  const auto ended = byDeviceEnd.find(device);
  return ended != byDeviceEnd.end() ? ended->second : nullptr;
}

} // namespace accord::runtime
