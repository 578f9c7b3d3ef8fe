// What every kind of device does for a program. Any thread may call any of it at any time.

#pragma once

#include "explain/message.h"
#include "image/abi.h"
#include "runtime/error.h"
#include "runtime/grid.h"
#include "runtime/range.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace accord::runtime {

using abi::DeviceType;

/// The number of an asynchronous queue, or one of the values below.
using QueueNumber = int64_t;
inline constexpr QueueNumber syncQueue = abi::asyncSync;
/// For waits and tests.
inline constexpr QueueNumber allQueues = abi::absent;

struct Properties {
  DeviceType type = DeviceType::None;
  int number = 0;
  std::string name{};
  std::string vendor{};
  std::string driver{};
  /// The code that it runs, such as "sm_90".
  std::string target{};
  uint64_t memoryBytes = 0;
  bool isGpu = false;
  bool sharesMemory = false;
  /// A GPU's multiprocessors or compute units.
  unsigned processors = 1;
  /// 90 for sm_90.
  unsigned architecture = 0;
  BlockLimits blocks{};
  /// Why it cannot be used.
  std::optional<explain::Message> problem{};

  /// Such as "nvidia:0".
  [[nodiscard]] std::string label() const;
};

class Device;

/// A construct between accord_enter and accord_leave; image/abi.h says what each call means.
class Region {
public:
  virtual ~Region() = default;

  virtual Address useDevice(Address host, const char *name) = 0;
  virtual uint64_t read(Address host, uint64_t bytes, uint64_t flags) = 0;
  virtual void write(Address host, uint64_t bytes, uint64_t value) = 0;
  virtual void repoint(Address host, Address from, Address to) {
    if (from != to)
      write(host, sizeof to, to);
  }
  virtual void checkAttached(Address /*host*/, const char * /*name*/, bool /*isSure*/) {}
  virtual bool bind(std::span<abi::Root> roots, bool wanted) = 0;
  virtual Address temporary(uint64_t bytes, const void *initial, const char *name) = 0;
  virtual void launch(const abi::Launch &launch) = 0;
  virtual void launchAhead(const abi::Launch &ahead) { launch(ahead); }
  virtual void collect() {}
  virtual bool step(const abi::Launch & /*launch*/) { return false; }
  virtual uint64_t extent(Address /*device*/) { return 0; }
  /// Hands the region back to its device. If it `mayRun` on, returns that device while it does.
  virtual Device *leave(bool mayRun) = 0;

  Site site;
  const char *construct = "";
  const char *deviceLabel = "";
  bool isSynchronous = true;
  /// It comes from accord_join.
  bool isJoined = false;
};

enum class Direction : uint8_t { ToDevice, ToHost, WithinDevice };

class Device {
public:
  explicit Device(Properties properties)
      : properties(std::move(properties)), label(this->properties.label()) {}
  virtual ~Device() = default;

  /// A device also starts by itself when it is first used, and again after a shutdown.
  virtual void start() = 0;
  virtual void shutDown() = 0;
  /// At exit: lets kernels finish and print, but copies nothing to variables that may be gone.
  virtual void finish() = 0;

  // The directive's waits are done, and its `async` is `queue`.
  virtual Region &enter(const abi::Directive &directive, QueueNumber queue) = 0;
  /// For `enter data`, `exit data` and `update`.
  virtual void moveData(const abi::Directive &directive, QueueNumber queue) = 0;

  /// Holds `waiter` until `queue` has done its present work; `syncQueue` holds the host.
  virtual void wait(QueueNumber queue, QueueNumber waiter) = 0;
  virtual bool isIdle(QueueNumber queue) = 0;

  virtual uint64_t freeMemory() = 0;
  /// Zero if there is no room.
  virtual Address allocate(uint64_t bytes) = 0;
  /// Memory that is ready for the queue's next work. It fails if there is no room.
  virtual Address allocateFor(QueueNumber queue, uint64_t bytes) = 0;
  virtual void free(Address memory) = 0;
  /// It does not wait, even on the synchronous queue.
  virtual void zero(Range memory, QueueNumber queue) = 0;
  virtual void copy(Direction direction, Address to, Address from, uint64_t bytes,
                    QueueNumber queue) = 0;

  virtual void map(Range host, Address memory) = 0;
  virtual void unmap(Address host) = 0;
  virtual bool isPresent(Range host) = 0;
  // These give zero for data that is not present.
  virtual Address deviceAddress(Address host) = 0;
  virtual Address hostAddress(Address memory) = 0;

  const Properties properties;
  const std::string label;
};

/// The devices of one type, in the order of their numbers.
struct Platform {
  std::vector<std::unique_ptr<Device>> devices;
  /// Why there are none.
  std::optional<explain::Message> problem{};
  /// The problem is not merely that the machine has no such hardware.
  bool isBroken = false;
};

} // namespace accord::runtime
