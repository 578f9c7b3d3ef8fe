// The threads of a GPU's block, and the teams into which they split to share a row.
//
// In all the loops that build on this, a thread whose cell is past the edge computes one inside
// instead, and drops the value. So there is no branch between loads, which can all be on their way
// at once, and a warp stays together.

#pragma once

#include <accord/collective.hpp>
#include <accord/matrix/operations.hpp>

namespace accord::fusion {

/// The states of `lanes` neighbouring threads of a warp combined, for each of them.
template <class Aggregator, class State> State among_lanes(State own, int lanes) {
#pragma nounroll
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    own = Aggregator::combine(own, shuffle_xor(own, distance));
  return own;
}

/// On an NVIDIA GPU, makes a loop work out again at each turn whatever follows from `value`. The
/// compiler would do that beforehand, and keep the results in registers that it does not have.
inline void forget(int &value) { ptx("mov.b32 %0, %0;", in_out(value)); }

/// Whether a loop with a barrier in it goes round once even if it has nothing to do. PoCL compiles
/// all that follows twice for each barrier that may be skipped, which soon takes minutes.
inline bool never_skips_barriers() { return on_opencl(); }

class gpu_block {
public:
  static constexpr bool is_cpu = false;

  void meet() const { block_barrier(); }
  [[nodiscard]] bool is_leader() const { return rank == 0; }

  template <class Use> void each_index(index count, const Use &use) const {
#pragma nounroll
    for (index i = rank; i < count; i += threads)
      use(i);
  }

  template <class Aggregator, class State> [[nodiscard]] State gather(State own) const {
    return across<Aggregator>(own, threads);
  }

  int number = block_index().x;
  int rank = thread_index().x;
  int threads = block_size().x;

protected:
  /// Gives each team a row at a time, as `use(row, is_real, lane)`. All the threads that may have
  /// to meet make the same calls.
  template <bool Meets = false, class Use> void each_row(int rows, int team, const Use &use) const {
    const int shift = __builtin_ctz(team);
    const int skipped = on_nvidia() && team <= warp_size ? (rank & -warp_size) >> shift : 0;
#pragma nounroll
    for (int first = 0; first + skipped < rows || (Meets && never_skips_barriers() && first == 0);
         first += threads >> shift) {
      const int row = first + (rank >> shift);
      use(lesser(row, rows - 1), row < rows, rank & (team - 1));
    }
  }

  /// The states of a team combined, for its first thread. Every thread of the block calls it.
  template <class Aggregator, class State> [[nodiscard]] State across(State own, int team) const {
    const int shuffled = on_nvidia() ? warp_size : 1;
    if (on_nvidia()) {
      own = among_lanes<Aggregator>(own, lesser(team, warp_size));
      if (team <= warp_size)
        return own;
    }
    State *slots = dynamic_shared<State>() + (rank / shuffled);
    if (rank % shuffled == 0)
      *slots = own;
    meet();
    if ((rank & (team - 1)) == 0) {
      running<Aggregator> total;
#pragma nounroll
      for (int i = 0; i < team / shuffled; ++i)
        total.add(slots[i]);
      own = total.total;
    }
    meet();
    return own;
  }
};

} // namespace accord::fusion
