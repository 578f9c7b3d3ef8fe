// The loops over the entries of a sparse matrix in one tile, for a block of a GPU. cpu_worker.hpp
// says what each member computes.

#pragma once

#include <accord/atomic.hpp>
#include <accord/matrix/gpu_block.hpp>
#include <accord/matrix/prefetch.hpp>

namespace accord::fusion {

class gpu_entries : public gpu_block {
  using cell = fusion::cell<gpu_entries>;
  using entry = fusion::entry<gpu_entries>;
  static constexpr int bundle = column_plan::bundle;

public:
  template <class Reader, class Use>
  void each_entry(const part &within, const Reader &from, const Use &use) const {
    const auto take = [&](const entry &at, bool is_real) {
      if (const auto value = from(at); is_real)
        use(at, value);
    };
    if (on_nvidia())
      return each_in_order(within, from, take);
    each_sparse_row(within, [&](int row, bool /*is_real*/, int lane, span places) {
      each_round(within, row, lane, places,
                 [&](const entry &at, int remaining) { take(at, lane < remaining); });
    });
  }

  template <class Aggregator, class Reader, class Put>
  void fold_entries(const part &within, const Reader &from, const Put &put) const {
    each_sparse_row<true>(within, [&](int row, bool is_real, int lane, span places) {
      running<Aggregator> total;
      each_round(within, row, lane, places, [&](const entry &at, int remaining) {
        if (const auto value = from(at); lane < remaining)
          total.add(value);
      });
      if (const auto whole = across<Aggregator>(total.total, within.team); is_real && lane == 0)
        put(row, whole, places.end - places.first);
    });
  }

  template <class Reader, class Factor, class Writer>
  void multiply_entries(const part &within, const Reader &left, const Factor &right, int width,
                        const Writer &to) const {
    using T = typename Writer::value_type;
    // A team that computes cells of a product is never smaller than that.
    constexpr int batch_size = Reader::cost >= dot_reader<T>::cost ? dot_team : 4;
    const bool is_packed = on_nvidia() && right.has_packets(width);
    each_strip(within, width, is_packed, [&](const strip &own) {
      packet<T> sums = 0;
      each_batch_as_team<batch_size>(within, left, own, [&](const auto &batch) {
        packet<T> factors[batch_size];
        if (is_packed) {
#pragma unroll
          for (int i = 0; i < batch_size; ++i)
            factors[i] = right.packet_at(batch.cols[i], lesser(own.first, width - bundle));
        } else {
#pragma unroll
          for (int i = 0; i < batch_size; ++i)
            own.read(right, batch.cols[i], width, factors[i]);
        }
#pragma unroll
        for (int i = 0; i < batch_size; ++i)
          sums = i < batch.count ? sums + (T(batch.values[i]) * factors[i]) : sums;
      });
#pragma unroll
      for (int i = 0; i < bundle; ++i)
        if (own.is_real && own.col(i) < width)
          to(cell{own.row, own.col(i)}) = sums[i];
    });
  }

  template <int Layers, class Left, class Right, class T>
  void scatter_entries(const part &within, const Left &left, const Right &right, int depth,
                       T *partial, bool is_own) const {
    constexpr bool is_float = std::is_same_v<T, float>;
    // An atomic addition that might be to shared memory waits for its answer.
    const auto add = [&](T *place, T value) {
      if (on_nvidia() && is_float && !is_own)
        ptx("{ .reg .u64 to; cvta.to.global.u64 to, %0; red.global.add.f32 [to], %1; }", place,
            static_cast<float>(value));
      else
        atomic_add(*place, value);
    };
    if constexpr (Layers == 1) {
      each_entry(within, left, [&](const entry &at, T value) { add(partial + at.col, value); });
    } else {
      constexpr int batch_size = 4;
      const bool is_packed = is_float && on_nvidia<90>() && !is_own && depth % bundle == 0;
      each_strip(within, depth, is_packed, [&](const strip &own) {
        packet<T> factors;
        own.read(right, own.row, depth, factors);
        each_batch_as_team<batch_size>(within, left, own, [&](const auto &batch) {
#pragma unroll
          for (int i = 0; i < batch_size; ++i) {
            T *line = partial + (index{batch.cols[i]} * depth);
            const packet<T> terms = T(batch.values[i]) * factors;
            if (is_packed && i < batch.count && own.first < depth)
              ptx("{ .reg .u64 to; cvta.to.global.u64 to, %0;"
                  " red.global.add.v4.f32 [to], {%1, %2, %3, %4}; }",
                  line + own.first, float(terms[0]), float(terms[1]), float(terms[2]),
                  float(terms[3]));
          }
          if (is_packed)
            return;
#pragma unroll
          for (int i = 0; i < batch_size * bundle; ++i)
            if (const int layer = own.col(i % bundle); i / bundle < batch.count && layer < depth)
              add(partial + (index{batch.cols[i / bundle]} * depth) + layer,
                  batch.values[i / bundle] * factors[i % bundle]);
        });
      });
    }
  }

