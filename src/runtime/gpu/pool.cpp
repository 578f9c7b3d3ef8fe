#include "runtime/gpu/pool.h"

#include <set>

namespace accord::runtime {
namespace {

/// The size of a GPU's page.
constexpr uint64_t slabBytes = 2 * mebibyte;
/// How many idle blocks of a size are tried, in case they all wait on other queues.
constexpr size_t searchLimit = 64;

} // namespace

Address Pool::take(uint64_t bytes, const Progress *user) {
  if (bytes > UINT64_MAX / 2)
    return 0;
  const uint64_t blockBytes =
      bytes <= slabBytes ? std::bit_ceil(std::max(bytes, smallest)) : roundUp(bytes, slabBytes);
  if (const Address block = reuse(blockBytes, user))
    return block;
  if (idle > idleLimit)
    trim();
  if (!grow(blockBytes)) {
    trim();
    if (!grow(blockBytes))
      return 0;
  }
  return reuse(blockBytes, user);
}

Address Pool::reuse(uint64_t blockBytes, const Progress *user) {
  const uint64_t largest = blockBytes + (blockBytes / 4);
  for (auto size = idleBySize.lower_bound(blockBytes);
       size != idleBySize.end() && size->first <= largest; ++size) {
    std::vector<IdleBlock> &blocks = size->second;
    const auto last = blocks.rbegin() + std::min(blocks.size(), searchLimit);
    const auto found =
        std::find_if(blocks.rbegin(), last, [&](auto &block) { return block.isReadyFor(user); });
    if (found == last)
      continue;
    const IdleBlock block = *found;
    blocks.erase(std::next(found).base());
    ++block.slab->blocksTaken;
    idle -= size->first;
    taken += size->first;
    return block.address;
  }
  return 0;
}

bool Pool::grow(uint64_t blockBytes) {
  const uint64_t bytes = std::max(blockBytes, slabBytes);
  const Range memory = Range::at(source.allocate(bytes), bytes);
  if (memory.begin == 0)
    return false;
  Slab &slab = slabsByEnd.emplace(memory.end, Slab{memory, blockBytes}).first->second;
  std::vector<IdleBlock> &blocks = idleBySize[blockBytes];
  for (Address end = memory.end; end > memory.begin; end -= blockBytes)
    blocks.push_back({end - blockBytes, &slab, nullptr, 0});
  idle += bytes;
  return true;
}

void Pool::give(Address block, const Progress *lastUser) {
  Slab &slab = slabsByEnd.upper_bound(block)->second;
  idleBySize[slab.blockBytes].push_back(
      {block, &slab, lastUser, lastUser != nullptr ? lastUser->submitted : 0});
  --slab.blocksTaken;
  idle += slab.blockBytes;
  taken -= slab.blockBytes;
}

void Pool::trim() {
  std::set<const Slab *> awaited;
  for (const auto &[size, blocks] : idleBySize)
    for (const IdleBlock &block : blocks)
      if (!block.isReadyFor(nullptr))
        awaited.insert(block.slab);
  const auto isUnused = [&](const Slab &slab) {
    return slab.blocksTaken == 0 && !awaited.contains(&slab);
  };

  for (auto &[size, blocks] : idleBySize)
    std::erase_if(blocks, [&](const IdleBlock &block) { return isUnused(*block.slab); });
  std::erase_if(idleBySize, [](const auto &entry) { return entry.second.empty(); });
  std::erase_if(slabsByEnd, [&](const auto &entry) {
    const Slab &slab = entry.second;
    if (!isUnused(slab))
      return false;
    source.free(slab.memory.begin);
    idle -= slab.memory.size();
    return true;
  });
}

void Pool::clear() {
  for (const auto &[end, slab] : slabsByEnd)
    source.free(slab.memory.begin);
  slabsByEnd.clear();
  idleBySize.clear();
  idle = 0;
  taken = 0;
}

std::optional<Range> Pool::blockAt(Address address) const {
  const auto next = slabsByEnd.upper_bound(address);
  if (next == slabsByEnd.end() || !next->second.memory.contains(address))
    return std::nullopt;
  const Slab &slab = next->second;
  return Range::at(address - ((address - slab.memory.begin) % slab.blockBytes), slab.blockBytes);
}

} // namespace accord::runtime
