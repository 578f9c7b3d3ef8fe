#include "runtime/gpu/services.h"

#include "runtime/gpu/records.h"
#include "runtime/settings.h"

#include <atomic>
#include <cstddef>
#include <cstdio>

namespace accord::runtime {
namespace {

constexpr const char *outputName = "(kernels' output)";
constexpr const char *heapName = "(kernels' heap)";
constexpr uint64_t mailboxBytes = 16 * mebibyte;
/// The last word is the alarm of a device that shares no memory with the host.
constexpr uint64_t capacity = mailboxBytes - sizeof(abi::Services) - sizeof(uint64_t);

} // namespace

Address Services::prepare(Queue &queue, uint32_t kernelFlags) {
  Mailbox &mailbox = mailboxes[queue.index];
  if (mailbox.services == 0)
    open(mailbox, queue);
  if ((kernelFlags & image::Kernel::Allocates) != 0 && !mailbox.hasHeap)
    addHeap(mailbox, queue);
  mailbox.lastPrinter = queue.submitted + 1;
  return mailbox.services;
}

void Services::open(Mailbox &mailbox, Queue &queue) {
  const Range memory = Range::at(data.allocate(mailboxBytes, queue, outputName), mailboxBytes);
  abi::Services services{};
  services.capacity = capacity;
  if (queues.driver.seesStaging()) {
    mailbox.alarm = std::bit_cast<uint32_t *>(queues.allocateStaging(sizeof *mailbox.alarm));
    *mailbox.alarm = 0;
    services.alarm = mailbox.alarm;
  } else {
    services.alarm = std::bit_cast<uint32_t *>(memory.end - sizeof(uint64_t));
  }
  queues.zero(queue, memory, outputName);
  queues.upload(queue, memory.begin, addressOf(&services), {sizeof services}, outputName);
  mailbox.services = memory.begin;
  opened |= queue.bit();
}

void Services::addHeap(Mailbox &mailbox, Queue &queue) {
  if (heap.empty()) {
    heap = Range::at(data.allocate(settings().heapBytes, queue, heapName), settings().heapBytes);
    queues.zero(queue, Range::at(heap.begin, 4096), heapName);
    queues.wait(queue);
  }
  const std::array fields = {heap.begin, heap.size()};
  static_assert(offsetof(abi::Services, heap) + sizeof fields == sizeof(abi::Services));
  queues.upload(queue, mailbox.services + offsetof(abi::Services, heap), addressOf(&fields),
                {sizeof fields}, heapName);
  mailbox.hasHeap = true;
}

// The wait may have covered other queues too, through `wait(...) async(...)`.
void Services::collect(Queue &waited) {
  queues.forEach(opened, [&](Queue &queue) {
    Mailbox &mailbox = mailboxes[queue.index];
    if (mailbox.lastPrinter == 0)
      return;
    const bool hasFinished = queue.completed >= mailbox.lastPrinter;
    if (mailbox.alarm != nullptr ? std::atomic_ref(*mailbox.alarm).load() != 0
                                 : &queue == &waited || hasFinished || queues.isIdle(queue))
      empty(mailbox, queue);
    else if (hasFinished)
      mailbox.lastPrinter = 0;
  });
}

void Services::empty(Mailbox &mailbox, Queue &queue) {
  abi::Services services{};
  queues.downloadNow(queue, addressOf(&services), mailbox.services, {sizeof services}, outputName);
  mailbox.lastPrinter = 0;
  if (mailbox.alarm != nullptr)
    *mailbox.alarm = 0;

  if (services.used != 0) {
    const Range used =
        Range::at(mailbox.services + sizeof services, std::min(services.used, capacity));
    std::string records(used.size(), '\0');
    queues.downloadNow(queue, addressOf(records.data()), used.begin, {used.size()}, outputName);
    queues.zero(queue, used, outputName);
    queues.zero(queue,
                Range::at(mailbox.services + offsetof(abi::Services, used), sizeof services.used),
                outputName);
    for (const Printed &printed : formatRecords(records))
      std::fwrite(printed.text.data(), 1, printed.text.size(), printed.isError ? stderr : stdout);
    if (services.used > capacity)
      warn(Id::OutputDropped, spellBytes(capacity));
    queues.wait(queue);
  }
  if (services.stopped != 0)
    throw ProgramStopped(static_cast<int>(services.stopped - 1));
}

} // namespace accord::runtime
