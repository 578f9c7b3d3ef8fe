// The queues of one GPU, and the memory and the copies whose order depends on them.
//
// A small copy to the host lands in staging memory, and is delivered to its variable when its queue
// is next waited for; that lets a queue run on, and lets several results share one wait. Whatever
// uses host memory on the program's behalf first settles the deliveries that are due to it.

#pragma once

#include "runtime/device.h"
#include "runtime/events.h"
#include "runtime/gpu/driver.h"
#include "runtime/gpu/pool.h"

#include <array>
#include <mutex>
#include <vector>

namespace accord::runtime {

using Lock = std::unique_lock<std::mutex>;

struct Queue : Progress {
  struct Delivery {
    Range host;
    Address from;
    /// The staging block to give back, or zero.
    Address block;
    uint64_t due;
  };
  struct Launched {
    const image::Kernel *kernel;
    uint64_t when;
  };

  Stream stream = nullptr;
  unsigned index = 0;
  /// The latest number that the program has called it by.
  QueueNumber number = syncQueue;
  /// The program has the stream, and may use it or wait for it without the runtime knowing.
  bool isExposed = false;
  std::vector<Delivery> deliveries;
  /// The latest kernels that are not known to have finished, each once.
  std::vector<Launched> launched;
  /// The host may see work finish here sooner than the driver would tell it.
  uint32_t *signal = nullptr;
  uint64_t signalledWork = 0;
  /// Until it is done, an upload from page-locked memory is still reading the host's variable.
  uint64_t lastUpload = 0;

  [[nodiscard]] bool isSynchronous() const { return index == 0; }
  [[nodiscard]] uint64_t bit() const { return uint64_t{1} << index; }
};

class Queues {
public:
  /// The synchronous queue, then those that all the program's numbers share.
  static constexpr unsigned count = 64;

  Queues(Driver &driver, const Device &device);
  /// Waits for all work, and frees all memory.
  void close();

  Queue &operator[](QueueNumber number);
  /// Visits those that exist among the bits of `mask`.
  void forEach(uint64_t mask, const auto &visit) {
    for (mask &= created; mask != 0; mask &= mask - 1)
      visit(queues[std::countr_zero(mask)]);
  }
  static uint64_t maskOf(QueueNumber number);

  /// Launches the work that was put off.
  void resume() {
    if (putOff)
      std::exchange(putOff, nullptr)();
  }
  /// Sends the device all that is held back, here or in the driver.
  void flush();
  /// Counts work that is about to go on the queue's stream, and returns its number.
  uint64_t admit(Queue &queue);
  /// Runs `work`, which puts something on the queue's stream.
  void submit(Queue &queue, Event event, const auto &work) {
    admit(queue);
    events::trace(describe(event, queue), [&] {
      work();
      if (events::anyoneListens() && events::areTimed())
        driver.synchronize(queue.stream);
    });
  }
  void noteLaunch(Queue &queue, const image::Kernel &kernel);
  /// The error for a fault, at the kernels that may have caused it.
  Error blame(const KernelFault &fault);

  /// Waits and delivers. If it is given the device's lock, other threads have that meanwhile.
  void wait(Queue &queue, Lock *lock = nullptr);
  /// Waits for the first `through` pieces of work, and if it can tell them apart, for no more.
  void waitThrough(Queue &queue, uint64_t through, Lock &lock);
  bool isIdle(Queue &queue);
  /// A flag for the queue's next work to set as it ends; null if that could not be seen.
  uint32_t *expectSignal(Queue &queue);
  /// Notes that the queue's first `through` pieces of work are done, and delivers their copies.
  void complete(Queue &queue, uint64_t through);
  /// Watches briefly for a flag that the queue's last work sets as it ends.
  void completeAtFlag(Queue &queue, uint32_t &flag);
  /// Holds `later` until the queues in `mask` have done their present work.
  void order(Queue &later, uint64_t mask);

  /// No data region could spare a copy that `isPrivate`.
  void upload(Queue &queue, Address device, Address host, Rows rows, const char *name,
              bool isPrivate = false);
  /// The bytes arrive by the queue's next wait.
  void download(Queue &queue, Address host, Address device, Rows rows, const char *name);
  void downloadNow(Queue &queue, Address host, Address device, Rows rows, const char *name);
  void copy(Queue &queue, Address to, Address from, uint64_t bytes, const char *name);
  void zero(Queue &queue, Range device, const char *name);
  /// Once the queue's present work is done, copies from staging memory and gives back `block`.
  void deliverLater(Queue &queue, Range host, Address from, Address block);
  void settle(Range host, const Queue *except = nullptr);
  void dropDeliveries();

  /// Device memory for the queue's next work, or with no queue, for any. Zero if there is no room,
  /// even after all work has finished and the pool has been emptied.
  Address tryAllocate(uint64_t bytes, Queue *queue, const char *name);
  void release(Address block, Queue *queue, const char *name);
  Address allocateStaging(uint64_t bytes);

  Driver &driver;
  const Device &device;
  Pool memory;
  Pool staging;
  /// Work that the synchronous queue has counted, and that must be launched before any other.
  std::function<void()> putOff;
  /// Its last work that writes back cells which the program does not write, and another queue may.
  uint64_t lastRewrite = 0;

private:
  Event describe(Event event, const Queue &queue) const;
  static bool awaitSignal(const Queue &queue);

  std::array<Queue, count> queues;
  uint64_t created = 0;
};

} // namespace accord::runtime
