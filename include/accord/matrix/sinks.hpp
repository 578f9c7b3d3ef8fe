// A sink takes a formula's cells from each tile to its result. A pass has any number of them. Each
// thread calls `start`, passes what that gives to `run` for each tile, and then to `stop`.

#pragma once

#include <accord/matrix/stages.hpp>

namespace accord::fusion {

struct no_state {};

template <class Operand> struct sink_base {
  using stages = typename Operand::stages;
  static constexpr bool is_total = false, is_product = false, multiplies_staged = false;
  /// It has `keep`, which takes a packet of an aligned pass.
  static constexpr bool is_flat = false;

  template <class Worker> no_state start(const Worker &, const tiling &, const tile &) const {
    return {};
  }
  template <class Worker, class State>
  void stop(const Worker &, const tiling &, const tile &, State &) const {}

  domain where;
  Operand operand;
};

template <class Writer, class Operand, bool HasCols> struct store_sink : sink_base<Operand> {
  template <class Worker> void run(const Worker &worker, const tile &at, no_state /*state*/) const {
    const part within = this->where.in(at);
    const auto from = this->operand.enter(at);
    const auto to = result.enter(at);
    by_sparsity<Operand::gaps>(
        worker, this->where,
        [&](const auto &same) {
          same.template store<true>(within, constant_reader<int>{{}, 0}, to);
          same.meet();
          same.each_entry(within, from, [&](auto place, auto value) { to(place) = value; });
        },
        [&](const auto &same) { same.template store<HasCols>(within, from, to); });
  }

  static constexpr bool is_flat = Operand::is_flat && Writer::is_flat && Writer::loads != 0;
  template <class Packet>
  void keep(const tile &at, int first, const Packet &values, no_state /*state*/) const {
    result.enter(at).packet_at(first) = {values[0], values[1], values[2], values[3]};
  }

  Writer result;
};

/// The values of a sparse result, which has the entries that are walked.
template <class T, class Operand> struct entries_sink : sink_base<Operand> {
  template <class Worker> void run(const Worker &worker, const tile &at, no_state /*state*/) const {
    worker.each_entry(this->where.in(at), this->operand.enter(at),
                      [&](const auto &entry, auto value) { values[entry.place] = value; });
  }

  T *values;
};

template <class Aggregator, class Operand, bool HasCols> struct total_sink : sink_base<Operand> {
  using T = typename Aggregator::state;
  static constexpr bool is_total = true;

  template <class Worker>
  running<Aggregator> start(const Worker &, const tiling &, const tile &) const {
    return {};
  }

  template <class Worker>
  void run(const Worker &worker, const tile &at, running<Aggregator> &total) const {
    const part within = this->where.in(at);
    const auto from = this->operand.enter(at);
    by_sparsity<Operand::gaps>(
        worker, this->where,
        [&](const auto &same) {
          if constexpr (Worker::is_cpu)
            same.template fold_entries<Aggregator>(within, from,
                                                   [&](int, T run, int) { total.add(run); });
          else
            same.each_entry(within, from, [&](const auto &, T value) { total.add(value); });
        },
        [&](const auto &same) { same.template fold<HasCols>(within, from, total); });
  }

  static constexpr bool is_flat = Operand::is_flat && Operand::loads != 0;
  template <class Packet>
  void keep(const tile & /*at*/, int /*first*/, const Packet &values,
            running<Aggregator> &total) const {
    total.add(Aggregator::combine(Aggregator::combine(values[0], values[1]),
                                  Aggregator::combine(values[2], values[3])));
  }

  template <class Worker>
  void stop(const Worker &worker, const tiling &plan, const tile & /*at*/,
            running<Aggregator> &total) const {
    if (const T own = worker.template gather<Aggregator>(total.total); worker.is_leader())
      partials(plan)[worker.number] = own;
  }

  /// One worker calls it, when all have stopped.
  template <class Worker> void conclude(const Worker &worker, const tiling &plan) const {
    running<Aggregator> total;
    worker.each_index(plan.workers(), [&](index i) { total.add(partials(plan)[i]); });
    const T whole = worker.template gather<Aggregator>(total.total);
    const index cells = this->where.shape.rows * this->where.shape.cols;
    if (worker.is_leader())
      *result =
          Aggregator::finish(with_zeros<Aggregator>(whole, this->where.cells() < cells), cells);
  }

  [[nodiscard]] T *partials(const tiling &plan) const {
    return reinterpret_cast<T *>(plan.scratch + partials_start);
  }

  typename Aggregator::result *result;
  index partials_start;
};

/// The other factor of a column sink that has none.
struct no_factor : reader_base<int> {
  [[nodiscard]] no_factor enter(const tile & /*at*/) const { return {}; }
  template <class At> int operator()(At /*at*/) const { return 1; }
};

/// An aggregate of each column, or `t(operand) * factor`, where the factor has `depth` columns.
/// Each row of workers leaves a partial result, and a small second kernel combines them.
template <class Aggregator, class Operand, class Factor> struct column_sink : sink_base<Operand> {
  using T = typename Aggregator::state;
  using stages = joined<typename Operand::stages, typename Factor::stages>;
  static constexpr bool is_product = !std::is_same_v<Factor, no_factor>;
  static constexpr bool multiplies_staged = std::is_floating_point_v<T> && is_rows_of<Operand, T> &&
                                            is_stage_reader<Factor> &&
                                            std::is_same_v<typename Factor::value_type, T>;
  static constexpr int layers = is_product ? column_plan::bundle : 1;
  static constexpr sparsity gaps = Aggregator::adds ? Operand::gaps : sparsity::never;
  static constexpr bool may_spill =
      Operand::gaps == sparsity::never && has_stages<typename Factor::stages>;
  /// A thread of the CPU takes far more rows than one of a GPU.
  template <bool IsCpu>
  using partial =
      std::conditional_t<IsCpu && Aggregator::adds && !is_product && std::is_floating_point_v<T>,
                         double, T>;

  template <class Worker> auto start(const Worker &worker, const tiling &, const tile &at) const {
    if (keeps_own)
      worker.each_index(columns.size(),
                        [&](index i) { own<Worker>(at)[i] = Aggregator::identity(); });
    worker.meet();
    return worker.take_seat(columns);
  }

  template <class Worker>
  void run(const Worker &worker, const tile &at, typename Worker::column_seat seat) const {
    const part within = this->where.in(at);
    const auto left = this->operand.enter(at);
    tile from_first_column = at;
    from_first_column.col = 0;
    const auto right = factor.enter(from_first_column);
    if constexpr (may_spill)
      if (spill.data != nullptr) {
        part same_rows = within;
        same_rows.cols = depth;
        return worker.template store<true>(same_rows, right, spill.enter(at));
      }
    by_sparsity<gaps>(
        worker, this->where,
        [&](const auto &same) {
          auto *sums = own<Worker>(at);
          if constexpr (!Worker::is_cpu)
            sums = keeps_own ? sums : partials(at, 0);
          same.template scatter_entries<layers>(within, left, right, depth, sums, keeps_own);
        },
        [&](const auto &same) {
          same.template fold_columns<Aggregator, layers>(within, left, right, depth, columns, seat,
                                                         own<Worker>(at));
        });
  }

  template <class Worker, class State>
  void stop(const Worker &worker, const tiling &plan, const tile &at, State & /*state*/) const {
    worker.meet();
    if (!keeps_own)
      return;
    const index all = this->where.shape.cols;
    const int cols = static_cast<int>(lesser(all - at.col, index{at.cols}));
    T *results = partials(at, worker.number / plan.across.workers);
    const auto *sums = own<Worker>(at);
    if (gaps != sparsity::never && this->where.is_sparse())
      return worker.each_index(index{cols} * depth,
                               [&](index i) { results[(at.col * depth) + i] = sums[i]; });
#pragma nounroll
    for (int layer = 0; layer < depth; ++layer)
      worker.each_index(cols, [&](index col) {
        auto total = sums[(index{layer} * columns.width()) + col];
#pragma nounroll
        for (int copy = 1; copy < columns.copies; ++copy)
          total = Aggregator::combine(
              total, sums[(index{(copy * columns.depth) + layer} * columns.width()) + col]);
        results[(layer * all) + at.col + col] = total;
      });
  }

  /// Those of one row of workers.
  [[nodiscard]] T *partials(const tile &at, int number) const {
    return reinterpret_cast<T *>(at.scratch + partials_start) +
           (number * this->where.shape.cols * depth);
  }
  template <class Worker> [[nodiscard]] auto *own(const tile &at) const {
    return reinterpret_cast<partial<Worker::is_cpu> *>(at.work + own_start);
  }

  Factor factor;
  int depth;
  /// If it is set, the factor is only written here, for a plain product afterwards.
  dense_reader<T, by_rows> spill;
  column_plan columns;
  /// Otherwise all workers add straight into one result.
  bool keeps_own;
  index own_start;
  /// By column and then layer if the operand is sparse, and otherwise the other way about.
  index partials_start;
};

} // namespace accord::fusion
