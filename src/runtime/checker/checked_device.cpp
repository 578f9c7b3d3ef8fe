#include "runtime/checker/checked_device.h"

#include "runtime/checker/checked_driver.h"
#include "runtime/checker/checker.h"
#include "runtime/gpu/gpu_device.h"
#include "runtime/machine.h"

#include <unistd.h>

// The checker's lock is never held around a call of GpuDevice, whose driver takes it.

namespace accord::runtime::checker {
namespace {

constinit thread_local bool inKernel = false;

class CheckedDevice final : public GpuDevice {
public:
  using GpuDevice::GpuDevice;

  Region &enter(const abi::Directive &directive, QueueNumber queue) override;

  void moveData(const abi::Directive &directive, QueueNumber queue) override {
    start();
    const Operation operation(queue);
    GpuDevice::moveData(directive, syncQueue);
  }

  void copy(Direction direction, Address to, Address from, uint64_t bytes,
            QueueNumber queue) override {
    start();
    const Operation operation(queue, Operation::Routine,
                              direction == Direction::ToHost ? from - to : to - from);
    GpuDevice::copy(direction, to, from, bytes, syncQueue);
  }

  void zero(Range memory, QueueNumber queue) override {
    start();
    const Operation operation(queue);
    GpuDevice::zero(memory, syncQueue);
  }

  void wait(QueueNumber queue, QueueNumber waiter) override {
    Checker &checker = *Checker::instance();
    const std::scoped_lock lock(checker.mutex);
    checker.timeline.wait(queue, waiter);
    checker.memory.dropArrived();
  }

  /// A test that succeeds is as good as a wait.
  bool isIdle(QueueNumber queue) override {
    wait(queue, syncQueue);
    return true;
  }

  /// After a kernel, what the runtime remembers of the device's bytes may be out of date.
  void forgetValues() {
    use([](Context &context, Lock &) { context.data.shadow.forget(Range::everything()); });
  }
};

class CheckedRegion final : public Region {
public:
  CheckedRegion(CheckedDevice &device, Region &inner, QueueNumber queue)
      : queue(queue), device(device), inner(inner) {}

  Address useDevice(Address host, const char *name) override { return inner.useDevice(host, name); }
  uint64_t extent(Address memory) override { return inner.extent(memory); }

  uint64_t read(Address host, uint64_t bytes, uint64_t flags) override {
    const Operation operation(queue, Operation::Field);
    return inner.read(host, bytes, flags);
  }

  void write(Address host, uint64_t bytes, uint64_t value) override {
    const Operation operation(queue, Operation::Field);
    inner.write(host, bytes, value);
  }

  void repoint(Address host, Address from, Address to) override {
    const Operation operation(queue, Operation::Field);
    inner.repoint(host, from, to);
  }

  bool bind(std::span<abi::Root> given, bool wanted) override {
    const Operation operation(queue);
    const bool isFast = inner.bind(given, wanted);
    roots.assign(given.begin(), given.end());
    return isFast;
  }

  Address temporary(uint64_t bytes, const void *initial, const char *name) override {
    const Operation operation(queue);
    return inner.temporary(bytes, initial, name);
  }

  void launch(const abi::Launch &launch) override {
    Checker &checker = *Checker::instance();
    std::unique_lock lock(checker.mutex);
    checker.beginLaunch({roots, Range::at(addressOf(launch.result), launch.resultBytes),
                         addressOf(__builtin_frame_address(0))},
                        queue);
    inKernel = true;
    launcher.launch(launch);
    launcher.flush();
    inKernel = false;
    checker.endLaunch();
    lock.unlock();
    device.forgetValues();
  }

  Device *leave(bool /*mayRun*/) override {
    const std::unique_ptr<CheckedRegion> self(this);
    const Operation operation(queue);
    return inner.leave(/*mayRun=*/false);
  }

  const QueueNumber queue;

private:
  CheckedDevice &device;
  Region &inner;
  std::vector<abi::Root> roots;
  cpu::Launcher launcher{machine::device(DeviceType::Host, 0)};
};

Region &CheckedDevice::enter(const abi::Directive &directive, QueueNumber queue) {
  // This copies the data of `declare`, which belongs to no queue.
  start();
  const Operation operation(queue);
  return *new CheckedRegion(*this, GpuDevice::enter(directive, syncQueue), queue);
}

} // namespace

bool isOn() { return Checker::instance() != nullptr; }

Platform findDevices() {
  // The checker keeps about three bytes about each one on the device.
  const uint64_t memoryBytes = sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE);
  Platform platform;
  platform.devices.push_back(
      std::make_unique<CheckedDevice>(Properties{.type = DeviceType::Nvidia,
                                                 .name = "Accord's checker",
                                                 .vendor = "Accord",
                                                 .driver = "Accord " ACCORD_VERSION,
                                                 .target = cpu::processorLevel(),
                                                 .memoryBytes = memoryBytes,
                                                 .isGpu = true,
                                                 .blocks = {.sharedBytes = 16 * mebibyte}},
                                      makeDriver(memoryBytes)));
  return platform;
}

bool isInKernel() { return inKernel; }

void readAhead(Region &region, abi::CheckSite &site, Range host) {
  if (const auto *checked = dynamic_cast<CheckedRegion *>(&region))
    Checker::instance()->readAhead(site, host, checked->queue);
}

} // namespace accord::runtime::checker
