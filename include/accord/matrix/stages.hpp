// A stage computes something for each row of a tile, and keeps it on the chip for the stages and
// the sinks that follow. Stages are what make the Row template.

#pragma once

#include <accord/matrix/readers.hpp>

namespace accord::fusion {

template <class T, bool HasCols, class Operand> struct stage_base {
  using value_type = T;
  static constexpr bool has_cols = HasCols;
  static constexpr bool may_be_ready = false;
  static constexpr bool is_product = false;
  /// It is a product that thin_kernel.hpp has a loop for.
  static constexpr bool multiplies_staged = false;

  [[nodiscard]] auto writer(const tile &at) const {
    return dense_reader<T, packed_layout<true, HasCols>>{{}, kept.in<T>(at), kept.pitch};
  }

  domain where;
  Operand operand;
  shelf kept;
};

/// The cells of an operand that would be costly to compute at each use.
template <class Operand, bool HasCols>
struct cache_stage : stage_base<typename Operand::value_type, HasCols, Operand> {
  template <class Worker> void run(const Worker &worker, const tile &at) const {
    worker.template store<HasCols>(this->where.in(at), this->operand.enter(at), this->writer(at));
  }
};

/// The zeros of a sparse matrix count, once, if there are any.
template <class Aggregator, class State> State with_zeros(State entries, bool has_zeros) {
  return has_zeros && !Aggregator::adds ? Aggregator::combine(entries, State{}) : entries;
}

template <class Aggregator, class Operand>
struct row_stage : stage_base<typename Aggregator::result, false, Operand> {
  static constexpr sparsity gaps = Aggregator::needs_places ? sparsity::never : Operand::gaps;

  template <class Worker> void run(const Worker &worker, const tile &at) const {
    const part within = this->where.in(at);
    const auto from = this->operand.enter(at);
    const auto put = [&, results = this->writer(at).data](int row, auto state) {
      results[row] = Aggregator::finish(state, within.cols);
    };
    by_sparsity<gaps>(
        worker, this->where,
        [&](const auto &same) {
          same.template fold_entries<Aggregator>(within, from, [&](int row, auto state, int count) {
            put(row, with_zeros<Aggregator>(state, count < within.cols));
          });
        },
        [&](const auto &same) { same.template fold_rows<Aggregator>(within, from, put); });
  }
};

/// The operand times a matrix of `width` columns. For a dense operand, `factor` is its transpose.
template <class T, class Operand> struct product_stage : stage_base<T, true, Operand> {
  static constexpr bool may_be_ready = Operand::gaps == sparsity::never;
  static constexpr bool is_product = true;
  static constexpr bool multiplies_staged = std::is_floating_point_v<T> && is_rows_of<Operand, T>;

  template <class Worker> void run(const Worker &worker, const tile &at) const {
    const part within = this->where.in(at);
    const auto left = this->operand.enter(at);
    const auto to = this->writer(at);
    by_sparsity<Operand::gaps>(
        worker, this->where,
        [&](const auto &same) { same.multiply_entries(within, left, factor, width, to); },
        [&](const auto &same) { same.multiply_rows(within, left, factor, width, to); });
  }

  dense_reader<const T, by_rows> factor;
  int width;
  /// If the operand is staged, the factor is copied to here in the work area.
  int factor_start;
};

/// The stages of one type. A formula may mention that type `Most` times, but their code is in the
/// kernel once, and mentions of the same values share a stage.
template <class Stage, int Most> struct stages_of_type {
  /// With none, there may still be one turn, for a stage of no cells.
  template <class Use> void each(const Use &use, bool at_least_once = false) const {
    Stage stage = all[0];
#pragma nounroll
    for (int turn = 0; turn < lesser(count, Most) || (at_least_once && turn == 0); ++turn) {
      if (turn != 0)
        new (&stage) Stage(chosen(turn, std::make_integer_sequence<int, Most>()));
      use(stage);
    }
  }

  /// An index that is not a constant would move the kernel's arguments to slow memory.
  template <int... Places>
  [[nodiscard]] Stage chosen(int turn, std::integer_sequence<int, Places...> /*places*/) const {
    Stage found = all[0];
    ((turn == Places && Places != 0 ? void(new (&found) Stage(all[Places])) : void()), ...);
    return found;
  }

  Stage all[Most];
  int count;
};

template <class Mentions> inline constexpr bool has_stages = !std::is_same_v<Mentions, types<>>;

template <class... Mentions> struct stage_table_of {
  template <class Stage>
  static constexpr int mentions = (0 + ... + (std::is_same_v<Stage, Mentions> ? 1 : 0));
  template <class... Stages>
  static group<stages_of_type<Stages, mentions<Stages>>...> table(types<Stages...>);

  using type = decltype(table(distinct<Mentions...>()));
};
template <class... Mentions>
typename stage_table_of<Mentions...>::type stage_table_for(types<Mentions...>);

} // namespace accord::fusion
