#include "runtime/devices/opencl/opencl_driver.h"

#include "explain/gpus.h"
#include "runtime/devices/opencl/opencl_api.h"
#include "runtime/gpu/gpu_device.h"
#include "runtime/host.h"
#include "runtime/machine.h"
#include "runtime/modules/cache.h"
#include "runtime/settings.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <set>
#include <sstream>

namespace accord::runtime::opencl {
namespace {

constinit Api functions;

const Api &api() {
  machine::refuseAfterFork();
  return functions;
}

/// The answer of one of the clGet...Info functions, or nothing from a device too old to know it.
std::string query(const auto &call, auto... subject) {
  size_t bytes = 0;
  const Status status = call.unchecked(subject..., 0, nullptr, &bytes);
  if (status == errorInvalidValue)
    return {};
  check(status, call.name);
  std::string answer(bytes, '\0');
  call(subject..., bytes, answer.data(), nullptr);
  return answer;
}

std::string untilZero(std::string text) {
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::string textOf(Handle device, uint32_t which) {
  return untilZero(query(api().getDeviceInfo, device, which));
}

template <class Value> Value valueOf(Handle device, uint32_t which) {
  Value value{};
  query(api().getDeviceInfo, device, which).copy(reinterpret_cast<char *>(&value), sizeof value);
  return value;
}

Accepts acceptedBy(Handle device) {
  Accepts accepts;
  std::istringstream words(textOf(device, deviceIlVersion) + " " +
                           textOf(device, deviceExtensions));
  for (std::string word; words >> word;) {
    constexpr std::string_view prefix = "SPIR-V_1.";
    if (word.starts_with(prefix) && word.size() == prefix.size() + 1)
      accepts.spirvVersion = std::max<unsigned>(accepts.spirvVersion, 10 + (word.back() - '0'));
    else if (word == "cl_khr_fp64")
      accepts.features |= image::Code::Doubles;
    else if (word == "cl_khr_int64_base_atomics")
      accepts.features |= image::Code::Atomics64;
  }
  return accepts;
}

BlockLimits blockLimitsOf(Handle device) {
  return {.threads = std::min<uint32_t>(valueOf<size_t>(device, deviceWorkGroupSize),
                                        abi::mostGridThreads),
          .sharedBytes = valueOf<uint64_t>(device, deviceLocalMemory)};
}

/// PoCL compiles a kernel again for each shape of work-group. Where its threads choose between two
/// barriers, even ones that PoCL itself has put into a loop, it runs the first thread alone and
/// then loops over the others. For a group that is one thread wide, version 7.1 leaves that loop's
/// test out, and the first thread runs twice. Its code for any shape is sound, and only the
/// environment can ask for that.
void avoidPoclShapes(Handle device) {
  if (textOf(device, deviceVersion).find("PoCL") != std::string::npos)
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*overwrite=*/0);
}

class OpenClDriver final : public Driver {
public:
  explicit OpenClDriver(Handle device) : device(device), code(acceptedBy(device)) {}

  // The context stays over a shutdown, since the program's heap may be in it.
  void open() override {
    if (context != nullptr)
      return;
    avoidPoclShapes(device);
    context = api().createContext.create(nullptr, 1, &device, nullptr, nullptr);
  }

  void close() override {
    for (const LoadedKernel &kernel : std::exchange(kernels, {}))
      api().releaseKernel(kernel.handle);
    for (const auto &[stream, probe] : std::exchange(probes, {}))
      api().releaseEvent(probe);
    for (Mark mark : std::exchange(marks, {}))
      api().releaseEvent(mark);
    for (Handle program : std::exchange(programs, {}))
      api().releaseProgram(program);
    clocks.clear();
    for (Handle stream : std::exchange(streams, {}))
      api().releaseQueue(stream);
  }

  [[nodiscard]] Accepts accepts() const override { return code; }
  [[nodiscard]] bool seesStaging() const override { return false; }
  [[nodiscard]] void *nativeContext() const override { return context; }

