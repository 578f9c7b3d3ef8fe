// The routines of <openacc.h> that count, choose and describe devices.

#include "runtime/devices/cpu/cpu_launch.h"
#include "runtime/directives.h"
#include "runtime/gpu/gpu_device.h"
#include "runtime/machine.h"

#include <openacc.h>

using namespace accord;
using namespace accord::runtime;

namespace {

static_assert(acc_device_default == static_cast<int>(DeviceType::Default) &&
              acc_device_nvidia == static_cast<int>(DeviceType::Nvidia) &&
              acc_device_radeon == static_cast<int>(DeviceType::Other));

DeviceType typeFrom(acc_device_t type) {
  if (type == acc_device_current)
    return machine::currentDevice().properties.type;
  return type > acc_device_radeon ? DeviceType::None : static_cast<DeviceType>(type);
}

void run(const char *routine, abi::Construct construct, acc_device_t type, int64_t number) {
  guarded({routine}, [&] {
    abi::Directive directive = plainDirective(construct);
    directive.deviceNumber = number;
    if (type != acc_device_none || number == abi::absent)
      directive.deviceTypes = uint64_t{1} << static_cast<unsigned>(typeFrom(type));
    execute(directive);
  });
}

/// Null if there is no such device.
Device *find(int number, acc_device_t type) {
  if (type == acc_device_current)
    return &machine::currentDevice();
  const auto &devices = machine::platform(machine::resolve(typeFrom(type))).devices;
  return number >= 0 && number < std::ssize(devices) ? devices[number].get() : nullptr;
}

/// Zero unless the current device is of this type.
template <class Work> auto onGpu(const char *routine, DeviceType type, const Work &work) {
  return guarded({routine}, [&] {
    Device &device = machine::currentDevice();
    return device.properties.type == type ? work(static_cast<GpuDevice &>(device))
                                          : std::invoke_result_t<Work, GpuDevice &>();
  });
}

void *contextOf(GpuDevice &device) { return device.nativeContext(); }

void *streamOf(const char *routine, DeviceType type, int async) {
  return onGpu(routine, type,
               [&](GpuDevice &device) { return device.nativeStream(queueFor(async)); });
}

} // namespace

int acc_get_num_devices(acc_device_t type) {
  return guarded({__func__}, [&] { return machine::deviceCount(typeFrom(type)); });
}

acc_device_t acc_get_device_type() {
  return guarded({__func__},
                 [] { return static_cast<acc_device_t>(typeFrom(acc_device_current)); });
}

int acc_get_device_num(acc_device_t type) {
  return guarded({__func__}, [&] {
    return machine::deviceCount(typeFrom(type)) != 0 ? machine::chosenNumber(typeFrom(type)) : -1;
  });
}

void acc_set_device_type(acc_device_t type) {
  run(__func__, abi::Construct::Set, type, abi::absent);
}
void acc_set_device_num(int number, acc_device_t type) {
  run(__func__, abi::Construct::Set, type, number);
}
void acc_init(acc_device_t type) { run(__func__, abi::Construct::Init, type, abi::absent); }
void acc_init_device(int number, acc_device_t type) {
  run(__func__, abi::Construct::Init, type, number);
}
void acc_shutdown(acc_device_t type) { run(__func__, abi::Construct::Shutdown, type, abi::absent); }
void acc_shutdown_device(int number, acc_device_t type) {
  run(__func__, abi::Construct::Shutdown, type, number);
}

size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property) {
  return guarded({__func__}, [&]() -> size_t {
    Device *device = find(number, type);
    if (device == nullptr)
      return 0;
    if (property == acc_property_memory)
      return device->properties.memoryBytes;
    if (property == acc_property_free_memory && !device->properties.problem)
      return device->freeMemory();
    return property == acc_property_shared_memory_support && device->properties.sharesMemory ? 1
                                                                                             : 0;
  });
}

const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
  return guarded({__func__}, [&]() -> const char * {
    const Device *device = find(number, type);
    if (device == nullptr)
      return nullptr;
    if (property == acc_property_name)
      return device->properties.name.c_str();
    if (property == acc_property_vendor)
      return device->properties.vendor.c_str();
    return property == acc_property_driver ? device->properties.driver.c_str() : nullptr;
  });
}

// Only code on the CPU calls this; for a GPU the compiler knows the answer.
int acc_on_device(acc_device_t type) {
  return type == acc_device_host || (type == acc_device_multicore && cpu::isInMulticoreKernel())
             ? 1
             : 0;
}

int acc_get_current_cuda_device() {
  return onGpu(__func__, DeviceType::Nvidia,
               [](GpuDevice &device) { return device.properties.number + 1; }) -
         1;
}

void *acc_get_current_cuda_context() { return onGpu(__func__, DeviceType::Nvidia, contextOf); }
void *acc_get_current_opencl_context() { return onGpu(__func__, DeviceType::OpenCL, contextOf); }
void *acc_get_cuda_stream(int async) { return streamOf(__func__, DeviceType::Nvidia, async); }
void *acc_get_opencl_queue(int async) { return streamOf(__func__, DeviceType::OpenCL, async); }

int acc_set_cuda_stream(int async, void *stream) {
  return onGpu(__func__, DeviceType::Nvidia, [&](GpuDevice &device) {
    device.setNativeStream(queueFor(async), stream);
    return 1;
  });
}
