// Copies of the memory that a compute region uses and no clause has put on the device. They belong
// to the region alone, and never enter the table of present data.

#pragma once

#include "runtime/gpu/device_data.h"

#include <vector>

namespace accord::runtime {

class RootCopies {
public:
  struct Need {
    Range host;
    const char *name;
    bool isWritten;
    /// Some of the bytes may be other objects', which must not be written back.
    bool isLoose;
    bool isResultOnly;
    /// Parts of it are present, and those come from the device.
    bool isGathered;
    /// The pointer that the region indexes.
    Address base = 0;
    /// The region writes all of it and reads none.
    bool isOverwritten = false;
  };
  struct Copy {
    Need need;
    Address block = 0;
    Address offset = 0;
    /// It is in staging memory, which the host can read.
    bool isShared = false;
    /// What was copied in, for a loose copy that is written.
    std::vector<char> before{};
  };

  void add(const Need &need) { needs.push_back(need); }
  [[nodiscard]] bool gathers(Range host) const;
  /// Makes the copies; needs that overlap share one.
  void copyIn(Queues &queues, DeviceData &data, Queue &queue);
  /// Null if no copy has that address.
  Copy *find(Address host);
  [[nodiscard]] const Copy *onDevice(Address device) const;
  /// For a write that no root announced.
  void markWritten(Copy &copy, Range host);
  /// Copies back what may have been written, and frees everything.
  void copyOut(Queues &queues, DeviceData &data, Queue &queue);

  /// Whether a result goes straight to memory that the host sees.
  [[nodiscard]] bool hasShared() const { return std::ranges::any_of(copies, &Copy::isShared); }

private:
  std::vector<Need> needs;
  std::vector<Copy> copies;
  /// False if the region failed before all its copies were made.
  bool areFilled = false;
};

} // namespace accord::runtime
