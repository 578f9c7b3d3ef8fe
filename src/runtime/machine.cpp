#include "runtime/machine.h"

#include "runtime/checker/checked_device.h"
#include "runtime/devices/cpu/cpu_device.h"
#include "runtime/devices/cuda/cuda_driver.h"
#include "runtime/devices/opencl/opencl_driver.h"
#include "runtime/driver_gate.h"
#include "runtime/events.h"
#include "runtime/immortal.h"
#include "runtime/modules/program_file.h"
#include "runtime/settings.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

namespace accord::runtime {

std::string Properties::label() const { return nameOf(type) + (":" + std::to_string(number)); }

namespace machine {
namespace {

struct Choice {
  std::atomic<Device *> device = nullptr;
  /// One more than the number chosen for each type; zero where none was.
  std::array<std::atomic<int>, 8> numbers{};

  void set(Device &chosen) {
    device = &chosen;
    numbers.at(static_cast<size_t>(chosen.properties.type)) = chosen.properties.number + 1;
  }
};

constinit Choice mainChoice;
constinit thread_local Choice threadChoice;
constinit std::atomic<bool> forked;

void remember(const auto &change) {
  change(threadChoice);
  if (gettid() == getpid())
    change(mainChoice);
}

Platform watchedForForks(Platform platform) {
  if (!platform.devices.empty())
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return platform;
}

bool isUsable(const std::unique_ptr<Device> &device) { return !device->properties.problem; }

bool hasUsableGpu(DeviceType type) {
  return std::ranges::any_of(platform(type).devices, [](const auto &device) {
    return isUsable(device) && device->properties.isGpu;
  });
}

void warnOfUnusableGpus(DeviceType type) {
  const auto passOver = [&](const explain::Message &problem) {
    explain::Message warning = explain::message(Id::GpuPassedOver, problem.text, nameOf(type));
    warning.notes.insert(warning.notes.begin(), problem.notes.begin(), problem.notes.end());
    report(warning);
  };
  const Platform &found = platform(type);
  if (found.problem && found.isBroken)
    passOver(*found.problem);
  for (const auto &device : found.devices)
    if (const Properties &properties = device->properties; properties.isGpu && properties.problem)
      passOver(*properties.problem);
}

DeviceType bestType() {
  const Targets targets = targetsOfThisProgram();
  for (const DeviceType type : {DeviceType::Nvidia, DeviceType::OpenCL}) {
    if (!(type == DeviceType::Nvidia ? targets.nvidia : targets.opencl))
      continue;
    if (hasUsableGpu(type))
      return type;
    warnOfUnusableGpus(type);
  }
  return targets.threads ? DeviceType::Multicore : DeviceType::Host;
}

int defaultNumber(DeviceType type) {
  // ACC_DEVICE_NUM picks among GPUs; a job script may set it on machines that have none.
  const bool isCpu = type == DeviceType::Host || type == DeviceType::Multicore;
  if (const std::optional<int> number = settings().deviceNumber;
      number && !isCpu && !checker::isOn())
    return *number;
  // The ranks on a machine take its GPUs in turn. OpenCL lists CPUs too.
  const bool wantsGpu = hasUsableGpu(type);
  std::vector<int> numbers;
  for (const auto &device : platform(type).devices)
    if (isUsable(device) && device->properties.isGpu == wantsGpu)
      numbers.push_back(device->properties.number);
  return numbers.empty() ? 0 : numbers[settings().localRank % numbers.size()];
}

struct Started {
  std::mutex mutex;
  std::vector<Device *> devices;
  pid_t process = getpid();
};

Started &started() {
  static Immortal<Started> once;
  return *once;
}

void finishProgram() {
  if (started().process != getpid())
    return;
  const bool hasFailed = beginExit();
  driver_gate::close(hasFailed);
  guarded({}, [&] {
    std::unique_lock lock(started().mutex);
    const std::vector<Device *> devices = started().devices;
    lock.unlock();
    if (!hasFailed)
      for (Device *device : devices)
        device->finish();
    events::finish();
  });
  driver_gate::openLater();
}

} // namespace

const Platform &platform(DeviceType type) {
  switch (type) {
  case DeviceType::Nvidia: {
    static Immortal<Platform> nvidia(checker::isOn() ? checker::findDevices()
                                                     : watchedForForks(cuda::findDevices()));
    return *nvidia;
  }
  case DeviceType::OpenCL: {
    static Immortal<Platform> opencl(watchedForForks(opencl::findDevices()));
    return *opencl;
  }
  case DeviceType::Multicore: {
    static Immortal<Platform> multicore(cpu::findDevices(type));
    return *multicore;
  }
  case DeviceType::Host: {
    static Immortal<Platform> host(cpu::findDevices(type));
    return *host;
  }
  default: {
    static Immortal<Platform> nothing;
    return *nothing;
  }
  }
}

DeviceType resolve(DeviceType type) {
  if (checker::isOn() && (type == DeviceType::Default || type == DeviceType::NotHost))
    return DeviceType::Nvidia;
  if (type == DeviceType::Default)
    type = settings().deviceType;
  if (type == DeviceType::Default) {
    static const DeviceType best = bestType();
    return best;
  }
  if (type != DeviceType::NotHost)
    return type;
  if (settings().deviceType == DeviceType::OpenCL)
    return DeviceType::OpenCL;
  for (const DeviceType gpu : {DeviceType::Nvidia, DeviceType::OpenCL})
    if (hasUsableGpu(gpu))
      return gpu;
  return DeviceType::None;
}

int deviceCount(DeviceType type) {
  const auto &devices = platform(resolve(type)).devices;
  int count = 0;
  for (const auto &device : devices)
    if (isUsable(device))
      count = device->properties.number + 1;
  return count;
}

int chosenNumber(DeviceType type) {
  type = resolve(type);
  for (const Choice *choice : {&threadChoice, &mainChoice})
    if (const int number = choice->numbers.at(static_cast<size_t>(type)); number != 0)
      return number - 1;
  return defaultNumber(type);
}

Device &device(DeviceType type, int64_t number) {
  const DeviceType resolved = resolve(type);
  const Platform &found = platform(resolved);
  if (found.problem)
    throw Error(*found.problem);
  if (found.devices.empty())
    fail(Id::NoSuchDeviceType, nameOf(type == DeviceType::Default ? settings().deviceType : type));
  if (number < 0)
    number = defaultNumber(resolved);
  if (number >= std::ssize(found.devices))
    fail(Id::NoSuchDeviceNumber, nameOf(resolved), number, found.devices.size());
  Device &chosen = *found.devices[number];
  if (chosen.properties.problem)
    throw Error(*chosen.properties.problem);
  return chosen;
}

Device &currentDevice() {
  for (const Choice *choice : {&threadChoice, &mainChoice})
    if (Device *chosen = choice->device)
      return *chosen;
  Device *none = nullptr;
  mainChoice.device.compare_exchange_strong(none, &device(DeviceType::Default, -1));
  return *mainChoice.device;
}

void choose(Device &device) {
  remember([&](Choice &choice) { choice.set(device); });
}

void chooseForThisThread(Device &device) { threadChoice.set(device); }

void chooseNumber(int64_t number) {
  Device &chosen = device(currentDevice().properties.type, number);
  for (const DeviceType type : {DeviceType::Nvidia, DeviceType::OpenCL})
    remember([&](Choice &choice) {
      choice.numbers.at(static_cast<size_t>(type)) = number < 0 ? 0 : static_cast<int>(number) + 1;
    });
  choose(chosen);
}

void finishAtExit(Device &device) {
  const std::scoped_lock lock(started().mutex);
  std::vector<Device *> &devices = started().devices;
  if (std::ranges::find(devices, &device) == devices.end())
    devices.push_back(&device);
  // Handlers run in reverse, so the latest one comes before every driver's; the rest do nothing.
  std::atexit([] {
    static std::once_flag once;
    std::call_once(once, finishProgram);
  });
}

void refuseAfterFork() {
  if (forked) [[unlikely]]
    fail(Id::GpuAfterFork);
}

} // namespace machine
} // namespace accord::runtime