  template <class T, class Worker> static T dot(const dot_reader<T> &of, fusion::cell<Worker> at) {
    const T *left = of.left_row(at.row);
    const T *right = of.right_row(at.col);
    T sum = 0;
#pragma unroll 2
    for (int i = 0; i < of.depth; ++i)
      sum += left[i] * right[i];
    return sum;
  }
  template <class T> static T dot(const dot_reader<T> &of, const entry &at) {
    constexpr int lanes = packet_bytes / sizeof(T);
    constexpr int half = dot_team / 2;
    if (!on_nvidia())
      return dot(of, cell(at));
    if (!of.is_aligned)
      return at.shares_row ? dot_as_team<dot_team, 1, true>(of, at)
                           : dot_as_team<half, 1, false>(of, at);
    if (!at.shares_row && of.depth <= half * lanes)
      return dot_as_team<half, lanes, false>(of, at);
    if (at.shares_row || warp_all(at.row == from_teammate<dot_team>(at.row, 0)))
      return dot_as_team<dot_team, lanes, true>(of, at);
    return dot_as_team<dot_team, lanes, false>(of, at);
  }

private:
  static int lane_in_warp() { return thread_index().x & (warp_size - 1); }
  /// Like `shuffle`, with a `lane` that counts from the team's first, and so needs no register.
  template <int Team> static int from_teammate(int value, int lane) {
    return ptx<int>("shfl.sync.idx.b32 %0, %1, %2, %3, -1;", value, lane,
                    ((warp_size - Team) << 8) | (warp_size - 1));
  }

  /// Gives neighbouring threads neighbouring entries whatever their rows, as `use(entry, is_real)`.
  /// A team takes up to 32 rows at a time, and each thread of a warp knows where one of those ends.
  template <class Reader, class Use>
  void each_in_order(const part &within, const Reader &from, const Use &use) const {
    const int team = larger(within.team, warp_size);
    const int shift = __builtin_ctz(team);
    const int lane = lane_in_warp();
    const int rows =
        lesser(((within.rows << shift) + threads - 1) >> __builtin_ctz(threads), warp_size);
#pragma nounroll
    for (int row = (rank >> shift) * rows; row < within.rows; row += (threads >> shift) * rows) {
      const int own_end = within.offsets[lesser(row + lesser(lane + 1, rows), within.rows)];
      const int first = within.offsets[row] + (rank & (team - 1));
      if (lane < lesser(rows, within.rows - row))
        prefetch_row(from, row + lane);
      const int end = shuffle(own_end, warp_size - 1);
#pragma nounroll
      for (int next = first; next - lane < end; next += team) {
        const int place = lesser(next, end - 1);
        prefetch_entry(from, within, lesser(next + team, end - 1));
        int below = 0;
#pragma unroll
        for (int step = warp_size / 2; step > 0; step /= 2)
          below += shuffle(own_end, below + step - 1) <= place ? step : 0;
        use(
            entry{
                {row + below, within.columns[place]}, place, within.offsets, within.columns, false},
            next < end);
      }
    }
  }

  template <bool Meets = false, class Use>
  void each_sparse_row(const part &within, const Use &use) const {
    each_row<Meets>(within.rows, within.team, [&](int row, bool is_real, int lane) {
      use(row, is_real, lane,
          is_real ? span{within.offsets[row], within.offsets[row + 1]} : span{});
    });
  }

  /// Gives each thread of a team an entry at a time, as `use(entry, remaining)`, which is real if
  /// its lane is below the entries that remain. A warp goes on until all its teams are done.
  template <class Use>
  static void each_round(const part &within, int row, int lane, span places, const Use &use) {
    const auto place_at = [&](int remaining) {
      return lane < remaining ? places.end - remaining + lane : 0;
    };
    int remaining = places.end - places.first;
    const auto has_more = [&] { return on_nvidia() ? warp_any(remaining > 0) : lane < remaining; };
    if (!has_more())
      return;
    int next_col = within.columns[place_at(remaining)];
#pragma nounroll
    do {
      const int col = std::exchange(next_col, within.columns[place_at(remaining - within.team)]);
      use(entry{{row, col}, place_at(remaining), within.offsets, within.columns, true}, remaining);
      remaining -= within.team;
    } while (has_more());
  }