  Address allocate(Space space, uint64_t bytes) override {
    if (space == Space::Staging)
      return addressOf(std::malloc(bytes));
    if (space == Space::Managed && (valueOf<uint64_t>(device, deviceSvm) & svmFineGrain) == 0)
      fail(Id::DeviceLacksFeature, textOf(device, deviceName),
           "fine-grained shared memory, for -gpu=managed");
    const uint64_t flags = memoryReadWrite | (space == Space::Managed ? memoryFineGrain : 0);
    const Address memory =
        bytes <= freeMemory() ? addressOf(api().svmAlloc.unchecked(context, flags, bytes, 0)) : 0;
    if (memory != 0) {
      const std::scoped_lock lock(allocationsMutex);
      allocations[memory] = bytes;
      allocatedBytes += bytes;
      ++generation;
    }
    return memory;
  }

  void free(Space space, Address memory) override {
    if (space == Space::Staging) {
      std::free(pointerTo(memory));
      return;
    }
    {
      const std::scoped_lock lock(allocationsMutex);
      allocatedBytes -= allocations.extract(memory).mapped();
      ++generation;
    }
    api().svmFree.unchecked(context, pointerTo(memory));
  }

  // OpenCL does not tell what other programs have taken.
  uint64_t freeMemory() override {
    return valueOf<uint64_t>(device, deviceMemory) - allocatedBytes;
  }

  // Nor what a pointer points to.
  std::optional<Range> findAllocation(Address /*address*/) override { return std::nullopt; }

  Stream createStream() override {
    return streams.emplace_back(api().createQueue.create(context, device, nullptr));
  }

  void synchronize(Stream stream) override {
    checkRun(api().finish.unchecked(stream), api().finish.name);
  }

  bool isIdle(Stream stream) override {
    auto probe = probes.find(stream);
    if (probe == probes.end())
      probe = probes.emplace(stream, mark(stream)).first;
    return hasPassed(probe->second);
  }

  void order(Stream later, Stream earlier) override {
    Handle event = mark(earlier);
    hold(later, event);
    api().releaseEvent(event);
  }

  // A queue that keeps time pays for that in every command, so a second queue does it for each.
  Mark record(Stream stream) override {
    Stream &clock = clocks[stream];
    if (constexpr std::array<uint64_t, 3> properties = {queueProperties, queueKeepsTime, 0};
        clock == nullptr)
      clock = streams.emplace_back(api().createQueue.create(context, device, properties.data()));
    order(clock, stream);
    Mark made = *marks.insert(mark(clock)).first;
    hold(stream, made);
    return made;
  }

  void forget(Mark mark) override {
    marks.erase(mark);
    api().releaseEvent(mark);
  }

  void await(Mark mark) override {
    checkRun(api().waitForEvents.unchecked(1, &mark), api().waitForEvents.name);
  }

  bool hasPassed(Mark mark) override {
    Status status = complete;
    api().getEventInfo(mark, eventStatus, sizeof status, &status, nullptr);
    checkRun(std::min(status, success), api().getEventInfo.name);
    return status == complete;
  }

  void hold(Stream later, Mark mark) override { api().barrier(adding(later), 1, &mark, nullptr); }

  double secondsBetween(Mark first, Mark last) override {
    const auto nanosecondsAt = [](Mark mark) {
      int64_t time = 0;
      api().getEventTime(mark, eventEndTime, sizeof time, &time, nullptr);
      return time;
    };
    return static_cast<double>(nanosecondsAt(last) - nanosecondsAt(first)) / 1e9;
  }

  void upload(Stream stream, Address device, Address host, Rows rows) override {
    copyRows(stream, device, host, rows);
  }

  void download(Stream stream, Address host, Address device, Rows rows) override {
    copyRows(stream, host, device, rows);
  }

  void startDownload(Stream stream, Address staging, Address device, uint64_t bytes) override {
    copy(stream, staging, device, bytes);
  }

