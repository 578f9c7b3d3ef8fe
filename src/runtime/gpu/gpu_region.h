#pragma once

#include "runtime/device.h"
#include "runtime/gpu/binder.h"

#include <vector>

namespace accord::runtime {

class GpuDevice;

class GpuRegion final : public Region {
public:
  explicit GpuRegion(GpuDevice &device) : device(device) {}

  void enter(Context &context, const abi::Directive &directive, QueueNumber number, Lock &lock);

  Address useDevice(Address host, const char *name) override;
  uint64_t read(Address host, uint64_t bytes, uint64_t flags) override;
  void write(Address host, uint64_t bytes, uint64_t value) override;
  void repoint(Address host, Address from, Address to) override;
  void checkAttached(Address host, const char *name, bool isSure) override;
  bool bind(std::span<abi::Root> roots, bool wanted) override;
  Address temporary(uint64_t bytes, const void *initial, const char *name) override;
  void launch(const abi::Launch &launch) override;
  void launchAhead(const abi::Launch &launch) override;
  void collect() override;
  bool step(const abi::Launch &launch) override;
  uint64_t extent(Address memory) override;
  Device *leave(bool mayRun) override;

private:
  struct Temporary {
    Address block;
    const char *name;
  };

  void start(Context &context, const abi::Launch &launch);
  void skipIdleCopies();
  void noteDoomedWrites();
  uint64_t readValue(Context &context, Range host, uint64_t flags);
  /// Where the region sees a host address that is not in present data.
  struct Location {
    Address address;
    bool isOnDevice;
  };
  Location locate(Context &context, Range host);

  GpuDevice &device;
  QueueNumber queue = syncQueue;
  bool ifPresent = false;
  bool isCompute = false;
  bool hasWrittenValue = false;
  uint64_t threadChangesAtStart = 0;
  /// The work on its queue that has the last of the results.
  uint64_t resultsDue = 0;
  Scope scope;
  Binder binder;
  std::vector<Temporary> temporaries;
};

} // namespace accord::runtime
