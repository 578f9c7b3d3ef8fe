// The data that is present on a GPU: the standard's actions on it, and the copies that keep host
// pointers on the host and device pointers on the device.

#pragma once

#include "runtime/data/pieces.h"
#include "runtime/data/present_table.h"
#include "runtime/gpu/queues.h"
#include "runtime/gpu/shadow.h"

#include <span>
#include <unordered_map>

namespace accord::runtime {

class DeviceData {
public:
  explicit DeviceData(Queues &queues) : queues(queues) {}

  /// The pieces of a directive's clauses, united.
  void collect(const abi::Directive &directive, std::vector<Piece> &pieces);
  /// Marks each piece with what `leave` must undo.
  void enter(std::span<Piece> pieces, Counter counter, Queue &queue);
  /// For the structured counter, the pieces are those that `enter` marked.
  void leave(std::span<Piece> pieces, Counter counter, bool finalize, Queue &queue);
  void update(const abi::Directive &directive, Queue &queue);

  void map(Range host, Address device);
  void unmap(Address host);
  /// For a device address that the program is about to be given.
  Address expose(Mapping &mapping, Address host);

  /// Up to eight bytes of the device's copy.
  uint64_t read(Mapping &mapping, Range host, Queue &queue);
  void write(Mapping &mapping, Range host, uint64_t value, Queue &queue);
  /// For a pointer that a region has set.
  void repoint(Mapping &holder, Address slot, Attachment target, Queue &queue);
  /// The host address of present data for its device address. Any other stays as it is.
  Address toHost(Address pointer);
  /// Kernels on this queue may have changed any present data.
  void forgetAll(const Queue &queue);

  /// Device memory for a copy of `host`, aligned as that is. Fails if there is no room.
  struct Placed {
    Address block;
    Address offset;
  };
  Placed place(Range host, Queue &queue, const char *name);
  Address allocate(uint64_t bytes, Queue &queue, const char *name);
  /// False for constants in read-only pages, which no kernel can have changed.
  bool canCopyBack(Range host, const char *name) const;

  /// Whether the device uses this host address as it is.
  [[nodiscard]] bool isManaged(Address host) const;
  /// Whether a clause in force names this pointer without data, as `a[0:0]` and `no_create` can.
  [[nodiscard]] bool isExcused(Address base) const { return excused.contains(base); }
  [[noreturn]] void failPartlyPresent(const char *name, Range wanted);

  PresentTable table;
  Shadow shadow;

private:
  struct PointerStore {
    Address device;
    Address value;
    auto operator<=>(const PointerStore &) const = default;
  };

  bool hasRowsAttached(const abi::Data &clause, std::vector<Piece> &scratch);
  size_t create(std::span<Piece> pieces, Counter counter, Queue &queue);
  void excuse(Piece &piece, Counter counter);
  void unexcuse(const Piece &piece);
  void attach(Piece &piece, Queue &queue);
  void detach(const Piece &piece, bool finalize, Queue &queue);
  void storePointer(Mapping &holder, Address slot, Address value, Queue &queue);
  void flushPointers(Queue &queue);
  void destroy(Mapping &mapping, Queue &queue);

  void upload(Mapping &mapping, Part part, Queue &queue, const char *name);
  void download(Mapping &mapping, Part part, Queue &queue, const char *name);

  Queues &queues;
  std::unordered_map<Address, uint64_t> excused;
  std::vector<PointerStore> pointerStores;
  /// The queues that have run kernels which write through pointers in device memory.
  uint64_t deepWriters = 0;
};

} // namespace accord::runtime