  void copy(Stream stream, Address to, Address from, uint64_t bytes) override {
    api().svmMemcpy(adding(stream), 0, pointerTo(to), pointerTo(from), bytes, 0, nullptr, nullptr);
  }

  void zero(Stream stream, Range device) override {
    constexpr char pattern = 0;
    api().svmMemFill(adding(stream), pointerTo(device.begin), &pattern, sizeof pattern,
                     device.size(), 0, nullptr, nullptr);
  }

  Function load(const image::Kernel &kernel, std::string_view module) override {
    const Function function = findKernel(loadModule(module), kernel.name);
    kernels.back().takesSharedMemory = (kernel.flags & image::Kernel::Grid) != 0;
    return function;
  }

  void *loadModule(std::string_view module) override {
    return *programs.insert(build(module)).first;
  }

  void unloadModule(void *module) override {
    kernels.remove_if([&](const LoadedKernel &kernel) {
      if (kernel.program == module)
        api().releaseKernel(kernel.handle);
      return kernel.program == module;
    });
    programs.erase(module);
    api().releaseProgram(module);
  }

  Function findKernel(void *module, const std::string &name) override {
    Status status = success;
    Handle handle = api().createKernel.unchecked(module, name.c_str(), &status);
    if (status != success)
      throw ModuleRejected{"clCreateKernel gave error " + std::to_string(status) + " for " + name};

    Function function{&kernels.emplace_back(LoadedKernel{handle, module})};
    Limits &limits = function.limits;
    const auto fit = [](size_t threads) {
      return std::bit_floor<uint32_t>(std::clamp<size_t>(threads, 1, abi::maxBlockThreads));
    };
    size_t threads = 0;
    api().getWorkGroupInfo(handle, device, kernelWorkGroupSize, sizeof threads, &threads, nullptr);
    limits.blockThreads = fit(threads);
    std::ranges::transform(valueOf<std::array<size_t, 3>>(device, deviceWorkItemSizes),
                           limits.block.begin(), fit);
    // Drivers count the threads along an axis in 32 bits, and none tells how many can be resident.
    limits.grid.fill(INT32_MAX / abi::maxBlockThreads);
    limits.residentThreads = 4 * abi::maxBlockThreads;
    limits.units = valueOf<uint32_t>(device, deviceComputeUnits);
    limits.hasWarps = false;
    uint64_t staticBytes = 0;
    api().getWorkGroupInfo(handle, device, kernelLocalMemory, sizeof staticBytes, &staticBytes,
                           nullptr);
    limits.chosen = blockLimitsOf(device);
    limits.chosen.threads = std::min<size_t>(limits.chosen.threads, threads);
    limits.chosen.sharedBytes -= std::min(limits.chosen.sharedBytes, staticBytes);
    return function;
  }

  void launch(Stream stream, void *function, const Dispatch &dispatch, std::string_view arguments,
              bool /*mayHold*/) override {
    auto &kernel = *static_cast<LoadedKernel *>(function);
    api().setKernelArg(kernel.handle, 0, arguments.size(), arguments.data());
    // OpenCL refuses a size of zero.
    if (kernel.takesSharedMemory)
      api().setKernelArg(kernel.handle, 1, std::max(dispatch.sharedBytes, 1U), nullptr);
    start(stream, kernel, dispatch);
  }

  void launchWith(Stream stream, void *function, const Dispatch &dispatch,
                  std::span<const Argument> arguments) override {
    auto &kernel = *static_cast<LoadedKernel *>(function);
    for (uint32_t index = 0; const auto &[place, bytes, isPointer] : arguments)
      if (isPointer)
        api().setKernelPointer(kernel.handle, index++, *static_cast<void *const *>(place));
      else
        api().setKernelArg(kernel.handle, index++, bytes, place);
    start(stream, kernel, dispatch);
  }

private:
  struct LoadedKernel {
    Handle handle;
    Handle program;
    bool takesSharedMemory = false;
    /// Of the allocations that it was last told about.
    uint64_t generation = 0;
  };

