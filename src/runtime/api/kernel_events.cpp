// The events of <accord/runtime.h>.

#include "runtime/api/handles.h"
#include "runtime/gpu/gpu_device.h"

#include <chrono>

using namespace accord;
using namespace accord::runtime;

/// The CPU and the checker do their work at once, so their events have a time and no mark.
struct accord_event { // NOLINT(readability-identifier-naming)
  Device *device = nullptr;
  QueueNumber number = syncQueue;
  std::chrono::steady_clock::time_point time{};
  Mark mark = nullptr;
  Queue *queue = nullptr;
  /// How much work the queue had been given.
  uint64_t work = 0;
  std::weak_ptr<void> lifetime{};
};

namespace {

const accord_event &eventOf(const accord_event *handle) {
  if (handle == nullptr)
    fail(Id::BadArgument, "the event is null");
  return *handle;
}

/// Does nothing with no mark, or for a GPU that has been shut down: such events have passed.
void ifOnGpu(const accord_event &event, const auto &work) {
  if (event.mark != nullptr && !event.lifetime.expired())
    static_cast<GpuDevice *>(event.device)->use(work);
}

/// What the queue copied or printed before the event now shows.
void pass(const accord_event &event, Context &context) {
  context.queues.complete(*event.queue, event.work);
  context.services.collect(*event.queue);
}

/// The checker must still hear of the order that the program has asked for.
void ifUnmarkedOrder(const accord_event &event, QueueNumber waiter) {
  if (event.mark == nullptr)
    event.device->wait(event.number, waiter);
}

void await(const accord_event &event) {
  ifUnmarkedOrder(event, syncQueue);
  ifOnGpu(event, [&](Context &context, Lock &lock) {
    lock.unlock();
    events::trace(
        {.kind = Event::Wait, .queue = event.number, .device = event.device->label.c_str()},
        [&] { context.queues.driver.await(event.mark); });
    lock.lock();
    pass(event, context);
  });
}

} // namespace

int accord_event_record(accord_event **event, accord_queue queue) noexcept {
  return attempt([&] {
    const QueueNumber number = queueFor(queue.number);
    auto *gpu = dynamic_cast<GpuDevice *>(&deviceOf(queue.device));
    if (gpu == nullptr || number != syncQueue)
      catchUp();
    auto made = std::make_unique<accord_event>(&deviceOf(queue.device), number,
                                               std::chrono::steady_clock::now());
    if (gpu != nullptr)
      gpu->use([&](Context &context, Lock &) {
        made->queue = &context.queues[number];
        made->work = context.queues.admit(*made->queue);
        made->mark = context.queues.driver.record(made->queue->stream);
        made->lifetime = context.lifetime;
      });
    *event = made.release();
  });
}

void accord_event_destroy(accord_event *event) noexcept {
  if (const std::unique_ptr<accord_event> owned{event})
    attempt([&] {
      ifOnGpu(*owned, [&](Context &context, Lock &) { context.queues.driver.forget(owned->mark); });
    });
}

int accord_event_wait(accord_event *event) noexcept {
  return attempt([&] { await(eventOf(event)); });
}

int accord_event_is_done(accord_event *event, int *done) noexcept {
  return attempt([&] {
    *done = 1;
    ifUnmarkedOrder(eventOf(event), syncQueue);
    ifOnGpu(*event, [&](Context &context, Lock &) {
      if (context.queues.driver.hasPassed(event->mark))
        pass(*event, context);
      else
        *done = 0;
    });
  });
}

int accord_event_hold(accord_event *event, accord_queue queue) noexcept {
  return attempt([&] {
    bool needsHost = eventOf(event).device != &deviceOf(queue.device);
    ifOnGpu(*event, [&](Context &context, Lock &) {
      // A wait for `queue` alone must find the copies before the event delivered.
      const std::vector<Queue::Delivery> &deliveries = event->queue->deliveries;
      needsHost |= !deliveries.empty() && deliveries.front().due <= event->work;
      if (needsHost)
        return;
      Queue &later = context.queues[queueFor(queue.number)];
      context.queues.admit(later);
      context.queues.driver.hold(later.stream, event->mark);
    });
    if (needsHost)
      await(*event);
    else
      ifUnmarkedOrder(*event, queueFor(queue.number));
  });
}

int accord_event_seconds(accord_event *first, accord_event *last, double *seconds) noexcept {
  return attempt([&] {
    if (eventOf(first).device != eventOf(last).device)
      fail(Id::EventsOfTwoDevices, first->device->label, last->device->label);
    if (first->mark != nullptr && (first->lifetime.expired() || last->lifetime.expired()))
      fail(Id::LostInShutdown, first->device->label);
    await(*first);
    await(*last);
    *seconds = std::chrono::duration<double>(last->time - first->time).count();
    ifOnGpu(*last, [&](Context &context, Lock &) {
      *seconds = context.queues.driver.secondsBetween(first->mark, last->mark);
    });
  });
}
