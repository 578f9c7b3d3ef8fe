// A GPU's driver takes itself apart at exit, whatever other threads are doing in it. The gate lets
// those threads get out first, and keeps them out while the process ends.

#pragma once

namespace accord::runtime::driver_gate {

/// Lasts while this thread may be calling a driver. Visits may nest.
class Visit {
public:
  Visit();
  ~Visit();
  Visit(const Visit &) = delete;
  Visit &operator=(const Visit &) = delete;
};

/// For the exiting thread, which alone still passes. It waits for the other threads' visits to end;
/// a program that `hasFailed` does not wait long, as their kernels may never end.
void close(bool hasFailed);
/// The drivers are about to go. A destructor may yet wait for a thread that is held at the gate, so
/// the gate opens again if the exiting thread comes to a stand, or takes very long.
void openLater();

} // namespace accord::runtime::driver_gate
