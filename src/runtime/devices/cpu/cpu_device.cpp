#include "runtime/devices/cpu/cpu_device.h"

#include "runtime/data/overlap.h"
#include "runtime/data/pieces.h"
#include "runtime/data/present_table.h"
#include "runtime/devices/cpu/cpu_launch.h"
#include "runtime/devices/cpu/threads.h"
#include "runtime/host.h"
#include "runtime/machine.h"
#include "runtime/recycler.h"

#include <cpuid.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>

namespace accord::runtime::cpu {
namespace {

/// The ranges that data clauses have named, kept only to bound the roots that have no bounds.
class NamedRanges {
public:
  void add(std::span<const Piece> pieces, Counter counter) {
    for (const Piece &piece : pieces)
      if (!piece.range.empty())
        ++covering(piece).count(counter);
  }

  void remove(std::span<const Piece> pieces, Counter counter, bool finalize) {
    for (const Piece &piece : pieces) {
      if (Mapping *named = table.firstOverlapping(piece.range)) {
        named->release(counter, finalize);
        if (named->isUnused())
          table.erase(*named);
      }
    }
  }

  bool overlaps(Range range) { return table.firstOverlapping(range) != nullptr; }

  Range around(Address pointer) {
    Range all;
    table.forEachReachedBy(pointer, [&](const Mapping &named) { all = all.hull(named.host); });
    return all;
  }

private:
  // Ranges that overlap are no error here; they grow into one.
  Mapping &covering(const Piece &piece) {
    if (Mapping *named = table.containing(piece.range))
      return *named;
    Mapping merged{.host = piece.range, .base = piece.base};
    while (Mapping *other = table.firstOverlapping(merged.host)) {
      merged.host = merged.host.hull(other->host);
      merged.structured += other->structured;
      merged.dynamic += other->dynamic;
      table.erase(*other);
    }
    return table.insert(std::move(merged));
  }

  PresentTable table;
};

void collect(const abi::Directive &directive, std::vector<Piece> &pieces) {
  for (const abi::Data &clause : std::span(directive.data, directive.dataCount))
    expand(clause, Depth::TableOnly, pieces);
}

void fillWithZeros(const Piece &piece) {
  if (piece.parts.empty() && !piece.range.empty())
    std::memset(pointerTo(piece.range.begin), 0, piece.range.size());
  for (const Part &part : piece.parts)
    for (uint64_t row = 0; row < part.rows.count; ++row)
      std::memset(pointerTo(part.host + (row * part.rows.pitch)), 0, part.rows.bytes);
}

/// A loop that adds to what `zero:` created must get the same answer here as on a GPU. As there,
/// data that is present, or that `together` copies in, keeps its values.
void zeroNewData(const abi::Directive &directive, std::span<const Piece> together,
                 NamedRanges &named) {
  for (const abi::Data &clause : std::span(directive.data, directive.dataCount)) {
    if ((clause.flags & abi::Data::Zero) == 0)
      continue;
    std::vector<Piece> pieces;
    expand(clause, Depth::WithRows, pieces);
    const Range outermost = pieces.front().range;
    if (named.overlaps(outermost) || std::ranges::any_of(together, [&](const Piece &other) {
          return other.has(Piece::CopiesIn) && !other.has(Piece::Zeroes) &&
                 other.range.overlaps(outermost);
        }))
      continue;
    for (const Piece &piece : pieces)
      if (!piece.has(Piece::IsTable))
        fillWithZeros(piece);
  }
}

uint64_t pagesInBytes(int which) { return sysconf(which) * sysconf(_SC_PAGESIZE); }

class CpuDevice;

class CpuRegion final : public Region {
public:
  explicit CpuRegion(CpuDevice &device);

  Address useDevice(Address host, const char * /*name*/) override { return host; }

  uint64_t read(Address host, uint64_t bytes, uint64_t flags) override {
    launcher.flush();
    return host::read(host, bytes, (flags & abi::ReadSpeculative) != 0);
  }

  void write(Address host, uint64_t bytes, uint64_t value) override {
    launcher.flush();
    std::memcpy(pointerTo(host), &value, bytes);
  }