  void start(Stream stream, LoadedKernel &kernel, const Dispatch &dispatch) {
    declareAllocations(kernel);
    std::array<size_t, 3> local{};
    std::array<size_t, 3> global{};
    std::ranges::copy(dispatch.block, local.begin());
    std::ranges::transform(dispatch.grid, local, global.begin(), std::multiplies());
    api().launchKernel(adding(stream), kernel.handle, 3, nullptr, global.data(), local.data(), 0,
                       nullptr, nullptr);
    api().flush(stream);
  }

  // A kernel's pointers are inside its one parameter, where the driver cannot see them.
  void declareAllocations(LoadedKernel &kernel) {
    std::vector<Address> all;
    {
      const std::scoped_lock lock(allocationsMutex);
      if (std::exchange(kernel.generation, generation) != generation)
        for (const auto &[memory, bytes] : allocations)
          all.push_back(memory);
    }
    if (!all.empty())
      api().setKernelExecInfo(kernel.handle, kernelSvmPointers, all.size() * sizeof(Address),
                              all.data());
  }

  // This is how drivers report a kernel that crashed.
  static void checkRun(Status status, const char *function) {
    if (status == errorOutOfResources)
      throw KernelFault("the driver stopped it (CL_OUT_OF_RESOURCES)");
    check(status, function);
  }

  /// For a stream that is about to get work, which its probe does not cover.
  Stream adding(Stream stream) {
    if (const auto probe = probes.extract(stream))
      api().releaseEvent(probe.mapped());
    return stream;
  }

  static Handle mark(Stream stream) {
    Handle event = nullptr;
    api().marker(stream, 0, nullptr, &event);
    api().flush(stream);
    return event;
  }

  void copyRows(Stream stream, Address to, Address from, Rows rows) {
    for (uint64_t row = 0, at = 0; row < rows.count; ++row, at += rows.pitch)
      copy(stream, to + at, from + at, rows.bytes);
    synchronize(stream);
  }

  bool compiles(Handle program) const {
    // Unless asked, a device may be some last digits off in a float's quotient or square root.
    const bool canBeExact =
        (valueOf<uint64_t>(device, deviceFloatConfig) & floatExactDivision) != 0;
    const char *flags = canBeExact ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
    return api().buildProgram.unchecked(program, 1, &device, flags, nullptr, nullptr) == success;
  }

  /// Null if the driver no longer takes what it once gave.
  Handle buildFromBinary(const std::string &binary) const {
    const size_t size = binary.size();
    const auto *bytes = reinterpret_cast<const unsigned char *>(binary.data());
    Handle program = api().createProgramWithBinary.unchecked(context, 1, &device, &size, &bytes,
                                                             nullptr, nullptr);
    if (program == nullptr || compiles(program))
      return program;
    api().releaseProgram(program);
    return nullptr;
  }

