#include "runtime/devices/cpu/cpu_launch.h"

#include "runtime/devices/cpu/schedule.h"
#include "runtime/devices/cpu/threads.h"
#include "runtime/events.h"
#include "runtime/modules/compiled_file.h"

#include <atomic>

namespace accord::runtime::cpu {
namespace {

using image::Kernel;

constexpr uint64_t cacheLine = 64;

constinit thread_local bool inMulticoreKernel = false;

/// An index into abi::CpuKernel::run.
size_t level() {
  static const size_t best = [] {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4"))
      return 2;
    return __builtin_cpu_supports("x86-64-v3") ? 1 : 0;
  }();
  return best;
}

abi::CpuFunction bestVersion(const abi::CpuKernel &code) {
  size_t version = level();
  while (version > 0 && code.run[version] == nullptr)
    --version;
  return code.run[version];
}

class KernelJob final : public Job {
public:
  KernelJob(const Kernel &kernel, const abi::Launch &launch, const Schedule &schedule,
            unsigned threads, bool isMulticore, Scratch &scratch)
      : launch(launch), schedule(schedule), code(launch.module->cpuKernels[launch.kernel]),
        isUneven((kernel.flags & Kernel::Uneven) != 0), isMulticore(isMulticore),
        threadBytes(roundUp(launch.threadBytes, cacheLine)),
        privateBytes(threadBytes + roundUp(launch.teamBytes, cacheLine)),
        privateMemory(
            scratch.reserve((privateBytes * threads) + (launch.partialBytes * schedule.chunks()))),
        partials(privateMemory + (privateBytes * threads)) {}

  void run(unsigned thread, unsigned threads) override {
    const bool wasInKernel = std::exchange(inMulticoreKernel, isMulticore);
    const abi::CpuFunction function = bestVersion(code);
    abi::Header header = headerFor(thread);
    for (uint64_t chunk = thread; chunk < schedule.chunks();
         chunk = threads + (isUneven ? handedOut++ : chunk)) {
      schedule.select(chunk, header);
      header.partials = partials + (chunk * launch.partialBytes);
      function(&header, launch.arguments);
    }
    inMulticoreKernel = wasInKernel;
  }

  void finish() {
    abi::Header header = headerFor(0);
    header.partials = partials;
    header.end[0] = schedule.chunks();
    code.finish(&header, launch.arguments);
  }

private:
  [[nodiscard]] abi::Header headerFor(unsigned thread) const {
    abi::Header header{};
    header.threadMemory = privateMemory + (thread * privateBytes);
    header.teamMemory = header.threadMemory + threadBytes;
    header.result = static_cast<char *>(launch.result);
    return header;
  }

  const abi::Launch &launch;
  const Schedule &schedule;
  const abi::CpuKernel &code;
  bool isUneven;
  bool isMulticore;
  uint64_t threadBytes;
  uint64_t privateBytes;
  char *privateMemory;
  char *partials;
  alignas(cacheLine) std::atomic<uint64_t> handedOut = 0;
};

} // namespace

Buffer allocateBuffer(uint64_t bytes) {
  void *memory = nullptr;
  return Buffer(posix_memalign(&memory, cacheLine, bytes) == 0 ? static_cast<char *>(memory)
                                                               : nullptr);
}

char *Scratch::reserve(uint64_t bytes) {
  if (bytes > capacity) {
    memory = allocateBuffer(bytes);
    capacity = memory != nullptr ? bytes : 0;
    if (memory == nullptr)
      throw std::bad_alloc();
  }
  return memory.get();
}

void Scratch::shrink() {
  if (capacity > 16 * mebibyte)
    *this = {};
}

void launchKernel(const Device &device, const abi::Launch &launch, Scratch &scratch) {
  const Kernel &kernel = CompiledFile::of(*launch.module).kernel(launch.kernel);
  if (launch.module->cpuKernels == nullptr ||
      launch.module->cpuKernels[launch.kernel].run[0] == nullptr)
    fail(Id::NotBuiltForDevice, "the CPU");
  const bool reduces = (kernel.flags & Kernel::Reduces) != 0;
  if (!reduces && std::ranges::min(launch.count) == 0)
    return;

  const bool isMulticore = device.properties.type == DeviceType::Multicore;
  const unsigned available = isMulticore && isWorthThreads(kernel, launch) ? threadsAvailable() : 1;
  const Schedule schedule(kernel, launch, available);
  const unsigned threads = std::min<uint64_t>(available, schedule.chunks());
  KernelJob job(kernel, launch, schedule, threads, isMulticore, scratch);
  events::trace({.name = kernel.name.c_str(),
                 .grid = schedule.parts,
                 .block = {threads, 1, 1},
                 .device = device.label.c_str()},
                [&] {
                  runOnThreads(threads, job);
                  if (reduces)
                    job.finish();
                });
}

bool isInMulticoreKernel() { return inMulticoreKernel; }

const char *processorLevel() {
  static constexpr std::array names = {"x86-64", "x86-64-v3", "x86-64-v4"};
  return names.at(level());
}

} // namespace accord::runtime::cpu
