// The routines of <openacc.h> that allocate, map and copy.

#include "runtime/directives.h"
#include "runtime/machine.h"

#include <openacc.h>

#include <array>
#include <cstdio>
#include <vector>

using namespace accord;
using namespace accord::runtime;
using abi::Action;
using abi::Construct;

namespace {

constexpr int now = acc_async_sync;

/// A runtime routine does not know its variable's name.
using Name = std::array<char, 40>;

Name nameFor(const void *host) {
  Name name{};
  std::snprintf(name.data(), name.size(), "the data at %p", host);
  return name;
}

void requirePointers(std::initializer_list<const void *> pointers) {
  if (std::ranges::find(pointers, nullptr) != pointers.end())
    fail(Id::BadArgument, "a pointer is null");
}

/// A directive with one clause.
struct Operation {
  Construct construct;
  Action action;
  uint64_t flags = 0;

  void run(const char *routine, void *host, size_t bytes, int async) const {
    const Name name = nameFor(host);
    abi::Data clause{};
    clause.name = name.data();
    clause.action = action;
    clause.base = host;
    clause.bytes = bytes;
    if (bytes != 0)
      perform(routine, clause, host, async);
  }

  void run(const char *routine, void **pointer, int async) const {
    abi::Data clause{};
    clause.name = "the pointer";
    clause.action = action;
    clause.pointer = pointer;
    perform(routine, clause, static_cast<void *>(pointer), async);
  }

  void perform(const char *routine, const abi::Data &clause, const void *required,
               int async) const {
    abi::Directive directive = plainDirective(construct);
    directive.flags = flags;
    directive.async = async;
    directive.data = &clause;
    directive.dataCount = 1;
    guarded({routine}, [&] {
      requirePointers({required});
      execute(directive);
    });
  }
};

constexpr uint64_t finalize = abi::Directive::Finalize;
constexpr Operation copyIn{Construct::EnterData, Action::CopyIn};
constexpr Operation create{Construct::EnterData, Action::Create};
constexpr Operation attach{Construct::EnterData, Action::Attach};
constexpr Operation copyOut{Construct::ExitData, Action::CopyOut};
constexpr Operation copyOutAll{Construct::ExitData, Action::CopyOut, finalize};
constexpr Operation discard{Construct::ExitData, Action::Delete};
constexpr Operation discardAll{Construct::ExitData, Action::Delete, finalize};
constexpr Operation detach{Construct::ExitData, Action::Detach};
constexpr Operation detachAll{Construct::ExitData, Action::Detach, finalize};
constexpr Operation updateDevice{Construct::Update, Action::UpdateDevice};
constexpr Operation updateHost{Construct::Update, Action::UpdateHost};

auto onDevice(const char *routine, const auto &work) {
  return guarded({routine}, [&] { return work(machine::currentDevice()); });
}

void copy(const char *routine, Direction direction, void *to, void *from, size_t bytes, int async) {
  if (bytes == 0 || to == from)
    return;
  onDevice(routine, [&](Device &device) {
    requirePointers({to, from});
    device.copy(direction, addressOf(to), addressOf(from), bytes, queueFor(async));
  });
}

Address presentCopy(Device &device, void *host, size_t bytes) {
  if (!device.isPresent(Range::at(addressOf(host), bytes)))
    fail(Id::NotPresent, nameFor(host).data(), device.label);
  return device.deviceAddress(addressOf(host));
}

void copyBetween(const char *routine, void *to, void *from, size_t bytes, int toNumber,
                 int fromNumber, int async) {
  if (bytes == 0 || (to == from && toNumber == fromNumber))
    return;
  guarded({routine}, [&] {
    requirePointers({to, from});
    Device &source = deviceNumbered(fromNumber);
    Device &target = deviceNumbered(toNumber);
    const Address sourceCopy = presentCopy(source, from, bytes);
    const Address targetCopy = presentCopy(target, to, bytes);
    // CUDA's devices share one space of addresses; OpenCL's need the host between them.
    if (&source == &target || source.properties.type == DeviceType::Nvidia) {
      source.copy(Direction::WithinDevice, targetCopy, sourceCopy, bytes, queueFor(async));
      return;
    }
    std::vector<char> between(bytes);
    source.wait(queueFor(async), syncQueue);
    source.copy(Direction::ToHost, addressOf(between.data()), sourceCopy, bytes, syncQueue);
    target.copy(Direction::ToDevice, targetCopy, addressOf(between.data()), bytes, syncQueue);
  });
}

} // namespace

void *acc_copyin(void *host, size_t bytes) {
  copyIn.run(__func__, host, bytes, now);
  return acc_deviceptr(host);
}

void *acc_create(void *host, size_t bytes) {
  create.run(__func__, host, bytes, now);
  return acc_deviceptr(host);
}

void *acc_pcopyin(void *host, size_t bytes) { return acc_copyin(host, bytes); }
void *acc_present_or_copyin(void *host, size_t bytes) { return acc_copyin(host, bytes); }
void *acc_pcreate(void *host, size_t bytes) { return acc_create(host, bytes); }
void *acc_present_or_create(void *host, size_t bytes) { return acc_create(host, bytes); }