  bool bind(std::span<abi::Root> roots, bool wanted) override {
    extents.clear();
    for (abi::Root &root : roots) {
      root.device = root.host;
      extents.push_back(wanted && touchesMemory(root) ? extentOf(root) : Range{});
    }
    return wanted && areApart(roots, extents);
  }

  Address temporary(uint64_t bytes, const void *initial, const char * /*name*/) override {
    if (temporariesUsed == temporaries.size())
      temporaries.emplace_back();
    char *memory = temporaries[temporariesUsed++].reserve(std::max<uint64_t>(bytes, 1));
    if (initial != nullptr)
      std::memcpy(memory, initial, bytes);
    return addressOf(memory);
  }

  void launch(const abi::Launch &launch) override { launcher.launch(launch); }
  uint64_t extent(Address memory) override {
    return dataAround(memory).within({memory, UINT64_MAX}).size();
  }
  Device *leave(bool mayRun) override;

  /// Those of a compute construct stay here, and are not entered in the device's table.
  std::vector<Piece> clauses;
  bool isCompute = false;

private:
  /// What clauses have named, or `allocate` has given, that the pointer leads to.
  Range dataAround(Address pointer);
  Range extentOf(const abi::Root &root);

  CpuDevice &device;
  std::vector<Range> extents;
  Launcher launcher;
  std::vector<Scratch> temporaries;
  size_t temporariesUsed = 0;
};

class CpuDevice final : public Device {
public:
  using Device::Device;

  void start() override {
    struct Nothing final : Job {
      void run(unsigned /*thread*/, unsigned /*threads*/) override {}
    } nothing;
    if (properties.type == DeviceType::Multicore)
      runOnThreads(threadsAvailable(), nothing);
  }

  void shutDown() override {
    const std::scoped_lock lock(mutex);
    named = {};
  }

  void finish() override {}

  Region &enter(const abi::Directive &directive, QueueNumber /*queue*/) override {
    const std::scoped_lock lock(mutex);
    CpuRegion &region = regions.take(*this);
    region.isCompute = directive.construct == abi::Construct::Compute;
    collect(directive, region.clauses);
    zeroNewData(directive, region.clauses, named);
    if (!region.isCompute)
      named.add(region.clauses, Counter::Structured);
    return region;
  }

  void moveData(const abi::Directive &directive, QueueNumber /*queue*/) override {
    if (directive.construct == abi::Construct::Update)
      return;
    std::vector<Piece> pieces;
    collect(directive, pieces);
    const std::scoped_lock lock(mutex);
    if (directive.construct == abi::Construct::EnterData) {
      zeroNewData(directive, pieces, named);
      named.add(pieces, Counter::Dynamic);
    } else {
      named.remove(pieces, Counter::Dynamic, (directive.flags & abi::Directive::Finalize) != 0);
    }
  }

  void wait(QueueNumber /*queue*/, QueueNumber /*waiter*/) override {}
  bool isIdle(QueueNumber /*queue*/) override { return true; }

  // The system's own figure does not move until pages are touched.
  uint64_t freeMemory() override {
    const std::scoped_lock lock(mutex);
    return freeAtFirst - std::min(allocatedBytes, freeAtFirst);
  }

  Address allocate(uint64_t bytes) override {
    const Address memory = addressOf(allocateBuffer(bytes).release());
    if (memory != 0) {
      const std::scoped_lock lock(mutex);
      allocations[memory] = bytes;
      allocatedBytes += bytes;
    }
    return memory;
  }

  Address allocateFor(QueueNumber /*queue*/, uint64_t bytes) override {
    const Address memory = allocate(bytes);
    return memory != 0 ? memory : throw std::bad_alloc();
  }

  void zero(Range memory, QueueNumber /*queue*/) override {
    std::memset(pointerTo(memory.begin), 0, memory.size());
  }

  void free(Address memory) override {
    const std::scoped_lock lock(mutex);
    const auto allocation = allocations.extract(memory);
    if (allocation.empty())
      fail(Id::NotFromAccMalloc, label);
    allocatedBytes -= allocation.mapped();
    FreeBuffer()(pointerTo(memory));
  }