  static std::string binaryOf(Handle program) {
    size_t size = 0;
    api().getProgramInfo(program, programBinarySizes, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char *bytes = binary.data();
    if (size != 0)
      api().getProgramInfo(program, programBinaries, sizeof bytes, static_cast<void *>(&bytes),
                           nullptr);
    return binary;
  }

  Handle build(std::string_view module) const {
    const Cache cache(settings().cacheFolder, settings().cacheBytes);
    const std::string key = (textOf(device, deviceName) + "\n" + textOf(device, deviceVersion) +
                             "\n" + textOf(device, driverVersion) + "\n")
                                .append(module);
    if (const std::optional<std::string> binary = cache.find(key))
      if (Handle program = buildFromBinary(*binary))
        return program;

    Status status = success;
    Handle program =
        api().createProgramWithIl.unchecked(context, module.data(), module.size(), &status);
    if (status != success)
      throw ModuleRejected{"clCreateProgramWithIL gave error " + std::to_string(status)};
    if (!compiles(program)) {
      const std::string log =
          untilZero(query(api().getBuildInfo, program, device, programBuildLog));
      api().releaseProgram(program);
      throw ModuleRejected{"it does not compile\n" + log};
    }
    if (cache.isEnabled())
      cache.store(key, binaryOf(program));
    return program;
  }

  Handle device;
  Accepts code;
  Handle context = nullptr;
  std::vector<Handle> streams;
  /// For each stream that was tested: an event after all its work.
  std::map<Stream, Handle> probes;
  /// For each stream that has had a mark: the one that keeps its time.
  std::map<Stream, Stream> clocks;
  std::set<Mark> marks;
  std::set<Handle> programs;
  std::list<LoadedKernel> kernels;
  std::mutex allocationsMutex;
  std::map<Address, uint64_t> allocations;
  std::atomic<uint64_t> allocatedBytes = 0;
  uint64_t generation = 0;
};

Properties propertiesOf(Handle device) {
  const unsigned spirv = acceptedBy(device).spirvVersion;
  Properties properties{.type = DeviceType::OpenCL,
                        .name = textOf(device, deviceName),
                        .vendor = textOf(device, deviceVendor),
                        .driver = textOf(device, driverVersion),
                        .target = spirv != 0 ? "SPIR-V " + explain::dotted(spirv) : "",
                        .memoryBytes = valueOf<uint64_t>(device, deviceMemory),
                        .isGpu = (valueOf<uint64_t>(device, deviceType) & typeGpu) != 0,
                        .processors = valueOf<uint32_t>(device, deviceComputeUnits),
                        .blocks = blockLimitsOf(device)};
  const auto lacks = [&](const char *feature) {
    properties.problem = explain::message(Id::OpenClDeviceUnusable, properties.name, feature);
  };
  if (spirv == 0)
    lacks("SPIR-V");
  else if ((valueOf<uint64_t>(device, deviceSvm) & svmCoarseGrain) == 0)
    lacks("shared virtual memory");
  else if (valueOf<uint32_t>(device, deviceAddressBits) != 64)
    lacks("64-bit addresses");
  return properties;
}

/// Calls a function that lists handles twice: for their number, and for them.
std::vector<Handle> listed(const auto &call, Status none, auto... subject) {
  uint32_t count = 0;
  const Status status = call.unchecked(subject..., 0, nullptr, &count);
  check(status == none ? success : status, call.name);
  std::vector<Handle> handles(status == none ? 0 : count);
  if (!handles.empty())
    call(subject..., count, handles.data(), nullptr);
  return handles;
}

} // namespace

void check(Status status, const char *function) {
  if (status != success) [[unlikely]]
    fail(Id::DriverCallFailed, "OpenCL", function, "error " + std::to_string(status));
}

Platform findDevices() try {
  host::Library library("libOpenCL.so.1");
#define ACCORD_LOOK_UP(name, symbol, type) library.lookUp(#symbol, functions.name.unchecked);
  ACCORD_OPENCL_FUNCTIONS(ACCORD_LOOK_UP)
#undef ACCORD_LOOK_UP
  if (!library.problem().empty())
    return {{}, explain::message(Id::NoOpenClLoader, library.problem())};

  // Devices that rank alike stay in the loader's order.
  std::multimap<std::pair<bool, bool>, Handle> ranked;
  for (Handle platform : listed(api().getPlatforms, errorPlatformNotFound)) {
    for (Handle device : listed(api().getDevices, errorDeviceNotFound, platform, typeAll)) {
      const Properties properties = propertiesOf(device);
      ranked.emplace(std::pair(properties.problem.has_value(), !properties.isGpu), device);
    }
  }
  if (ranked.empty())
    return {{}, explain::message(Id::NoOpenClDevice)};

  Platform platform;
  for (const auto &[rank, device] : ranked) {
    Properties properties = propertiesOf(device);
    properties.number = static_cast<int>(platform.devices.size());
    platform.devices.push_back(
        std::make_unique<GpuDevice>(std::move(properties), std::make_unique<OpenClDriver>(device)));
  }
  return platform;
} catch (const Error &error) {
  return {{}, error.message, true};
}

} // namespace accord::runtime::opencl
