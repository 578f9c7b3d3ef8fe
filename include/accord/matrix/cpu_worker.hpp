// The loops over one tile, for a thread of the CPU. Each innermost loop walks neighbouring memory,
// and is marked for vector lanes. gpu_worker.hpp has the same members.

#pragma once

#include <accord/matrix/prefetch.hpp>

namespace accord::fusion {

class cpu_worker {
  using cell = fusion::cell<cpu_worker>;
  using entry = fusion::entry<cpu_worker>;

public:
  static constexpr bool is_cpu = true;

  cpu_worker(int number, bool streams) : number(number), streams(streams) {}

  void meet() const {}
  [[nodiscard]] bool is_leader() const { return true; }

  template <class Use> void each_index(index count, const Use &use) const {
    for (index i = 0; i < count; ++i)
      use(i);
  }

  /// The states of all the worker's threads combined, for its leader.
  template <class Aggregator, class State> [[nodiscard]] State gather(State own) const {
    return own;
  }

  //===--- Every cell -------------------------------------------------------------------------===//

  template <bool HasCols, class Reader, class Writer>
  void store(const part &within, const Reader &from, const Writer &to) const {
    for (int line = 0; line < (HasCols ? within.rows : lesser(within.cols, 1)); ++line) {
#pragma acc loop
      for (int i = 0; i < (HasCols ? within.cols : within.rows); ++i) {
        const cell at = HasCols ? cell{line, i} : cell{i, 0};
        to(at) = from(at);
      }
    }
  }

  template <bool HasCols, class Aggregator, class Reader>
  void fold(const part &within, const Reader &from, running<Aggregator> &total) const {
    const int length = HasCols ? within.cols : within.rows;
    for (int line = 0; line < (HasCols ? within.rows : lesser(within.cols, 1)); ++line) {
      const auto at = [line](int i) { return HasCols ? cell{line, i} : cell{i, 0}; };
      const int run = streams ? streamed_run : longest_run;
      for (int first = 0; first < length; first += run) {
        if (streams)
          prefetch_run<streamed_run, HasCols>(from, at(first));
        fold_runs(total, {first, lesser(first + run, length)}, [&](int i) { return from(at(i)); });
      }
    }
  }

  /// Calls `put(row, state)`.
  template <class Aggregator, class Reader, class Put>
  void fold_rows(const part &within, const Reader &from, const Put &put) const {
    for (int row = 0; row < within.rows; ++row) {
      running<Aggregator> total;
      fold_runs(total, {0, within.cols},
                [&](int col) { return Aggregator::lift(from(cell{row, col}), col); });
      put(row, total.total);
    }
  }

  /// `to = left * t(right)`, where `right` has `width` rows.
  template <class Reader, class Factor, class Writer>
  void multiply_rows(const part &within, const Reader &left, const Factor &right, int width,
                     const Writer &to) const {
    using T = typename Writer::value_type;
    for (int row = 0; row < within.rows; ++row)
      for (int first = 0; first < width; first += 4) {
        const int cols[] = {first, lesser(first + 1, width - 1), lesser(first + 2, width - 1),
                            lesser(first + 3, width - 1)};
        T a = 0, b = 0, c = 0, d = 0;
#pragma acc loop reduction(+ : a, b, c, d)
        for (int i = 0; i < within.cols; ++i) {
          const auto value = look(left, cell{row, i});
          a += value * right(cell{cols[0], i});
          b += value * right(cell{cols[1], i});
          c += value * right(cell{cols[2], i});
          d += value * right(cell{cols[3], i});
        }
        to(cell{row, cols[0]}) = a;
        to(cell{row, cols[1]}) = b;
        to(cell{row, cols[2]}) = c;
        to(cell{row, cols[3]}) = d;
      }
  }

  struct column_seat {};
  [[nodiscard]] column_seat take_seat(const column_plan & /*plan*/) const { return {}; }

