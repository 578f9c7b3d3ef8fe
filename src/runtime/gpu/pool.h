// Keeps memory that the program has finished with, because a driver takes long to allocate and
// waits for the whole device to free.

#pragma once

#include "runtime/range.h"

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace accord::runtime {

/// How much of a queue's work is known to be done.
struct Progress {
  uint64_t submitted = 0;
  uint64_t completed = 0;

  [[nodiscard]] bool isBusy() const { return completed < submitted; }
};

/// Memory comes from its source in slabs. A slab holds small blocks of one size, or one large
/// block.
class Pool {
public:
  struct Source {
    /// Gives zero if there is no room.
    std::function<Address(uint64_t bytes)> allocate;
    std::function<void(Address memory)> free;
  };

  /// `smallest` is a power of two. Before it grows, the pool trims itself if over `idleLimit` is
  /// idle.
  Pool(Source source, uint64_t smallest, uint64_t idleLimit)
      : source(std::move(source)), smallest(smallest), idleLimit(idleLimit) {}

  /// A block that `user` may use in its next work, or with no user, that anyone may use at once.
  /// Zero if there is no room.
  Address take(uint64_t bytes, const Progress *user);
  /// The work that `lastUser` has been given so far may still use the block.
  void give(Address block, const Progress *lastUser);

  /// Returns to the source each slab that nothing uses.
  void trim();
  /// Returns every slab.
  void clear();

  /// The block around `address`, taken or not.
  [[nodiscard]] std::optional<Range> blockAt(Address address) const;
  [[nodiscard]] uint64_t idleBytes() const { return idle; }
  [[nodiscard]] uint64_t takenBytes() const { return taken; }

private:
  struct Slab {
    Range memory;
    uint64_t blockBytes;
    uint64_t blocksTaken = 0;
  };
  struct IdleBlock {
    Address address;
    Slab *slab;
    const Progress *lastUser;
    uint64_t until;

    [[nodiscard]] bool isReadyFor(const Progress *user) const {
      return lastUser == nullptr || lastUser == user || lastUser->completed >= until;
    }
  };

  Address reuse(uint64_t blockBytes, const Progress *user);
  bool grow(uint64_t blockBytes);

  Source source;
  uint64_t smallest;
  uint64_t idleLimit;
  uint64_t idle = 0;
  uint64_t taken = 0;
  std::map<Address, Slab> slabsByEnd;
  std::map<uint64_t, std::vector<IdleBlock>> idleBySize;
};

} // namespace accord::runtime
