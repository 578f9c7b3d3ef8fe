#include "runtime/gpu/managed_heap.h"

#include "runtime/gpu/gpu_device.h"
#include "runtime/gpu/pool.h"
#include "runtime/immortal.h"
#include "runtime/machine.h"

#include <atomic>
#include <mutex>

namespace accord::runtime::managed {
namespace {

// Every free in the process asks whether its pointer is here, the driver's own included, so the
// lock is let go while the driver is called.
struct Heap {
  explicit Heap(GpuDevice &device)
      : device(device), pool({[this](uint64_t bytes) { return grow(bytes); },
                              [this](Address slab) { unwanted.push_back(slab); }},
                             64, device.properties.memoryBytes / 8) {
    device.start();
  }

  Address grow(uint64_t bytes) {
    const std::vector<Address> slabs = std::exchange(unwanted, {});
    mutex.unlock();
    const std::unique_ptr<std::mutex, void (*)(std::mutex *)> relock(
        &mutex, [](std::mutex *unlocked) { unlocked->lock(); });
    return device.exchangeManaged(slabs, bytes);
  }

  GpuDevice &device;
  std::mutex mutex;
  Pool pool;
  std::vector<Address> unwanted;
};

constinit std::atomic<Heap *> heap;

} // namespace

Address allocate(uint64_t bytes) {
  if (heap == nullptr) {
    auto *device = dynamic_cast<GpuDevice *>(&machine::currentDevice());
    if (device == nullptr)
      return 0;
    static Immortal<Heap> once(*device);
    heap = &*once;
  }
  const std::scoped_lock lock(heap.load()->mutex);
  const Address block = heap.load()->pool.take(bytes, nullptr);
  if (block == 0)
    throw std::bad_alloc();
  return block;
}

void free(Address block) {
  const std::scoped_lock lock(heap.load()->mutex);
  heap.load()->pool.give(block, nullptr);
}

bool isInUse() { return heap != nullptr; }

std::optional<Range> find(Address address) {
  if (heap == nullptr) [[likely]]
    return std::nullopt;
  const std::scoped_lock lock(heap.load()->mutex);
  return heap.load()->pool.blockAt(address);
}

std::optional<Range> find(Address address, abi::DeviceType type) {
  return heap != nullptr && heap.load()->device.properties.type == type ? find(address)
                                                                        : std::nullopt;
}

} // namespace accord::runtime::managed
