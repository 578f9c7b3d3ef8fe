#include "runtime/gpu/device_data.h"

#include "runtime/gpu/managed_heap.h"
#include "runtime/host.h"

#include <cstring>

namespace accord::runtime {
namespace {

/// Objects up to this size hold the sizes and pointers that regions ask for.
constexpr uint64_t largestShadowed = kibibyte;
/// The most that any type needs on a GPU.
constexpr uint64_t keptAlignment = 16;

/// Visits the bytes that the chosen pieces name. Pieces that touch, within one mapping, are one
/// run.
void forEachPart(std::span<const Piece> pieces, const auto &mappingIfChosen, const auto &visit) {
  Mapping *holder = nullptr;
  Range run;
  const char *name = "";
  const auto finishRun = [&] {
    if (holder != nullptr)
      visit(*holder, Part{run.begin, {run.size()}}, name);
  };
  for (const Piece &piece : pieces) {
    Mapping *mapping = mappingIfChosen(piece);
    if (mapping == nullptr)
      continue;
    if (!piece.parts.empty()) {
      for (const Part &part : piece.parts)
        visit(*mapping, part, piece.name);
    } else if (mapping == holder && piece.range.begin <= run.end) {
      run = run.hull(piece.range);
    } else {
      finishRun();
      holder = mapping;
      run = piece.range;
      name = piece.name;
    }
  }
  finishRun();
}

/// The attached pointers that have a byte in `host`.
void forEachAttachment(Mapping &mapping, Range host, const auto &visit) {
  for (auto at = mapping.attachments.upper_bound(host.begin - sizeof(Address));
       at != mapping.attachments.end() && at->first < host.end; ++at)
    visit(Range::at(at->first, sizeof(Address)), at->second);
}

bool hasAttachments(const Mapping &mapping, Range host) {
  const auto next = mapping.attachments.upper_bound(host.begin - sizeof(Address));
  return next != mapping.attachments.end() && next->first < host.end;
}

/// What a region has set is overwritten by the host's value, like any other data.
void forgetRepointed(Mapping &mapping, Range host) {
  for (auto at = mapping.attachments.lower_bound(host.begin);
       at != mapping.attachments.end() && at->first < host.end;)
    at = at->second.count == 0 ? mapping.attachments.erase(at) : std::next(at);
}

void forEachRow(Part part, const auto &visit) {
  for (uint64_t row = 0; row < part.rows.count; ++row)
    visit(Range::at(part.host + (row * part.rows.pitch), part.rows.bytes));
}

} // namespace

//===--- Entering -----------------------------------------------------------------------------===//

void DeviceData::collect(const abi::Directive &directive, std::vector<Piece> &pieces) {
  for (const abi::Data &clause : std::span(directive.data, directive.dataCount)) {
    const bool onlyChecks = directive.construct == abi::Construct::Compute &&
                            clause.action == abi::Action::Present && clause.rank > 1;
    expand(clause,
           onlyChecks && hasRowsAttached(clause, pieces) ? Depth::TableOnly : Depth::WithRows,
           pieces);
  }
  unite(pieces);
}

// Walking every row of `present(m[0:r][0:c])` could take longer than the kernel.
bool DeviceData::hasRowsAttached(const abi::Data &clause, std::vector<Piece> &scratch) {
  expand(clause, Depth::TableOnly, scratch);
  const Range slots = scratch.back().range;
  scratch.pop_back();
  const Mapping *holder = table.containing(slots);
  return holder != nullptr && holder->attachments.contains(slots.begin) &&
         holder->attachments.contains(slots.end - sizeof(Address));
}

void DeviceData::enter(std::span<Piece> pieces, Counter counter, Queue &queue) {
  for (size_t index = 0; index < pieces.size();) {
    Piece &piece = pieces[index];
    if (piece.has(Piece::OnlyPointer) || isManaged(piece.range.begin)) {
      ++index;
    } else if (Mapping *mapping = table.containing(piece.range)) {
      ++mapping->count(counter);
      mapping->users |= queue.bit();
      piece.flags |= Piece::Counted;
      ++index;
    } else if (piece.range.empty() || !piece.has(Piece::Creates | Piece::MustBePresent)) {
      excuse(piece, counter);
      ++index;
    } else {
      index += create(pieces.subspan(index), counter, queue);
    }
  }
  for (Piece &piece : pieces)
    if (piece.pointer != 0)
      attach(piece, queue);
  flushPointers(queue);
}

/// Makes one mapping for the first piece and those that must share it, and returns their number.
size_t DeviceData::create(std::span<Piece> pieces, Counter counter, Queue &queue) {
  const Piece &first = pieces.front();
  Range host = first.range;
  unsigned flags = first.flags;
  size_t count = 1;
  for (; count < pieces.size(); ++count) {
    const Piece &next = pieces[count];
    // Rows that were cut from one block stay one block.
    const bool continues = next.range.begin == host.end && next.name == first.name &&
                           (next.flags & first.flags & Piece::IsRow) != 0 &&
                           table.firstOverlapping(next.range) == nullptr;
    if (next.range.begin >= host.end && !continues)
      break;
    host = host.hull(next.range);
    flags |= next.flags;
  }
  if (table.firstOverlapping(host) != nullptr)
    failPartlyPresent(first.name, host);
  if ((flags & Piece::Creates) == 0)
    fail(Id::NotPresent, first.name, queues.device.label);

  const Placed placed = place(host, queue, first.name);
  Mapping &mapping = table.insert({.host = host,
                                   .offset = placed.offset,
                                   .base = first.base,
                                   .name = first.name,
                                   .block = placed.block,
                                   .users = queue.bit()});
  for (Piece &piece : pieces.first(count)) {
    if (piece.range.empty()) {
      excuse(piece, counter);
      continue;
    }
    ++mapping.count(counter);
    piece.flags |= Piece::Counted | Piece::Created;
    if (piece.has(Piece::Zeroes))
      queues.zero(queue, piece.range.moved(mapping.offset), piece.name);
  }
  forEachPart(
      pieces.first(count),
      [&](const Piece &piece) {
        return piece.has(Piece::CopiesIn) && !piece.range.empty() ? &mapping : nullptr;
      },
      [&](Mapping &holder, Part part, const char *name) { upload(holder, part, queue, name); });
  return count;
}

void DeviceData::excuse(Piece &piece, Counter counter) {
  if (piece.base == 0 || (counter == Counter::Dynamic && !piece.range.empty()))
    return;
  ++excused[piece.base];
  piece.flags |= Piece::Excused;
}

void DeviceData::attach(Piece &piece, Queue &queue) {
  Mapping *holder = table.containing(Range::at(piece.pointer, sizeof(Address)));
  if (holder == nullptr)
    return;
  if (piece.base == 0 || isManaged(piece.base)) {
    holder->attachments.erase(piece.pointer);
    storePointer(*holder, piece.pointer, piece.base, queue);
    return;
  }
  const Mapping *target =
      piece.range.empty() ? table.reachedOrEndedBy(piece.base) : table.containing(piece.range);
  if (target == nullptr)
    return;
  piece.flags |= Piece::Attached;
  Attachment &attachment = holder->attachments[piece.pointer];
  const Address value = piece.base + target->offset;
  if (attachment.count != 0 && attachment.deviceValue == value &&
      attachment.hostValue == piece.base) {
    ++attachment.count;
    return;
  }
  attachment = {1, piece.base, value};
  storePointer(*holder, piece.pointer, value, queue);
}

void DeviceData::storePointer(Mapping &holder, Address slot, Address value, Queue &queue) {
  const Range device = Range::at(slot + holder.offset, sizeof value);
  if (!holder.isExposed && shadow.recall(device) == value)
    return;
  shadow.refresh(device, reinterpret_cast<const char *>(&value));
  holder.users |= queue.bit();
  pointerStores.push_back({device.begin, value});
}

// Neighbouring pointers go in one copy, as a table of rows has thousands.
void DeviceData::flushPointers(Queue &queue) {
  std::ranges::sort(pointerStores);
  std::vector<Address> values;
  for (auto store = pointerStores.begin(); store != pointerStores.end(); values.clear()) {
    const Address first = store->device;
    for (; store != pointerStores.end() && store->device == first + (values.size() * sizeof first);
         ++store)
      values.push_back(store->value);
    queues.upload(queue, first, addressOf(values.data()), {values.size() * sizeof first},
                  "(attached pointers)");
  }
  pointerStores.clear();
}

//===--- Leaving ------------------------------------------------------------------------------===//

void DeviceData::leave(std::span<Piece> pieces, Counter counter, bool finalize, Queue &queue) {
  const bool undoes = counter == Counter::Structured;
  bool anyEnds = false;
  for (Piece &piece : pieces) {
    if (undoes ? piece.has(Piece::Excused) : piece.range.empty() && !piece.has(Piece::OnlyPointer))
      unexcuse(piece);
    if (undoes && !piece.has(Piece::Counted))
      continue;
    Mapping *mapping = table.containing(piece.range);
    if (mapping == nullptr && table.firstOverlapping(piece.range) != nullptr)
      failPartlyPresent(piece.name, piece.range);
    if (mapping == nullptr)
      continue;
    if (!undoes && mapping->dynamic != 0)
      piece.flags |= Piece::Attached;
    mapping->release(counter, finalize);
    anyEnds = anyEnds || mapping->isUnused();
  }
  for (const Piece &piece : pieces)
    if (piece.pointer != 0 && (piece.has(Piece::Attached) || (!undoes && piece.range.empty())))
      detach(piece, finalize, queue);
  flushPointers(queue);
  if (!anyEnds)
    return;

  const auto ending = [&](const Piece &piece) {
    Mapping *mapping = table.containing(piece.range);
    return mapping != nullptr && mapping->isUnused() ? mapping : nullptr;
  };
  // Work on another queue that still uses the data is a mistake, but a common and a curable one.
  for (const Piece &piece : pieces)
    if (Mapping *mapping = ending(piece))
      queues.order(queue, std::exchange(mapping->users, 0));
  forEachPart(
      pieces,
      [&](const Piece &piece) { return piece.has(Piece::CopiesOut) ? ending(piece) : nullptr; },
      [&](Mapping &holder, Part part, const char *name) { download(holder, part, queue, name); });
  for (const Piece &piece : pieces)
    if (Mapping *mapping = ending(piece))
      destroy(*mapping, queue);
}

void DeviceData::unexcuse(const Piece &piece) {
  if (const auto entry = excused.find(piece.base); entry != excused.end() && --entry->second == 0)
    excused.erase(entry);
}

void DeviceData::detach(const Piece &piece, bool finalize, Queue &queue) {
  // A pointer whose holder is about to go stays attached, so that it is not copied back.
  Mapping *holder = table.containing(piece.pointer);
  if (holder == nullptr || holder->isUnused())
    return;
  const auto attached = holder->attachments.find(piece.pointer);
  if (attached == holder->attachments.end() || attached->second.count == 0)
    return;
  if (--attached->second.count != 0 && !finalize)
    return;
  holder->attachments.erase(attached);
  storePointer(*holder, piece.pointer, host::read(piece.pointer, sizeof(Address), false), queue);
}

void DeviceData::destroy(Mapping &mapping, Queue &queue) {
  shadow.forget(mapping.device());
  queues.release(mapping.block, &queue, mapping.name.c_str());
  table.erase(mapping);
}

//===--- Copies -------------------------------------------------------------------------------===//

void DeviceData::update(const abi::Directive &directive, Queue &queue) {
  const auto mappingOf = [&](const Piece &piece) -> Mapping * {
    if (piece.has(Piece::IsTable) || piece.range.empty() || isManaged(piece.range.begin))
      return nullptr;
    Mapping *mapping = table.containing(piece.range);
    if (mapping != nullptr || (directive.flags & abi::Directive::IfPresent) != 0)
      return mapping;
    if (table.firstOverlapping(piece.range) != nullptr)
      failPartlyPresent(piece.name, piece.range);
    fail(Id::NotPresent, piece.name, queues.device.label);
  };
  std::vector<Piece> pieces;
  for (const abi::Data &clause : std::span(directive.data, directive.dataCount)) {
    pieces.clear();
    expand(clause, Depth::WithRows, pieces);
    unite(pieces);
    forEachPart(pieces, mappingOf, [&](Mapping &mapping, Part part, const char *name) {
      mapping.users |= queue.bit();
      if (clause.action == abi::Action::UpdateDevice)
        upload(mapping, part, queue, name);
      else
        download(mapping, part, queue, name);
    });
  }
}

void DeviceData::upload(Mapping &mapping, Part part, Queue &queue, const char *name) {
  const auto send = [&](Range host, const char *bytes) {
    const Range device = host.moved(mapping.offset);
    queues.upload(queue, device.begin, addressOf(bytes), {host.size()}, name);
    if (mapping.host.size() <= largestShadowed)
      shadow.learn(device, bytes);
    else
      shadow.refresh(device, bytes);
  };
  const Range whole = part.rows.from(part.host);
  if (hasAttachments(mapping, whole)) {
    queues.settle(whole);
    forEachRow(part, [&](Range row) {
      forgetRepointed(mapping, row);
      std::vector<char> bytes(pointerTo(row.begin), pointerTo(row.end));
      forEachAttachment(mapping, row, [&](Range slot, const Attachment &attachment) {
        const Range kept = slot.within(row);
        const Address value = attachment.deviceValue >> (8 * (kept.begin - slot.begin));
        std::memcpy(&bytes[kept.begin - row.begin], &value, kept.size());
      });
      send(row, bytes.data());
    });
  } else if (part.rows.count == 1) {
    send(whole, pointerTo(part.host));
  } else {
    queues.upload(queue, part.host + mapping.offset, part.host, part.rows, name);
    shadow.forget(whole.moved(mapping.offset));
  }
}

void DeviceData::download(Mapping &mapping, Part part, Queue &queue, const char *name) {
  const Range whole = part.rows.from(part.host);
  if (!canCopyBack(whole, name))
    return;
  if (!hasAttachments(mapping, whole)) {
    queues.download(queue, part.host, part.host + mapping.offset, part.rows, name);
    return;
  }
  queues.settle(whole);
  forEachRow(part, [&](Range row) {
    std::vector<char> bytes(row.size());
    queues.downloadNow(queue, addressOf(bytes.data()), row.begin + mapping.offset, {row.size()},
                       name);
    Address next = row.begin;
    const auto keepUpTo = [&](Address end) {
      if (next < end)
        std::memcpy(pointerTo(next), &bytes[next - row.begin], end - next);
    };
    forEachAttachment(mapping, row, [&](Range slot, Attachment &attachment) {
      keepUpTo(slot.begin);
      next = slot.end;
      if (!row.contains(slot))
        return;
      Address value = 0;
      std::memcpy(&value, &bytes[slot.begin - row.begin], sizeof value);
      const bool hasMoved = mapping.hasMovedPointers && value != attachment.deviceValue;
      if (hasMoved)
        attachment = {attachment.count, toHost(value), value};
      if (hasMoved || attachment.count == 0)
        std::memcpy(pointerTo(slot.begin), &attachment.hostValue, sizeof value);
    });
    keepUpTo(row.end);
  });
}

bool DeviceData::canCopyBack(Range host, const char *name) const {
  if (host::isWritable(host.begin))
    return true;
  if (!host::isReadable(host.begin))
    fail(Id::HostMemoryGone, name);
  return false;
}

uint64_t DeviceData::read(Mapping &mapping, Range host, Queue &queue) {
  const Range device = host.moved(mapping.offset);
  if (const std::optional<uint64_t> known = shadow.recall(device); known && !mapping.isExposed)
    return *known;
  // What is learnt must not be something that a kernel on another queue is about to change.
  queues.order(queue, mapping.users | deepWriters);
  const Range lines = Range{device.begin - (device.begin % Shadow::lineBytes),
                            roundUp(device.end, Shadow::lineBytes)}
                          .within(mapping.device());
  std::array<char, 2 * Shadow::lineBytes> bytes{};
  queues.downloadNow(queue, addressOf(bytes.data()), lines.begin, {lines.size()},
                     mapping.name.c_str());
  shadow.learn(lines, bytes.data());
  return *shadow.recall(device);
}

void DeviceData::write(Mapping &mapping, Range host, uint64_t value, Queue &queue) {
  const Range device = host.moved(mapping.offset);
  queues.upload(queue, device.begin, addressOf(&value), {device.size()}, mapping.name.c_str());
  shadow.learn(device, reinterpret_cast<const char *>(&value));
  mapping.attachments.erase(host.begin);
  mapping.users |= queue.bit();
}

void DeviceData::repoint(Mapping &holder, Address slot, Attachment target, Queue &queue) {
  storePointer(holder, slot, target.deviceValue, queue);
  flushPointers(queue);
  // One that the program attached is known to have moved by its differing from the record.
  if (Attachment &attachment = holder.attachments[slot]; attachment.count == 0)
    attachment = target;
  else
    holder.hasMovedPointers |= attachment.deviceValue != target.deviceValue;
}

Address DeviceData::toHost(Address pointer) {
  const Mapping *target = table.onDevice(pointer);
  return target != nullptr ? pointer - target->offset : pointer;
}

void DeviceData::forgetAll(const Queue &queue) {
  shadow.forget(Range::everything());
  deepWriters |= queue.bit();
}

//===--- Memory -------------------------------------------------------------------------------===//

void DeviceData::map(Range host, Address device) {
  if (const Mapping *other = table.firstOverlapping(host))
    fail(Id::AlreadyPresent, other->name);
  table.insert({.host = host,
                .offset = device - host.begin,
                .base = host.begin,
                .name = "the data of acc_map_data",
                .dynamic = 1,
                .isExposed = true});
}

void DeviceData::unmap(Address host) {
  Mapping *mapping = table.containing(host);
  if (mapping == nullptr || mapping->block != 0 || mapping->host.begin != host)
    fail(Id::NotMapped);
  if (mapping->structured != 0)
    fail(Id::UnmapInsideRegion);
  shadow.forget(mapping->device());
  table.erase(*mapping);
}

Address DeviceData::expose(Mapping &mapping, Address host) {
  mapping.isExposed = true;
  return host + mapping.offset;
}

DeviceData::Placed DeviceData::place(Range host, Queue &queue, const char *name) {
  const uint64_t lead = host.begin % keptAlignment;
  const Address block = allocate(lead + host.size(), queue, name);
  queues.driver.noteCopyOf(block, host, block + lead - host.begin);
  return {block, block + lead - host.begin};
}

Address DeviceData::allocate(uint64_t bytes, Queue &queue, const char *name) {
  if (const Address block = queues.tryAllocate(bytes, &queue, name))
    return block;

  std::vector<const Mapping *> present;
  table.forEachOverlapping(Range::everything(),
                           [&](const Mapping &each) { present.push_back(&each); });
  std::ranges::sort(present, std::greater(), [](const Mapping *each) { return each->host.size(); });
  std::string largest;
  for (const Mapping *each : std::span(present).first(std::min<size_t>(present.size(), 4)))
    largest += (largest.empty() ? ", with " : ", ") + each->name + " (" +
               spellBytes(each->host.size()) + ")";
  fail(Id::DeviceOutOfMemory, name, spellBytes(bytes), queues.device.label,
       spellBytes(queues.driver.freeMemory()), spellBytes(queues.device.properties.memoryBytes),
       spellBytes(queues.memory.takenBytes()), largest);
}

bool DeviceData::isManaged(Address host) const {
  return managed::find(host, queues.device.properties.type).has_value();
}

void DeviceData::failPartlyPresent(const char *name, Range wanted) {
  const Mapping &other = *table.firstOverlapping(wanted);
  const Range shared = other.host.within(wanted);
  fail(Id::PartlyPresent, name, queues.device.label, wanted.size(), other.name,
       shared.begin - wanted.begin, shared.end - wanted.begin);
}

} // namespace accord::runtime
