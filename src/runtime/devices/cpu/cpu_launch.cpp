#include "runtime/devices/cpu/cpu_launch.h"

#include "runtime/devices/cpu/schedule.h"
#include "runtime/devices/cpu/threads.h"
#include "runtime/events.h"
#include "runtime/modules/compiled_file.h"
#include "runtime/settings.h"

#include <atomic>
#include <optional>
#include <string>

namespace accord::runtime::cpu {
namespace {

using image::Kernel;

constexpr uint64_t cacheLine = 64;

constinit thread_local bool inMulticoreKernel = false;

/// An index into abi::CpuKernel::run.
size_t level() {
  static const size_t best = std::min<size_t>(settings().cpuLevel, [] {
    __builtin_cpu_init();
    // Processors from before VBMI2 slow their clocks for wide vectors.
    if (__builtin_cpu_supports("x86-64-v4") && __builtin_cpu_supports("avx512vbmi2"))
      return 2;
    return __builtin_cpu_supports("x86-64-v3") ? 1 : 0;
  }());
  return best;
}

abi::CpuFunction bestVersion(const abi::CpuKernel &code) {
  size_t version = level();
  while (version > 0 && code.run[version] == nullptr)
    --version;
  return code.run[version];
}

/// Each thread starts on its own run of chunks, the same in every launch, so its cache stays warm.
/// One that finishes early takes what the others have not begun.
struct alignas(cacheLine) Share {
  std::atomic<uint64_t> next;
  uint64_t end;
};

/// Long launches go forwards and backwards by turns, so each starts on what is still in the cache.
bool turnRound() {
  constinit thread_local bool isBackwards = true;
  isBackwards = !isBackwards;
  return isBackwards;
}

// Every line that a waking thread must fetch delays it, so the job holds all that they need.
class alignas(cacheLine) KernelJob final : public Job {
public:
  KernelJob(const abi::Launch &launch, const Schedule &schedule, unsigned threads, bool isMulticore,
            Scratch &scratch)
      : arguments(static_cast<const char *>(launch.arguments)),
        function(bestVersion(launch.module->cpuKernels[launch.kernel])), schedule(schedule),
        result(static_cast<char *>(launch.result)), partialBytes(launch.partialBytes),
        threadBytes(roundUp(launch.threadBytes, cacheLine)),
        privateBytes(threadBytes + roundUp(launch.teamBytes, cacheLine)), owners(threads),
        shareCount(schedule.chunks() > threads ? threads : 0), isMulticore(isMulticore),
        isBackwards(schedule.isReversible && turnRound()) {
    const uint64_t shareBytes = shareCount * sizeof(Share);
    char *memory =
        scratch.reserve(shareBytes + (privateBytes * threads) + (partialBytes * schedule.chunks()));
    shares = reinterpret_cast<Share *>(memory);
    privateMemory = memory + shareBytes;
    partials = privateMemory + (privateBytes * threads);
    for (uint64_t i = 0; i < shareCount; ++i)
      new (&shares[i]) Share{1, firstChunkOf(i + 1) - firstChunkOf(i)};
  }

  void run(unsigned thread, unsigned threads) override {
    __builtin_prefetch(arguments + sizeof(abi::Header));
    __builtin_prefetch(arguments + sizeof(abi::Header) + cacheLine);
    const bool wasInKernel = std::exchange(inMulticoreKernel, isMulticore);
    abi::Header header = headerFor(thread);
    const auto runChunk = [&](uint64_t owner, uint64_t turn) {
      const uint64_t chunk =
          isBackwards ? firstChunkOf(owner + 1) - 1 - turn : firstChunkOf(owner) + turn;
      schedule.select(chunk, header);
      header.partials = partials + (chunk * partialBytes);
      function(&header, arguments);
    };
    // OpenMP may have given fewer threads than were asked for.
    for (uint64_t owner = thread; owner < owners; owner += threads)
      runChunk(owner, 0);
    for (uint64_t i = 0; i < shareCount; ++i) {
      const uint64_t owner = (thread + i) % shareCount;
      for (Share &share = shares[owner]; share.next < share.end;)
        if (const uint64_t turn = share.next++; turn < share.end)
          runChunk(owner, turn);
    }
    inMulticoreKernel = wasInKernel;
  }

  bool operator==(const KernelJob &) const = default;

  void finish(abi::CpuFunction fold) {
    abi::Header header = headerFor(0);
    // They are in other cores' caches, and can all be on their way at once.
    for (uint64_t at = 0; at < std::min(partialBytes * schedule.chunks(), 4 * kibibyte);
         at += cacheLine)
      __builtin_prefetch(partials + at);
    header.partials = partials;
    header.end[0] = schedule.chunks();
    fold(&header, arguments);
  }

private:
  [[nodiscard]] uint64_t firstChunkOf(uint64_t owner) const {
    return schedule.chunks() * owner / owners;
  }

