// Which host memory has a copy on a device, and where.

#pragma once

#include "runtime/range.h"

#include <map>
#include <string>

namespace accord::runtime {

/// A pointer whose device copy holds a device address.
struct Attachment {
  /// Zero if a region has set the pointer, and the program has not attached it.
  uint64_t count = 0;
  Address hostValue = 0;
  Address deviceValue = 0;
};

/// The standard's two reference counters.
enum class Counter : uint8_t { Structured, Dynamic };

struct Mapping {
  Range host{};
  /// What to add to a host address to get its device address.
  Address offset = 0;
  /// The pointer that the clause indexed, such as `a` for `a[5:10]`.
  Address base = 0;
  std::string name{};
  uint64_t structured = 0;
  uint64_t dynamic = 0;
  /// The pool's memory; zero if the program brought its own, through acc_map_data.
  Address block = 0;
  /// The program has the device address, and can write there without the runtime knowing.
  bool isExposed = false;
  /// The program has given the device's copy pointers of its own, without attaching them.
  bool isSetByProgram = false;
  /// A region may have changed attached pointers, although the standard does not let it.
  bool hasMovedPointers = false;
  /// A bit for each queue that has used it.
  uint64_t users = 0;
  /// By the pointer's host address.
  std::map<Address, Attachment> attachments{};

  [[nodiscard]] Range device() const { return host.moved(offset); }
  [[nodiscard]] bool isUnused() const { return structured == 0 && dynamic == 0; }
  uint64_t &count(Counter counter) { return counter == Counter::Structured ? structured : dynamic; }
  /// Lowers a counter by one, or to the least it may be.
  void release(Counter counter, bool finalize);
};

/// Mappings never overlap on the host. Searches give null when they find nothing.
class PresentTable {
public:
  Mapping &insert(Mapping mapping);
  void erase(Mapping &mapping);

  Mapping *containing(Address host);
  Mapping *containing(Range host);
  Mapping *firstOverlapping(Range host);
  /// The data that a pointer points into, or is the base of.
  Mapping *reachedBy(Address pointer);
  /// The same, or else the data that it points just past.
  Mapping *reachedOrEndedBy(Address pointer);
  /// The data that a device address points into, or else just past.
  Mapping *onDevice(Address device);

  /// Visits every mapping that reachedBy could give: sections of one array may be several.
  void forEachReachedBy(Address pointer, const auto &visit) {
    if (Mapping *mapping = containing(pointer))
      visit(*mapping);
    for (auto [at, last] = byBase.equal_range(pointer); at != last; ++at)
      visit(*at->second);
  }

  void forEachOverlapping(Range host, const auto &visit) {
    for (auto at = byHostEnd.upper_bound(host.begin);
         at != byHostEnd.end() && at->second.host.overlaps(host); ++at)
      visit(at->second);
  }

private:
  std::map<Address, Mapping> byHostEnd;
  std::multimap<Address, Mapping *> byDeviceEnd;
  /// Only those whose base lies outside them.
  std::multimap<Address, Mapping *> byBase;
};

} // namespace accord::runtime
