// The loops over the cells of one tile, for a block of a GPU. cpu_worker.hpp says what each member
// computes.

#pragma once

#include <accord/matrix/gpu_entries.hpp>

namespace accord::fusion {

class gpu_worker : public gpu_entries {
  using cell = fusion::cell<gpu_worker>;
  static constexpr int bundle = column_plan::bundle;

public:
  template <bool HasCols, class Reader, class Writer>
  void store(const part &within, const Reader &from, const Writer &to) const {
    each_batch<HasCols>(within, from, [&](const cell *at, const auto *values, int count) {
#pragma unroll
      for (int i = 0; i < batch_for<Reader>; ++i)
        if (i < count)
          to(at[i]) = values[i];
    });
  }

  template <bool HasCols, class Aggregator, class Reader>
  void fold(const part &within, const Reader &from, running<Aggregator> &total) const {
    each_batch<HasCols>(within, from, [&](const cell * /*at*/, const auto *values, int count) {
      auto run = values[0];
#pragma unroll
      for (int i = 1; i < batch_for<Reader>; ++i)
        run = Aggregator::combine(run, i < count ? values[i] : Aggregator::identity());
      total.add(run);
    });
  }

  template <class Aggregator, class Reader, class Put>
  void fold_rows(const part &within, const Reader &from, const Put &put) const {
    const int team = within.team;
    each_row<true>(within.rows, team, [&](int row, bool is_real, int lane) {
      const int cols = is_real || !never_skips_barriers() ? within.cols : 0;
      running<Aggregator> total;
#pragma nounroll
      for (int first = lane; first < cols; first += 128 * team) {
        const int end = first + lesser(cols - first, 128 * team);
        auto run = Aggregator::identity();
        constexpr int batch = batch_for<Reader>;
#pragma nounroll
        for (int start = first; start < end; start += batch * team) {
#pragma unroll
          for (int i = 0; i < batch; ++i) {
            const int col = lesser(start + (i * team), end - 1);
            const auto next = extend<Aggregator>(run, from(cell{row, col}), col);
            run = start + (i * team) < end ? next : run;
          }
        }
        total.add(run);
      }
      if (const auto whole = across<Aggregator>(total.total, team); is_real && lane == 0)
        put(row, whole);
    });
  }

  /// A team keeps a square of the result in registers, so each load serves several products.
  template <class Reader, class Factor, class Writer>
  void multiply_rows(const part &within, const Reader &left, const Factor &right, int width,
                     const Writer &to) const {
    using T = typename Writer::value_type;
    const int team = on_nvidia() ? within.team : 1;
    const int apart = larger(divide_up(within.rows, bundle), 1);
    const int squares = within.rows == 0 ? 0 : apart * divide_up(width, bundle);
    each_row(squares, team, [&](int square, bool is_real, int lane) {
      const int first_col = square / apart * bundle;
      int rows[bundle];
      int cols[bundle];
#pragma unroll
      for (int i = 0; i < bundle; ++i) {
        rows[i] = lesser((square % apart) + (i * apart), within.rows - 1);
        cols[i] = lesser(first_col + i, width - 1);
      }
      T sums[bundle * bundle] = {};
      int done = 0;
      if constexpr (is_rows_of<Reader, T>)
        if (on_nvidia() && left.has_packets(within.cols) && right.has_packets(within.cols)) {
          done = within.cols;
#pragma nounroll
          for (int inner = lane * packet_cells; inner < within.cols; inner += team * packet_cells) {
#pragma unroll
            for (int i = 0; i < bundle * bundle * packet_cells; ++i)
              sums[i % (bundle * bundle)] +=
                  left.packet_at(rows[i % bundle], inner)[i / (bundle * bundle)] *
                  right.packet_at(cols[i / bundle % bundle], inner)[i / (bundle * bundle)];
          }
        }
#pragma nounroll
      for (int inner = done + lane; inner < within.cols; inner += team)
        add_square<sum_of<T>, bundle>(
            sums, [&](int i) { return look(left, cell{rows[i], inner}); },
            [&](int j) { return right(cell{cols[j], inner}); });
#pragma nounroll
      for (int distance = team / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (T &sum : sums)
          sum += shuffle_xor(sum, distance);
      }
      if (is_real && lane == 0) {
#pragma unroll
        for (int i = 0; i < bundle * bundle; ++i)
          to(cell{rows[i % bundle], cols[i / bundle]}) = sums[i];
      }
    });
  }

