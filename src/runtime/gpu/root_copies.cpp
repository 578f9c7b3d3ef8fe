#include "runtime/gpu/root_copies.h"

#include <cstring>

namespace accord::runtime {
namespace {

/// Kernels reach staging memory slowly, so it serves only for a few values.
constexpr uint64_t largestShared = 256;

void fill(RootCopies::Copy &copy, Queues &queues, DeviceData &data, Queue &queue) {
  const RootCopies::Need &need = copy.need;
  const Range host = need.host;
  queues.settle(host);
  copy.isShared = need.isResultOnly && !need.isLoose && !need.isGathered &&
                  host.size() <= largestShared && queues.driver.seesStaging();
  if (copy.isShared) {
    copy.block = queues.allocateStaging(host.size());
    copy.offset = copy.block - host.begin;
    std::memcpy(pointerTo(copy.block), pointerTo(host.begin), host.size());
    return;
  }

  const DeviceData::Placed placed = data.place(host, queue, need.name);
  copy.block = placed.block;
  copy.offset = placed.offset;
  if (need.isOverwritten && !need.isGathered)
    return;
  if (need.isLoose && need.isWritten)
    copy.before.assign(pointerTo(host.begin), pointerTo(host.end));
  queues.upload(queue, host.begin + copy.offset,
                copy.before.empty() ? host.begin : addressOf(copy.before.data()), {host.size()},
                need.name);
  if (need.isGathered)
    data.table.forEachOverlapping(host, [&](Mapping &mapping) {
      const Range part = mapping.host.within(host);
      mapping.users |= queue.bit();
      queues.copy(queue, part.begin + copy.offset, part.begin + mapping.offset, part.size(),
                  need.name);
    });
}

/// Writes only what the device changed, since the other bytes may have changed on the host.
void writeChanges(char *host, const char *before, const char *after, uint64_t bytes) {
  const auto apply = [&]<class Word>(uint64_t at, Word current) {
    Word old;
    Word fresh;
    std::memcpy(&old, before + at, sizeof old);
    std::memcpy(&fresh, after + at, sizeof fresh);
    if (old == fresh)
      return;
    std::memcpy(&current, host + at, sizeof current);
    current ^= old ^ fresh;
    std::memcpy(host + at, &current, sizeof current);
  };
  uint64_t at = 0;
  for (; at + sizeof(uint32_t) <= bytes; at += sizeof(uint32_t))
    apply(at, uint32_t{});
  for (; at < bytes; ++at)
    apply(at, uint8_t{});
}

void writeBack(const RootCopies::Copy &copy, Range host, const char *name, Queues &queues,
               DeviceData &data, Queue &queue) {
  const auto toHost = [&](Range part) {
    if (part.empty())
      return;
    if (copy.isShared) {
      queues.deliverLater(queue, part, part.begin + copy.offset, 0);
    } else if (!copy.before.empty()) {
      std::vector<char> after(part.size());
      queues.downloadNow(queue, addressOf(after.data()), part.begin + copy.offset, {part.size()},
                         name);
      writeChanges(pointerTo(part.begin), &copy.before[part.begin - copy.need.host.begin],
                   after.data(), part.size());
    } else if (data.canCopyBack(part, name)) {
      queues.download(queue, part.begin, part.begin + copy.offset, {part.size()}, name);
    }
  };
  Address next = host.begin;
  if (copy.need.isGathered)
    data.table.forEachOverlapping(host, [&](const Mapping &mapping) {
      const Range part = mapping.host.within(host);
      toHost({next, part.begin});
      queues.copy(queue, part.begin + mapping.offset, part.begin + copy.offset, part.size(), name);
      data.shadow.forget(part.moved(mapping.offset));
      next = part.end;
    });
  toHost({next, host.end});
}

} // namespace

bool RootCopies::gathers(Range host) const {
  return std::ranges::any_of(
      needs, [&](const Need &need) { return need.isGathered && need.host.overlaps(host); });
}

void RootCopies::copyIn(Queues &queues, DeviceData &data, Queue &queue) {
  std::ranges::sort(needs, {}, [](const Need &need) { return need.host.begin; });
  for (const Need &need : needs) {
    if (copies.empty() || need.host.begin >= copies.back().need.host.end) {
      copies.push_back({need});
      continue;
    }
    Need &shared = copies.back().need;
    shared.host = shared.host.hull(need.host);
    shared.isWritten |= need.isWritten;
    shared.isLoose |= need.isLoose;
    shared.isResultOnly &= need.isResultOnly;
    shared.isGathered |= need.isGathered;
    shared.isOverwritten = false;
  }
  for (Copy &copy : copies)
    fill(copy, queues, data, queue);
  areFilled = true;
}

RootCopies::Copy *RootCopies::find(Address host) {
  const auto copy =
      std::ranges::find_if(copies, [&](const Copy &each) { return each.need.host.contains(host); });
  return copy != copies.end() ? &*copy : nullptr;
}

const RootCopies::Copy *RootCopies::onDevice(Address device) const {
  const auto copy = std::ranges::find_if(
      copies, [&](const Copy &each) { return each.need.host.contains(device - each.offset); });
  return copy != copies.end() ? &*copy : nullptr;
}

void RootCopies::markWritten(Copy &copy, Range host) {
  Need need = copy.need;
  need.host = host;
  need.isWritten = true;
  needs.insert(std::ranges::upper_bound(needs, host.begin, {},
                                        [](const Need &each) { return each.host.begin; }),
               need);
}

void RootCopies::copyOut(Queues &queues, DeviceData &data, Queue &queue) {
  if (!std::exchange(areFilled, false))
    needs.clear();
  Address done = 0;
  for (const Need &need : needs) {
    if (!need.isWritten || need.host.end <= done)
      continue;
    writeBack(*find(need.host.begin), {std::max(done, need.host.begin), need.host.end}, need.name,
              queues, data, queue);
    done = need.host.end;
  }
  for (const Copy &copy : copies) {
    if (copy.isShared)
      queues.deliverLater(queue, Range::at(copy.block, 0), copy.block, copy.block);
    else if (copy.block != 0)
      queues.release(copy.block, &queue, copy.need.name);
  }
  needs.clear();
  copies.clear();
}

} // namespace accord::runtime
