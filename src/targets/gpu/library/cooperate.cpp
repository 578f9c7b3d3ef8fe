// How threads find their iterations, and how teams, blocks and the grid combine values.
// abi::Header describes the shapes of a launch.

#include "targets/gpu/library/primitives.h"

#include <cstddef>

using accord::abi::Header;

namespace {

/// One number of any type. Its size is a constant once this code is inlined, so unused words
/// vanish.
struct alignas(16) Number {
  uint32_t words[4];
};

/// Numbers of one type, `stride` bytes apart, and how to combine them.
struct Column {
  uint64_t count;
  uint64_t stride;
  uint32_t bytes;
  /// The first thread of a grid starts from a lone number's old value, so the total replaces it.
  uint32_t isLone;
  void (*setIdentity)(Number *);
  void (*fold)(Number *into, const Number *from);
};

template <class Step> void forEachWord(uint32_t bytes, Step step) {
  step(0);
  if (bytes > 4)
    step(1);
  if (bytes > 8) {
    step(2);
    step(3);
  }
}

Number load(const void *from, uint32_t bytes) {
  Number number{};
  if (bytes == 1)
    number.words[0] = *static_cast<const uint8_t *>(from);
  else if (bytes == 2)
    number.words[0] = *static_cast<const uint16_t *>(from);
  else
    forEachWord(bytes, [&](int i) { number.words[i] = static_cast<const uint32_t *>(from)[i]; });
  return number;
}

void store(void *to, const Number &number, uint32_t bytes) {
  if (bytes == 1)
    *static_cast<uint8_t *>(to) = number.words[0];
  else if (bytes == 2)
    *static_cast<uint16_t *>(to) = number.words[0];
  else
    forEachWord(bytes, [&](int i) { static_cast<uint32_t *>(to)[i] = number.words[i]; });
}

uint32_t threadNumber() {
  return accord_thread_in_block(0) +
         (accord_block_size(0) *
          (accord_thread_in_block(1) + (accord_block_size(1) * accord_thread_in_block(2))));
}

uint32_t threadCount() {
  return accord_block_size(0) * accord_block_size(1) * accord_block_size(2);
}

// The runtime keeps the blocks of a kernel that asks for these below 2^32.
uint32_t blockNumber() {
  return accord_block_in_grid(0) +
         (accord_grid_size(0) *
          (accord_block_in_grid(1) + (accord_grid_size(1) * accord_block_in_grid(2))));
}

uint32_t blockCount() { return accord_grid_size(0) * accord_grid_size(1) * accord_grid_size(2); }

/// The threads of this warp that are in the caller's group of `size` neighbours.
uint32_t maskOf(uint32_t size) {
  return size >= 32 ? ~0U : ((1U << size) - 1) << (threadNumber() & 31 & ~(size - 1));
}

/// Gives each thread of a group the combination of all their values. A group is a power of two of
/// neighbours: part of a warp, or the whole block.
void combineGroup(Number &value, uint32_t size, const Column &column) {
  const uint32_t warp = accord_warp_size();
  const uint32_t mask = maskOf(size);
  const auto exchange = [&](uint32_t distance, uint32_t among) {
    if (distance >= warp || distance >= among)
      return;
    Number other{};
    forEachWord(column.bytes, [&](int i) {
      other.words[i] = accord_shuffle_xor(mask, value.words[i], distance);
    });
    column.fold(&value, &other);
  };
  exchange(16, size);
  exchange(8, size);
  exchange(4, size);
  exchange(2, size);
  exchange(1, size);
  if (size <= warp && warp > 1)
    return;

  uint32_t *shared = accord_block_memory();
  const uint32_t thread = threadNumber();
  if (thread % warp == 0)
    store(&shared[size_t{4} * (thread / warp)], value, column.bytes);
  accord_block_barrier();
  if (warp > 1) {
    // Each warp now does the same with the warps' values.
    static_assert(accord::abi::maxBlockThreads == 8 * 32);
    const uint32_t warps = size / warp;
    value = load(&shared[size_t{4} * (thread & (warps - 1))], column.bytes);
    exchange(4, warps);
    exchange(2, warps);
    exchange(1, warps);
    accord_block_barrier();
    return;
  }
  // One thread folds them, so that the barriers stand outside every loop and test.
  if (thread == 0) {
#pragma nounroll
    for (size_t i = 1; i < size; ++i) {
      const Number other = load(&shared[4 * i], column.bytes);
      column.fold(&value, &other);
    }
    store(shared, value, column.bytes);
  }
  accord_block_barrier();
  value = load(shared, column.bytes);
  accord_block_barrier();
}

void combineBlock(Number &value, const Column &column) {
  const uint32_t size = threadCount();
  const uint32_t warp = accord_warp_size();
  __builtin_assume(size >= warp);
  combineGroup(value, size, column);
}

void foldInto(char *target, const Number &value, const Column &column) {
  Number total = value;
  if (column.isLone == 0) {
    total = load(target, column.bytes);
    column.fold(&total, &value);
  }
  store(target, total, column.bytes);
}

} // namespace