  /// Combines `left(row, col) * right(row, layer)` into `partial[layer][col]`, for `depth` layers.
  template <class Aggregator, int Layers, class Left, class Right, class Partial>
  void fold_columns(const part &within, const Left &left, const Right &right, int depth,
                    const column_plan &plan, column_seat /*seat*/, Partial *partial) const {
    using T = typename Aggregator::state;
    const auto take = [&](int row, auto count) {
      for (int layer = 0; layer < (Layers == 1 ? 1 : depth); ++layer) {
        Partial *line = partial + (index{layer} * plan.width());
#pragma acc loop
        for (int col = 0; col < within.cols; ++col) {
          const auto term = [&](int below) -> T {
            return look(left, cell{row + below, col}) * right(cell{row + below, layer});
          };
          T run = term(0);
          if constexpr (decltype(count)::value == 4)
            run = Aggregator::combine(Aggregator::combine(run, term(1)),
                                      Aggregator::combine(term(2), term(3)));
          line[col] = Aggregator::combine(line[col], Partial(run));
        }
      }
    };
    int row = 0;
    for (; row + 4 <= within.rows; row += 4)
      take(row, std::integral_constant<int, 4>());
    for (; row < within.rows; ++row)
      take(row, std::integral_constant<int, 1>());
  }

  //===--- The entries of a sparse matrix -----------------------------------------------------===//

  /// Calls `use(entry, value)`.
  template <class Reader, class Use>
  void each_entry(const part &within, const Reader &from, const Use &use) const {
    for (int row = 0; row < within.rows; ++row)
      for (auto [place, end] = within.entries_of(row); place < end; ++place) {
        const entry at = entry_at(within, row, place);
        use(at, from(at));
      }
  }

  /// Calls `put(row, state, entries)`.
  template <class Aggregator, class Reader, class Put>
  void fold_entries(const part &within, const Reader &from, const Put &put) const {
    for (int row = 0; row < within.rows; ++row) {
      const span places = within.entries_of(row);
      running<Aggregator> total;
      fold_runs(total, places, [&](int place) { return from(entry_at(within, row, place)); });
      put(row, total.total, places.end - places.first);
    }
  }

  /// `to = left * right`, where `right` has `width` columns.
  template <class Reader, class Factor, class Writer>
  void multiply_entries(const part &within, const Reader &left, const Factor &right, int width,
                        const Writer &to) const {
    for (int row = 0; row < within.rows; ++row)
      for (int col = 0; col < width; ++col)
        to(cell{row, col}) = 0;
    each_entry(within, left, [&](const entry &at, auto value) {
#pragma acc loop
      for (int col = 0; col < width; ++col)
        to(cell{at.row, col}) += value * right(cell{at.col, col});
    });
  }

  /// Adds `left(row, col) * right(row, layer)` to `partial[col][layer]`.
  template <int Layers, class Left, class Right, class Partial>
  void scatter_entries(const part &within, const Left &left, const Right &right, int depth,
                       Partial *partial, bool /*is_own*/) const {
    each_entry(within, left, [&](const entry &at, auto value) {
      if constexpr (Layers == 1) {
        partial[at.col] += value;
      } else {
#pragma acc loop
        for (int layer = 0; layer < depth; ++layer)
          partial[(index{at.col} * depth) + layer] += value * right(cell{at.row, layer});
      }
    });
  }

  template <class T> static T dot(const dot_reader<T> &of, cell at) {
    const T *left = of.left_row(at.row);
    const T *right = of.right_row(at.col);
    return sum_of<T>::fold(of.depth, [&](int i) { return left[i] * right[i]; });
  }

  int number;
  /// The pass reads more than the cache holds.
  bool streams;

private:
  static constexpr int longest_run = 1024, streamed_run = 256;

  static entry entry_at(const part &within, int row, int place) {
    return {{row, within.columns[place] - within.first_col}, place, within.offsets, within.columns};
  }

  /// In runs so short that a float loses little in each.
  template <class Aggregator, class Term>
  static void fold_runs(running<Aggregator> &total, span all, const Term &term) {
    for (int first = all.first, count = 0; first < all.end; first += count) {
      count = lesser(all.end - first, longest_run);
      total.add(Aggregator::fold(count, [&](int i) { return term(first + i); }));
    }
  }
};

} // namespace accord::fusion
