#include "runtime/gpu/queues.h"

#include "runtime/host.h"

#include <atomic>
#include <cstring>

namespace accord::runtime {
namespace {

/// Above this, the extra pass over the bytes costs more than a wait.
constexpr uint64_t largestDelivery = 256 * kibibyte;
/// A queue that is never waited for must not hold staging memory without bound.
constexpr size_t mostDeliveries = 256;
constexpr size_t mostSuspects = 8;

Pool::Source sourceOf(Driver &driver, Space space) {
  return {[&driver, space](uint64_t bytes) { return driver.allocate(space, bytes); },
          [&driver, space](Address memory) { driver.free(space, memory); }};
}

/// A kernel that crashes sets no flag, and a long one gains nothing, so the driver has the last
/// word.
bool awaitFlag(uint32_t &flag,
               std::chrono::microseconds patience = std::chrono::microseconds(200)) {
  using namespace std::chrono;
  if (events::anyoneListens())
    return false;
  const auto limit = steady_clock::now() + patience;
  while (std::atomic_ref(flag).load(std::memory_order_acquire) == 0)
    if (steady_clock::now() > limit)
      return false;
  return true;
}

Event copyEvent(Event::Kind kind, const char *name, Rows rows, Address host, Address contents) {
  return {.kind = kind,
          .name = name,
          .bytes = rows.bytes * rows.count,
          .host = host,
          .contents = rows.count == 1 ? pointerTo(contents) : nullptr};
}

unsigned indexOf(QueueNumber number) { return number < 0 ? 0 : 1 + (number % (Queues::count - 1)); }

} // namespace

Queues::Queues(Driver &driver, const Device &device)
    : driver(driver), device(device),
      memory(sourceOf(driver, Space::Device), 256, device.properties.memoryBytes / 8),
      staging(sourceOf(driver, Space::Staging), 4 * kibibyte, 64 * mebibyte) {}

void Queues::close() {
  forEach(created, [&](Queue &queue) { wait(queue); });
  memory.clear();
  staging.clear();
}

uint64_t Queues::maskOf(QueueNumber number) {
  return number == allQueues ? ~uint64_t{0} : uint64_t{1} << indexOf(number);
}

Queue &Queues::operator[](QueueNumber number) {
  Queue &queue = queues[indexOf(number)];
  if ((created & maskOf(number)) == 0) [[unlikely]] {
    queue.stream = driver.createStream();
    queue.index = indexOf(number);
    created |= queue.bit();
  }
  queue.number = number;
  return queue;
}

Event Queues::describe(Event event, const Queue &queue) const {
  event.queue = queue.number;
  event.device = device.label.c_str();
  return event;
}

void Queues::flush() {
  resume();
  driver.flush();
}

uint64_t Queues::admit(Queue &queue) {
  resume();
  if (Queue &synchronous = queues.front();
      &queue != &synchronous && synchronous.completed < lastRewrite)
    wait(synchronous);
  return ++queue.submitted;
}

void Queues::noteLaunch(Queue &queue, const image::Kernel &kernel) {
  std::erase_if(queue.launched,
                [&](const Queue::Launched &each) { return each.kernel == &kernel; });
  if (queue.launched.size() == mostSuspects)
    queue.launched.erase(queue.launched.begin());
  queue.launched.push_back({&kernel, queue.submitted});
}

Error Queues::blame(const KernelFault &fault) {
  std::vector<std::string> places;
  forEach(created, [&](const Queue &queue) {
    for (const Queue::Launched &each : queue.launched)
      if (std::string place = spellSite({each.kernel->file.c_str(), each.kernel->line});
          std::ranges::find(places, place) == places.end())
        places.push_back(std::move(place));
  });
  if (places.empty())
    return Error(fault.message);
  std::string others;
  for (size_t index = 1; index < places.size(); ++index)
    others += (index > 1 ? ", " : "") + places[index];
  return Error(others.empty() ? explain::message(Id::KernelFault, fault.reason)
                              : explain::message(Id::KernelFaultAmongSeveral, fault.reason, others),
               places.front());
}

void Queues::complete(Queue &queue, uint64_t through) {
  queue.completed = std::max(queue.completed, through);
  std::erase_if(queue.launched, [&](const Queue::Launched &each) { return each.when <= through; });
  auto delivery = queue.deliveries.begin();
  for (; delivery != queue.deliveries.end() && delivery->due <= through; ++delivery) {
    std::memcpy(pointerTo(delivery->host.begin), pointerTo(delivery->from), delivery->host.size());
    if (delivery->block != 0)
      staging.give(delivery->block, nullptr);
  }
  queue.deliveries.erase(queue.deliveries.begin(), delivery);
}

uint32_t *Queues::expectSignal(Queue &queue) {
  // An earlier kernel may be about to set the same flag.
  if (!driver.seesStaging() || queue.signalledWork > queue.completed || queue.isExposed)
    return nullptr;
  if (queue.signal == nullptr)
    queue.signal = std::bit_cast<uint32_t *>(allocateStaging(sizeof(uint32_t)));
  std::atomic_ref(*queue.signal).store(0);
  queue.signalledWork = queue.submitted + 1;
  return queue.signal;
}

bool Queues::awaitSignal(const Queue &queue) {
  return queue.signalledWork == queue.submitted && !queue.isExposed && awaitFlag(*queue.signal);
}

void Queues::completeAtFlag(Queue &queue, uint32_t &flag) {
  flush();
  if (!queue.isExposed && awaitFlag(flag))
    complete(queue, queue.submitted);
}

void Queues::wait(Queue &queue, Lock *lock) {
  const uint64_t through = queue.submitted;
  flush();
  if ((queue.isBusy() || queue.isExposed) && !awaitSignal(queue)) {
    Stream stream = queue.stream;
    const Event event = describe({.kind = Event::Wait}, queue);
    if (lock != nullptr)
      lock->unlock();
    events::trace(event, [&] { driver.synchronize(stream); });
    if (lock != nullptr)
      lock->lock();
  }
  complete(queue, through);
}

void Queues::waitThrough(Queue &queue, uint64_t through, Lock &lock) {
  flush();
  if (queue.completed < through && queue.signalledWork == through && !queue.isExposed) {
    // The driver would wait for the later work too, so the flag is watched for longer.
    uint32_t &flag = *queue.signal;
    lock.unlock();
    const bool hasCome = awaitFlag(flag, std::chrono::milliseconds(2));
    lock.lock();
    if (hasCome)
      complete(queue, through);
  }
  if (queue.completed < through)
    wait(queue, &lock);
}

bool Queues::isIdle(Queue &queue) {
  resume();
  if ((queue.isBusy() || queue.isExposed) && !driver.isIdle(queue.stream))
    return false;
  complete(queue, queue.submitted);
  return true;
}

void Queues::order(Queue &later, uint64_t mask) {
  forEach(mask & ~later.bit(), [&](Queue &earlier) {
    // A wait for `later` alone must find these deliveries made.
    if (!earlier.deliveries.empty()) {
      wait(earlier);
    } else if (earlier.isBusy() || earlier.isExposed) {
      admit(later);
      driver.order(later.stream, earlier.stream);
    }
  });
}

void Queues::settle(Range host, const Queue *except) {
  forEach(created, [&](Queue &queue) {
    if (&queue != except && std::ranges::any_of(queue.deliveries, [&](const Queue::Delivery &each) {
          return each.host.overlaps(host);
        }))
      wait(queue);
  });
}

void Queues::dropDeliveries() {
  forEach(created, [](Queue &queue) { queue.deliveries.clear(); });
}

void Queues::upload(Queue &queue, Address device, Address host, Rows rows, const char *name,
                    bool isPrivate) {
  settle(rows.from(host));
  submit(queue, copyEvent(Event::Upload, name, rows, isPrivate ? 0 : host, host),
         [&] { driver.upload(queue.stream, device, host, rows); });
  queue.lastUpload = queue.submitted;
}

void Queues::downloadNow(Queue &queue, Address host, Address device, Rows rows, const char *name) {
  settle(rows.from(host));
  submit(queue, copyEvent(Event::Download, name, rows, host, host),
         [&] { driver.download(queue.stream, host, device, rows); });
  complete(queue, queue.submitted);
}

void Queues::download(Queue &queue, Address host, Address device, Rows rows, const char *name) {
  // A function may return before its queue is waited for, and a late copy would wreck the stack.
  const bool mayOutliveItsPlace = !queue.isSynchronous() && host::isOnThisStack(host);
  if (rows.count > 1 || rows.bytes > largestDelivery || mayOutliveItsPlace) {
    downloadNow(queue, host, device, rows, name);
    return;
  }
  const Address block = allocateStaging(rows.bytes);
  submit(queue, copyEvent(Event::Download, name, rows, host, block),
         [&] { driver.startDownload(queue.stream, block, device, rows.bytes); });
  deliverLater(queue, rows.from(host), block, block);
}

void Queues::deliverLater(Queue &queue, Range host, Address from, Address block) {
  settle(host, &queue);
  queue.deliveries.push_back({host, from, block, queue.submitted});
  if (queue.deliveries.size() > mostDeliveries || (queue.isExposed && !queue.isSynchronous()))
    wait(queue);
}

void Queues::copy(Queue &queue, Address to, Address from, uint64_t bytes, const char *name) {
  submit(queue, {Event::Copy, name, bytes}, [&] { driver.copy(queue.stream, to, from, bytes); });
}

void Queues::zero(Queue &queue, Range device, const char *name) {
  submit(queue, {.kind = Event::Copy, .name = name, .bytes = device.size(), .detail = "(zeros)"},
         [&] { driver.zero(queue.stream, device); });
}

Address Queues::tryAllocate(uint64_t bytes, Queue *queue, const char *name) {
  Address block = 0;
  events::trace(
      {.kind = Event::Allocate, .name = name, .bytes = bytes, .device = device.label.c_str()}, [&] {
        if (block = memory.take(driver.withMargin(bytes), queue); block != 0)
          return;
        forEach(created, [&](Queue &each) { wait(each); });
        block = memory.take(driver.withMargin(bytes), queue);
      });
  if (block != 0)
    driver.noteTaken(Range::at(block, bytes), name);
  return block;
}

void Queues::release(Address block, Queue *queue, const char *name) {
  driver.noteGiven(block);
  memory.give(block, queue);
  events::note({.kind = Event::Free, .name = name, .device = device.label.c_str()});
}

Address Queues::allocateStaging(uint64_t bytes) {
  const Address block = staging.take(bytes, nullptr);
  if (block == 0)
    throw std::bad_alloc();
  return block;
}

} // namespace accord::runtime