extern "C" {

uint64_t accord_first_of_thread(uint32_t axis) {
  return (uint64_t{accord_block_in_grid(axis)} * accord_block_size(axis)) +
         accord_thread_in_block(axis);
}

uint64_t accord_stride_of_thread(uint32_t axis) {
  return uint64_t{accord_grid_size(axis)} * accord_block_size(axis);
}

uint64_t accord_first_of_team(uint32_t axis) {
  return axis == 0 ? (uint64_t{accord_block_in_grid(0)} * accord_block_size(1)) +
                         accord_thread_in_block(1)
                   : accord_block_in_grid(axis);
}

uint64_t accord_stride_of_team(uint32_t axis) {
  return uint64_t{accord_grid_size(axis)} * (axis == 0 ? accord_block_size(1) : 1);
}

uint64_t accord_lane() { return accord_thread_in_block(0); }
// Saying that it is a power of two turns a division into a shift.
uint64_t accord_lanes() { return 1U << __builtin_popcount(accord_block_size(0) - 1); }

uint32_t accord_is_first_thread() {
  return static_cast<uint32_t>((blockNumber() | threadNumber()) == 0);
}

/// All copies of one array lie together, so `offset` counts one copy of each array before it.
char *accord_private_memory(const Header *header, uint32_t isTeams, uint64_t offset,
                            uint64_t bytes) {
  const uint64_t inBlock = isTeams != 0 ? accord_block_size(1) : threadCount();
  const uint64_t own =
      (blockNumber() * inBlock) + (isTeams != 0 ? accord_thread_in_block(1) : threadNumber());
  return (isTeams != 0 ? header->teamMemory : header->threadMemory) +
         (offset * blockCount() * inBlock) + (own * bytes);
}

void accord_team_barrier() {
  if (accord_warp_size() > 1 && accord_block_size(0) <= accord_warp_size())
    accord_warp_barrier(maskOf(accord_block_size(0)));
  else
    accord_block_barrier();
}

/// Gives every thread of a team the first one's bits.
uint64_t accord_team_broadcast(uint64_t bits) {
  const uint64_t own = accord_lane() == 0 ? bits : 0;
  Number value{{static_cast<uint32_t>(own), static_cast<uint32_t>(own >> 32)}};
  combineGroup(value, accord_block_size(0),
               {1, 0, 8, 1, nullptr, [](Number *into, const Number *from) {
                  into->words[0] |= from->words[0];
                  into->words[1] |= from->words[1];
                }});
  return value.words[0] | (uint64_t{value.words[1]} << 32);
}

void accord_team_combine(char *values, const Column *column) {
  for (uint64_t i = 0; i < column->count; ++i) {
    Number value = load(values + (i * column->stride), column->bytes);
    combineGroup(value, accord_block_size(0), *column);
    store(values + (i * column->stride), value, column->bytes);
  }
}

// A reduction over the grid takes one launch: each block publishes its part, and the block that
// finishes last gathers them. It does so in a fixed order, so a program's results are repeatable.

void accord_publish(const Header *header, uint64_t recordBytes, uint64_t offset, const char *values,
                    const Column *column) {
  char *record = header->partials + (blockNumber() * recordBytes) + offset;
  for (uint64_t i = 0; i < column->count; ++i) {
    Number value = load(values + (i * column->stride), column->bytes);
    combineBlock(value, *column);
    if (threadNumber() == 0)
      store(record + (i * column->stride), value, column->bytes);
  }
}

uint32_t accord_is_last_block(const Header *header) {
  uint32_t *shared = accord_block_memory();
  if (threadNumber() == 0)
    *shared = accord_count_down(header->ticket, blockCount());
  accord_block_barrier();
  const uint32_t isLast = *shared;
  accord_block_barrier();
  return isLast;
}

void accord_gather(const Header *header, uint64_t recordBytes, uint64_t offset, char *target,
                   const Column *column) {
  const auto *partials = static_cast<const char *>(__builtin_assume_aligned(header->partials, 16));
  const auto foldBlocks = [&](uint64_t element, uint32_t first, uint32_t step) {
    Number total{};
    column->setIdentity(&total);
    // The loads of a round are all on their way before the first is needed.
    constexpr uint32_t round = 8;
#pragma nounroll
    for (uint32_t start = first; start < blockCount(); start += round * step) {
      Number parts[round];
#pragma unroll
      for (uint32_t i = 0; i < round; ++i) {
        const uint32_t block = start + (i * step);
        column->setIdentity(&parts[i]);
        if (block < blockCount())
          parts[i] = load(partials + (block * recordBytes) + offset + (element * column->stride),
                          column->bytes);
      }
#pragma unroll
      for (const Number &part : parts)
        column->fold(&total, &part);
    }
    return total;
  };
  constexpr uint64_t manyElements = 32;
  const uint64_t together = column->count < manyElements ? column->count : 0;
  for (uint64_t i = 0; i < together; ++i) {
    Number total = foldBlocks(i, threadNumber(), threadCount());
    combineBlock(total, *column);
    if (threadNumber() == 0)
      foldInto(target + (i * column->stride), total, *column);
  }
  for (uint64_t i = together + threadNumber(); i < column->count; i += threadCount())
    foldInto(target + (i * column->stride), foldBlocks(i, 0, 1), *column);
}

/// The thread that has gathered a lone number copies it.
void accord_mirror(char *to, const char *from, uint32_t bytes) {
  if (threadNumber() == 0)
    store(to, load(from, bytes), bytes);
}

void accord_report_finished(const Header *header) {
  accord_block_barrier();
  if (threadNumber() == 0 && header->finished != nullptr)
    __atomic_store_n(header->finished, 1, __ATOMIC_RELEASE);
}

int acc_on_device(int type) {
  return static_cast<int>(type == accord_device_type() ||
                          type == static_cast<int>(accord::abi::DeviceType::NotHost));
}
}