  [[nodiscard]] abi::Header headerFor(unsigned thread) const {
    abi::Header header{};
    header.threadMemory = privateMemory + (thread * privateBytes);
    header.teamMemory = header.threadMemory + threadBytes;
    header.result = result;
    return header;
  }

  const char *arguments;
  abi::CpuFunction function;
  Schedule schedule;
  char *result;
  uint64_t partialBytes;
  uint64_t threadBytes;
  uint64_t privateBytes;
  uint64_t owners;
  uint64_t shareCount;
  bool isMulticore;
  bool isBackwards;
  Share *shares = nullptr;
  char *privateMemory = nullptr;
  char *partials = nullptr;
};

/// Each block of a Grid kernel is one iteration.
abi::Launch asLoopOverBlocks(abi::Launch launch, const Kernel &kernel, const Properties &device) {
  const Dispatch dispatch =
      checkGrid(*launch.grid, *launch.bounds, device.blocks, kernel.function, device.name);
  std::ranges::copy(dispatch.grid, launch.count);
  launch.work *= volume(dispatch.block);
  launch.result = const_cast<abi::Grid *>(launch.grid);
  return launch;
}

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

/// Launches that need no scratch memory, and have one chunk for each of their threads.
class Batch final : public Job {
public:
  // What a loop of launches repeats is not written again, so it stays in the other cores' caches.
  void add(const Kernel &kernel, abi::Launch launch, const Schedule &schedule) {
    const std::string_view given(static_cast<const char *>(launch.arguments), kernel.argumentBytes);
    if (arguments[count] != given)
      arguments[count] = given;
    launch.arguments = arguments[count].data();
    Scratch none;
    if (const KernelJob job(launch, schedule, schedule.chunks(), /*isMulticore=*/true, none);
        jobs[count] != job)
      jobs[count] = job;
    mostThreads = std::max<unsigned>(mostThreads, schedule.chunks());
    if (++count == mostJobs)
      flush();
  }

  void flush() {
    if (count != 0)
      runOnThreads(std::exchange(mostThreads, 0),
                   count == 1 ? static_cast<Job &>(*jobs[0]) : *this);
    count = 0;
  }

  void run(unsigned thread, unsigned threads) override {
    for (size_t i = 0; i < count; ++i) {
      if (i != 0)
        meetOtherThreads();
      jobs[i]->run(thread, threads);
    }
  }

private:
  static constexpr size_t mostJobs = 64;
  std::array<std::string, mostJobs> arguments;
  std::array<std::optional<KernelJob>, mostJobs> jobs;
  size_t count = 0;
  unsigned mostThreads = 0;
};

Launcher::Launcher(const Device &device) : device(device), batch(std::make_unique<Batch>()) {}
Launcher::~Launcher() = default;

void Launcher::flush() { batch->flush(); }

void Launcher::runLoop(const Kernel &kernel, const abi::Launch &launch) {
  const bool reduces = (kernel.flags & Kernel::Reduces) != 0;
  if (!reduces && std::ranges::min(launch.count) == 0)
    return;

  const bool isMulticore = device.properties.type == DeviceType::Multicore;
  const unsigned available = isMulticore && isWorthThreads(kernel, launch) ? threadsAvailable() : 1;
  const Schedule schedule(kernel, launch, available);
  const unsigned threads = std::min<uint64_t>(available, schedule.chunks());
  const bool isSilent = (kernel.flags & (Kernel::Reduces | Kernel::Prints | Kernel::Grid)) == 0 &&
                        launch.resultBytes + launch.threadBytes + launch.teamBytes == 0;
  if (isSilent && threads > 1 && schedule.chunks() == threads && !events::anyoneListens()) {
    batch->add(kernel, launch, schedule);
    return;
  }
  flush();
  KernelJob job(launch, schedule, threads, isMulticore, scratch);
  events::trace({.name = kernel.name.c_str(),
                 .grid = schedule.parts,
                 .block = {threads, 1, 1},
                 .device = device.label.c_str()},
                [&] {
                  runOnThreads(threads, job);
                  if (reduces)
                    job.finish(launch.module->cpuKernels[launch.kernel].finish);
                });
}

void Launcher::launch(const abi::Launch &launch) {
  const Kernel &kernel = CompiledFile::of(*launch.module).kernel(launch.kernel);
  if ((kernel.flags & Kernel::NvidiaOnly) != 0)
    fail(Id::KernelNeedsNvidia, kernel.function);
  if (launch.module->cpuKernels == nullptr ||
      launch.module->cpuKernels[launch.kernel].run[0] == nullptr)
    fail(Id::NotBuiltForDevice, "the CPU");
  if ((kernel.flags & Kernel::Grid) != 0)
    runLoop(kernel, asLoopOverBlocks(launch, kernel, device.properties));
  else
    runLoop(kernel, launch);
}

bool isInMulticoreKernel() { return inMulticoreKernel; }

const char *processorLevel() { return cpuLevelNames.at(level()); }

} // namespace accord::runtime::cpu