  struct column_seat {
    int across, deep, copy;
  };
  [[nodiscard]] column_seat take_seat(const column_plan &plan) const {
    const int rest = rank / plan.lanes_across;
    return {rank % plan.lanes_across, rest % plan.lanes_deep, rest / plan.lanes_deep};
  }

  template <class Aggregator, int Layers, class Left, class Right, class T>
  void fold_columns(const part &within, const Left &left, const Right &right, int depth,
                    const column_plan &plan, column_seat seat, T *partial) const {
    if (seat.copy >= lesser(plan.copies, within.rows) || within.cols == 0)
      return;
    const int steps = divide_up(within.rows - seat.copy, plan.copies);
#pragma nounroll
    for (int layer = seat.deep * Layers; layer < depth; layer += plan.lanes_deep * Layers) {
      T *line = partial + (index{(seat.copy * plan.depth) + layer} * plan.width());
#pragma nounroll
      for (int col = seat.across; col < plan.bundles; col += plan.lanes_across) {
        T runs[bundle * Layers];
#pragma unroll
        for (T &run : runs)
          run = Aggregator::identity();
        // Packets give a thread neighbouring columns, and single loads give it columns far apart.
        int first = col;
        int apart = plan.bundles;
        const auto take = [&](const auto &value) {
#pragma unroll 2
          for (int row = seat.copy, step = 0; step < steps; ++step, row += plan.copies)
            add_square<Aggregator, Layers>(
                runs, [&](int i) { return value(row, i); },
                [&](int j) {
                  return right(
                      cell{row, Right::is_padded ? layer + j : lesser(layer + j, depth - 1)});
                });
        };
        if constexpr (is_rows_of<Left, T>)
          if (on_nvidia() && left.has_packets(within.cols)) {
            first = col * bundle;
            apart = 0;
            take([&, own = lesser(first, within.cols - bundle)](int row, int i) {
              return left.packet_at(row, own)[i];
            });
          }
        if (apart != 0)
          take([&](int row, int i) {
            return look(left, cell{row, lesser(col + (i * apart), within.cols - 1)});
          });
#pragma unroll
        for (int i = 0; i < bundle * Layers; ++i) {
          T &place = line[(i / bundle * plan.width()) + first + (i % bundle * larger(apart, 1))];
          place = Aggregator::combine(place, runs[i]);
        }
      }
      if (Layers == 1)
        break;
    }
  }

private:
  /// The cells that a thread has on their way at once.
  template <class Reader>
  static constexpr int batch_for = Reader::cost >= 2 * costly || Reader::loads == 0 ? 2 : 4;

  /// Calls `use(cells, values, count)`, of which the first `count` are real.
  template <bool HasCols, class Reader, class Use>
  void each_batch(const part &within, const Reader &from, const Use &use) const {
    using T = typename Reader::value_type;
    constexpr int batch = batch_for<Reader>;
    const int cols = HasCols ? within.cols : lesser(within.cols, 1);
    int left = within.rows * cols;
    const int divisor = HasCols ? larger(cols, 1) : 1;
    const cell stride{threads / divisor, threads % divisor};
    cell next{rank / divisor, rank % divisor};
#pragma nounroll
    for (left -= rank; left > 0; left -= threads * batch) {
      cell at[batch];
      T values[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const bool is_real = i == 0 || i * threads < left;
        at[i] = {is_real ? next.row : at[0].row, is_real ? next.col : at[0].col};
        values[i] = from(at[i]);
        const bool wraps = next.col + stride.col >= divisor;
        next = {next.row + stride.row + (wraps ? 1 : 0),
                next.col + stride.col - (wraps ? divisor : 0)};
      }
      use(at, values, (left + threads - 1) >> __builtin_ctz(threads));
    }
  }

  /// Combines `down(i) * along(j)` into `runs[j][i]`.
  template <class Aggregator, int Layers, class T, class Down, class Along>
  static void add_square(T *runs, const Down &down, const Along &along) {
    decltype(down(0)) values[bundle];
#pragma unroll
    for (int i = 0; i < bundle; ++i)
      values[i] = down(i);
#pragma unroll
    for (int j = 0; j < Layers; ++j) {
      const T factor = along(j);
#pragma unroll
      for (int i = 0; i < bundle; ++i) {
        T &run = runs[(j * bundle) + i];
        run = Aggregator::combine(run, T(values[i] * factor));
      }
    }
  }
};

} // namespace accord::fusion
