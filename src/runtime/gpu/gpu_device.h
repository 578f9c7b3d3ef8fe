// A device with memory of its own, over a CUDA or an OpenCL driver.

#pragma once

#include "runtime/device.h"
#include "runtime/driver_gate.h"
#include "runtime/gpu/context.h"
#include "runtime/gpu/gpu_region.h"
#include "runtime/recycler.h"

#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace accord::runtime {

class GpuDevice : public Device {
public:
  GpuDevice(Properties properties, std::unique_ptr<Driver> driver)
      : Device(std::move(properties)), driver(std::move(driver)) {}

  void start() override;
  void shutDown() override;
  void finish() override;

  Region &enter(const abi::Directive &directive, QueueNumber queue) override;
  void moveData(const abi::Directive &directive, QueueNumber number) override;
  void wait(QueueNumber queue, QueueNumber waiter) override;
  bool isIdle(QueueNumber queue) override;

  uint64_t freeMemory() override;
  Address allocate(uint64_t bytes) override;
  Address allocateFor(QueueNumber queue, uint64_t bytes) override;
  void free(Address memory) override;
  void zero(Range memory, QueueNumber queue) override;
  void copy(Direction direction, Address to, Address from, uint64_t bytes,
            QueueNumber number) override;

  void map(Range host, Address memory) override;
  void unmap(Address host) override;
  bool isPresent(Range host) override;
  Address deviceAddress(Address host) override;
  Address hostAddress(Address memory) override;

  void *nativeContext();
  Stream nativeStream(QueueNumber number);
  void setNativeStream(QueueNumber number, Stream stream);
  /// Frees slabs of managed memory and allocates another; zero if there is no room. It takes no
  /// lock, since a thread that the lock's holder is waiting for may call malloc.
  Address exchangeManaged(std::span<const Address> unwanted, uint64_t bytes);

  /// Runs `work` under the lock, with the device started.
  template <class Work> std::invoke_result_t<Work, Context &, Lock &> use(const Work &work) {
    const driver_gate::Visit visit;
    Lock lock = takeLock();
    if (const std::thread::id self = std::this_thread::get_id();
        std::exchange(lastThread, self) != self)
      ++threadChanges;
    try {
      return work(running(), lock);
    } catch (const KernelFault &fault) {
      failOn(fault, lock);
    }
  }

private:
  friend GpuRegion;

  Lock takeLock();
  Context &running();
  bool isRunning();
  [[noreturn]] void failOn(const KernelFault &fault, Lock &lock);

  std::unique_ptr<Driver> driver;
  std::mutex mutex;
  std::unique_ptr<Context> context;
  /// These tell a region whether it has had the device to itself.
  std::thread::id lastThread;
  uint64_t threadChanges = 0;
  Recycler<GpuRegion> regions;
  std::vector<const Scope *> scopes;
  /// From `allocate` and `allocateFor`.
  std::set<Address> allocations;
};

} // namespace accord::runtime