void acc_copyin_async(void *host, size_t bytes, int async) {
  copyIn.run(__func__, host, bytes, async);
}
void acc_create_async(void *host, size_t bytes, int async) {
  create.run(__func__, host, bytes, async);
}
void acc_copyout(void *host, size_t bytes) { copyOut.run(__func__, host, bytes, now); }
void acc_copyout_async(void *host, size_t bytes, int async) {
  copyOut.run(__func__, host, bytes, async);
}
void acc_copyout_finalize(void *host, size_t bytes) { copyOutAll.run(__func__, host, bytes, now); }
void acc_copyout_finalize_async(void *host, size_t bytes, int async) {
  copyOutAll.run(__func__, host, bytes, async);
}
void acc_delete(void *host, size_t bytes) { discard.run(__func__, host, bytes, now); }
void acc_delete_async(void *host, size_t bytes, int async) {
  discard.run(__func__, host, bytes, async);
}
void acc_delete_finalize(void *host, size_t bytes) { discardAll.run(__func__, host, bytes, now); }
void acc_delete_finalize_async(void *host, size_t bytes, int async) {
  discardAll.run(__func__, host, bytes, async);
}
void acc_update_device(void *host, size_t bytes) { updateDevice.run(__func__, host, bytes, now); }
void acc_update_device_async(void *host, size_t bytes, int async) {
  updateDevice.run(__func__, host, bytes, async);
}
void acc_update_self(void *host, size_t bytes) { updateHost.run(__func__, host, bytes, now); }
void acc_update_self_async(void *host, size_t bytes, int async) {
  updateHost.run(__func__, host, bytes, async);
}

void acc_attach(void **pointer) { attach.run(__func__, pointer, now); }
void acc_attach_async(void **pointer, int async) { attach.run(__func__, pointer, async); }
void acc_detach(void **pointer) { detach.run(__func__, pointer, now); }
void acc_detach_async(void **pointer, int async) { detach.run(__func__, pointer, async); }
void acc_detach_finalize(void **pointer) { detachAll.run(__func__, pointer, now); }
void acc_detach_finalize_async(void **pointer, int async) {
  detachAll.run(__func__, pointer, async);
}

void acc_map_data(void *host, void *device, size_t bytes) {
  onDevice(__func__, [&](Device &current) {
    requirePointers({host, device});
    if (bytes == 0)
      fail(Id::BadArgument, "the size is zero");
    current.map(Range::at(addressOf(host), bytes), addressOf(device));
  });
}

void acc_unmap_data(void *host) {
  onDevice(__func__, [&](Device &current) {
    requirePointers({host});
    current.unmap(addressOf(host));
  });
}

void *acc_deviceptr(void *host) {
  return pointerTo(
      onDevice(__func__, [&](Device &current) { return current.deviceAddress(addressOf(host)); }));
}

void *acc_hostptr(void *device) {
  return pointerTo(
      onDevice(__func__, [&](Device &current) { return current.hostAddress(addressOf(device)); }));
}

int acc_is_present(void *host, size_t bytes) {
  const Range range = Range::at(addressOf(host), std::max<size_t>(bytes, 1));
  return onDevice(__func__, [&](Device &current) { return current.isPresent(range) ? 1 : 0; });
}

void *acc_malloc(size_t bytes) {
  if (bytes == 0)
    return nullptr;
  return pointerTo(onDevice(__func__, [&](Device &current) { return current.allocate(bytes); }));
}

void acc_free(void *device) {
  if (device != nullptr)
    onDevice(__func__, [&](Device &current) { current.free(addressOf(device)); });
}

void acc_memcpy_to_device(void *device, void *host, size_t bytes) {
  copy(__func__, Direction::ToDevice, device, host, bytes, now);
}
void acc_memcpy_to_device_async(void *device, void *host, size_t bytes, int async) {
  copy(__func__, Direction::ToDevice, device, host, bytes, async);
}
void acc_memcpy_from_device(void *host, void *device, size_t bytes) {
  copy(__func__, Direction::ToHost, host, device, bytes, now);
}
void acc_memcpy_from_device_async(void *host, void *device, size_t bytes, int async) {
  copy(__func__, Direction::ToHost, host, device, bytes, async);
}
void acc_memcpy_device(void *to, void *from, size_t bytes) {
  copy(__func__, Direction::WithinDevice, to, from, bytes, now);
}
void acc_memcpy_device_async(void *to, void *from, size_t bytes, int async) {
  copy(__func__, Direction::WithinDevice, to, from, bytes, async);
}
void acc_memcpy_d2d(void *to, void *from, size_t bytes, int toNumber, int fromNumber) {
  copyBetween(__func__, to, from, bytes, toNumber, fromNumber, now);
}
void acc_memcpy_d2d_async(void *to, void *from, size_t bytes, int toNumber, int fromNumber,
                          int async) {
  copyBetween(__func__, to, from, bytes, toNumber, fromNumber, async);
}