  /// For products with a sparse matrix: a team has a row, and each of its threads has a bundle of
  /// the other factor's columns.
  struct strip {
    int row;
    bool is_real;
    int lane;
    span places;
    int first, apart;

    [[nodiscard]] int col(int i) const { return first + (i * apart); }
    template <class Reader, class Packet>
    void read(const Reader &from, int row, int width, Packet &into) const {
#pragma unroll
      for (int i = 0; i < bundle; ++i)
        into[i] = from(cell{row, lesser(col(i), width - 1)});
    }
  };

  template <class Use>
  void each_strip(const part &within, int width, bool is_packed, const Use &use) const {
    each_sparse_row(within, [&](int row, bool is_real, int lane, span places) {
#pragma nounroll
      for (int first = 0; first < width; first += bundle * within.team)
        use(strip{row, is_real, lane, places, first + (is_packed ? lane * bundle : lane),
                  is_packed ? 1 : within.team});
    });
  }

  /// A few entries of a row, of which the first `count` are real.
  template <class T, int Size> struct batch {
    int cols[Size];
    T values[Size];
    int count;
  };

  /// Every thread of the team gets every entry, as `use(batch)`.
  template <int Size, class Reader, class Use>
  void each_batch_as_team(const part &within, const Reader &from, const strip &own,
                          const Use &use) const {
    using Batch = batch<typename Reader::value_type, Size>;
    if (!on_nvidia()) {
      part alone = within;
      alone.team = 1;
      each_round(alone, own.row, 0, own.places,
                 [&](const entry &at, int /*remaining*/) { use(Batch{{at.col}, {from(at)}, 1}); });
      return;
    }
    const int first_lane = lane_in_warp() - own.lane;
    each_round(within, own.row, own.lane, own.places, [&](const entry &at, int remaining) {
      const auto value = from(at);
#pragma nounroll
      for (int first = 0; first < within.team; first += Size) {
        Batch some{{}, {}, lesser(remaining, within.team) - first};
#pragma unroll
        for (int i = 0; i < Size; ++i) {
          some.cols[i] = shuffle(at.col, first_lane + first + i);
          some.values[i] = shuffle(value, first_lane + first + i);
        }
        use(some);
      }
    });
  }

  /// A team reads the rows of each of its entries together, so each load is of neighbouring memory.
  /// Then its threads swap halves of their sums until each has the whole of its own.
  template <int Team, int Lanes, bool SharesRow, class T>
  static T dot_as_team(const dot_reader<T> &of, cell at) {
    using run = T __attribute__((ext_vector_type(Lanes)));
    const int lane = lane_in_warp() % Team;
    T sums[Team] = {};
#pragma nounroll
    for (int first = 0; first < of.depth; first += Team * Lanes) {
      // Shuffling again at each step saves the registers of every row's address.
      int rows[Team];
      int cols[Team];
#pragma unroll
      for (int i = 0; i < Team; ++i) {
        rows[i] = SharesRow ? at.row : from_teammate<Team>(at.row, i);
        cols[i] = from_teammate<Team>(at.col, i);
      }
      const int own = first + (lane * Lanes);
      if (own >= of.depth)
        continue;
      const auto read = [own](const T *first_row, int pitch, int row) {
        const auto *place = reinterpret_cast<const char *>(first_row + own);
        return *reinterpret_cast<const run *>(place + (unsigned(row) * (pitch * sizeof(T))));
      };
#pragma unroll
      for (int i = 0; i < Team; ++i) {
        const run left = read(of.left, of.left_pitch, rows[i]);
        const run right = read(of.right, of.right_pitch, cols[i]);
#pragma unroll
        for (int j = 0; j < Lanes; ++j)
          sums[i] += left[j] * right[j];
      }
    }
    const auto swap = [lane](int half, T low, T high) {
      const bool is_upper = (lane & half) != 0;
      return (is_upper ? high : low) + shuffle_xor(is_upper ? low : high, half);
    };
    if constexpr (Team == 8) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        sums[i] = swap(4, sums[i], sums[i + 4]);
    }
    return swap(1, swap(2, sums[0], sums[2]), swap(2, sums[1], sums[3]));
  }
};

} // namespace accord::fusion
