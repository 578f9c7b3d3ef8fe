// The host's side of abi::Services: output, exit and the heap of kernels. Nothing is allocated
// until a kernel needs it.

#pragma once

#include "runtime/gpu/device_data.h"

#include <array>

namespace accord::runtime {

class Services {
public:
  Services(Queues &queues, DeviceData &data) : queues(queues), data(data) {}

  /// The abi::Services for a kernel with these flags that is about to run on `queue`.
  Address prepare(Queue &queue, uint32_t kernelFlags);

  /// After a wait for `waited`: prints what kernels have written, and throws ProgramStopped if one
  /// asked for that.
  void collect(Queue &waited);

private:
  /// Each queue has its own, so that no kernel is writing while it is read.
  struct Mailbox {
    Address services = 0;
    /// Null where the host cannot see what kernels write.
    uint32_t *alarm = nullptr;
    bool hasHeap = false;
    /// The queue's progress at its last kernel that may have printed; zero once collected.
    uint64_t lastPrinter = 0;
  };

  void open(Mailbox &mailbox, Queue &queue);
  void addHeap(Mailbox &mailbox, Queue &queue);
  void empty(Mailbox &mailbox, Queue &queue);

  Queues &queues;
  DeviceData &data;
  std::array<Mailbox, Queues::count> mailboxes;
  uint64_t opened = 0;
  Range heap;
};

} // namespace accord::runtime