  void copy(Direction /*direction*/, Address to, Address from, uint64_t bytes,
            QueueNumber /*queue*/) override {
    if (to != from)
      std::memmove(pointerTo(to), pointerTo(from), bytes);
  }

  void map(Range /*host*/, Address /*memory*/) override {}
  void unmap(Address /*host*/) override {}
  bool isPresent(Range /*host*/) override { return true; }
  Address deviceAddress(Address host) override { return host; }
  Address hostAddress(Address memory) override { return memory; }

  /// Empty unless `allocate` gave the memory. The caller holds the lock.
  [[nodiscard]] Range allocationAround(Address pointer) const {
    const auto next = allocations.upper_bound(pointer);
    if (next == allocations.begin())
      return {};
    const Range block = Range::at(std::prev(next)->first, std::prev(next)->second);
    return block.contains(pointer) ? block : Range{};
  }

  std::mutex mutex;
  NamedRanges named;
  Recycler<CpuRegion> regions;

private:
  const uint64_t freeAtFirst = pagesInBytes(_SC_AVPHYS_PAGES);
  std::map<Address, uint64_t> allocations;
  uint64_t allocatedBytes = 0;
};

Range CpuRegion::dataAround(Address pointer) {
  Range data;
  {
    const std::scoped_lock lock(device.mutex);
    data = device.named.around(pointer).hull(device.allocationAround(pointer));
  }
  for (const Piece &piece : clauses)
    if (piece.base == pointer || piece.range.contains(pointer))
      data = data.hull(piece.range);
  return data;
}

Range CpuRegion::extentOf(const abi::Root &root) {
  if (has(root, abi::Root::Bounded) && !has(root, abi::Root::Loose))
    return boundsOf(root);
  const Range data = dataAround(addressOf(root.host));
  const Range bounds = has(root, abi::Root::Bounded) ? boundsOf(root) : Range::everything();
  return data.overlaps(bounds) ? bounds.within(data) : bounds;
}

CpuRegion::CpuRegion(CpuDevice &device) : device(device), launcher(device) {}

Device *CpuRegion::leave(bool /*mayRun*/) {
  launcher.flush();
  launcher.scratch.shrink();
  for (; temporariesUsed != 0; --temporariesUsed)
    temporaries[temporariesUsed - 1].shrink();
  const std::scoped_lock lock(device.mutex);
  if (!isCompute)
    device.named.remove(clauses, Counter::Structured, false);
  clauses.clear();
  device.regions.give(*this);
  return nullptr;
}

std::string textOfRegisters(std::span<const unsigned> registers) {
  std::string text(reinterpret_cast<const char *>(registers.data()), registers.size_bytes());
  text.resize(std::strlen(text.c_str()));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

std::string processorName() {
  std::array<unsigned, 12> name{};
  for (size_t at = 0; at < name.size(); at += 4)
    __get_cpuid(0x80000002 + (at / 4), &name[at], &name[at + 1], &name[at + 2], &name[at + 3]);
  return textOfRegisters(name);
}

std::string processorVendor() {
  unsigned unused = 0;
  std::array<unsigned, 3> vendor{};
  __get_cpuid(0, &unused, vendor.data(), &vendor[2], &vendor[1]);
  return textOfRegisters(vendor);
}

} // namespace

Platform findDevices(DeviceType type) {
  Platform platform;
  platform.devices.push_back(
      std::make_unique<CpuDevice>(Properties{.type = type,
                                             .name = processorName(),
                                             .vendor = processorVendor(),
                                             .driver = "Accord " ACCORD_VERSION,
                                             .target = processorLevel(),
                                             .memoryBytes = pagesInBytes(_SC_PHYS_PAGES),
                                             .sharesMemory = true,
                                             .blocks = {.sharedBytes = 16 * mebibyte}}));
  machine::finishAtExit(*platform.devices.front());
  return platform;
}

} // namespace accord::runtime::cpu
