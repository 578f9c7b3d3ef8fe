// The Row template on NVIDIA GPUs, when each stage gives one number for a dense row. A team of
// threads goes through a few rows at a time, and each thread always has the same columns. So the
// stages' values and the sums of columns stay in registers, and a row's second use finds it in the
// cache. The tiles of kernel.hpp would spend more on bookkeeping than on so light a formula.

#pragma once

#include <accord/matrix/kernel.hpp>

namespace accord::fusion {

template <class Step> inline constexpr bool is_by_rows = false;
template <class Aggregator, class Operand>
inline constexpr bool is_by_rows<row_stage<Aggregator, Operand>> = Operand::gaps == sparsity::never;
template <class Operand> inline constexpr bool is_by_rows<cache_stage<Operand, false>> = true;
template <class Writer, class Operand, bool HasCols>
inline constexpr bool is_by_rows<store_sink<Writer, Operand, HasCols>> =
    Operand::gaps == sparsity::never;
template <class Aggregator, class Operand, bool HasCols>
inline constexpr bool is_by_rows<total_sink<Aggregator, Operand, HasCols>> =
    Operand::gaps == sparsity::never;
template <class Aggregator, class Operand>
inline constexpr bool is_by_rows<column_sink<Aggregator, Operand, no_factor>> =
    Operand::gaps == sparsity::never;
template <class... Stages>
inline constexpr bool is_by_rows<types<Stages...>> =
    sizeof...(Stages) != 0 && (is_by_rows<Stages> && ...);

template <class... Sinks>
inline constexpr bool has_row_form =
    is_by_rows<joined<typename Sinks::stages...>> && (is_by_rows<Sinks> && ...);

template <class T, int Count, class Owner = void> struct registers {
  T values[Count];
};

template <int Rows, class... Stages>
struct held_values : registers<typename Stages::value_type, Rows, Stages>... {
  template <class Stage> using own = registers<typename Stage::value_type, Rows, Stage>;

  template <class Stage> auto &of() { return own<Stage>::values; }
  /// An index that is not a constant would move the values out of registers.
  template <class Stage> [[nodiscard]] auto at(int slot) const {
    static_assert(Rows == 2 || Rows == 4);
    const auto pick = [](int bit, auto low, auto high) { return bit != 0 ? high : low; };
    const auto &values = own<Stage>::values;
    return pick(slot & 2, pick(slot & 1, values[0], values[1]),
                pick(slot & 1, values[Rows - 2], values[Rows - 1]));
  }
};

/// One thread's share of `Rows` rows. As in gpu_worker, it computes a cell inside the matrix in
/// place of one that is past the edge, and drops the value.
template <const holding &Form, class Held, int Rows = Form.rows, int Cols = Form.cols>
class row_holder {
public:
  row_holder(const gpu_worker &worker, const tiling &plan, const tile &at)
      : worker_(worker), plan_(plan), at_(at), team_(plan.row_team),
        lane_(worker.rank & (team_ - 1)), own_team_(worker.rank >> __builtin_ctz(team_)),
        teams_(worker.threads >> __builtin_ctz(team_)) {}

  template <class Use> void each_turn(int rows, const Use &use) {
    rows_ = rows;
#pragma nounroll
    for (int first = 0; first < rows; first += Rows * teams_) {
      first_row_ = first + own_team_;
      if (Cols > short_rows.cols)
        forget(lane_);
      use();
    }
  }

  template <class Operand> void run(const cache_stage<Operand, false> &stage) {
    const auto from = stage.operand.enter(at_);
#pragma unroll
    for (int i = 0; i < Rows; ++i)
      held_.template of<cache_stage<Operand, false>>()[i] = from(place(i, 0, 1));
  }

  template <class Aggregator, class Operand> void run(const row_stage<Aggregator, Operand> &stage) {
    typename Aggregator::state runs[Rows];
#pragma unroll
    for (auto &run : runs)
      run = Aggregator::identity();
    each_cell<true>(stage, [&](auto at, int /*j*/, auto value, bool /*has_row*/, bool has_col) {
      const auto next = extend<Aggregator>(runs[at.slot], value, at.col);
      runs[at.slot] = has_col ? next : runs[at.slot];
    });
    share<Aggregator>(runs);
#pragma unroll
    for (int i = 0; i < Rows; ++i)
      held_.template of<row_stage<Aggregator, Operand>>()[i] =
          Aggregator::finish(runs[i], stage.where.shape.cols);
  }

  template <class Sink> [[nodiscard]] auto start(const Sink &sink) const {
    return sink.start(worker_, plan_, at_);
  }
  template <class Sink, class State> void stop(const Sink &sink, State &state) const {
    sink.stop(worker_, plan_, at_, state);
  }

  template <class Writer, class Operand, bool HasCols>
  void run(const store_sink<Writer, Operand, HasCols> &sink, no_state /*state*/) const {
    const auto to = sink.result.enter(at_);
    packet<typename Writer::value_type> cells[Rows];
    each_cell<HasCols>(sink, [&](auto at, int j, auto value, bool has_row, bool has_col) {
      if constexpr (Form.is_packet && HasCols && Writer::layout::across == step::unit) {
        cells[at.slot][j] = value;
        if (j == Cols - 1 && has_row && has_col)
          to.packet_at(at.row, at.first) = cells[at.slot];
      } else if (has_row && has_col) {
        to(cell<gpu_worker>(at)) = value;
      }
    });
  }

  template <class Aggregator, class Operand, bool HasCols>
  void run(const total_sink<Aggregator, Operand, HasCols> &sink, running<Aggregator> &total) const {
    auto run = Aggregator::identity();
    each_cell<HasCols>(sink, [&](auto /*at*/, int /*j*/, auto value, bool has_row, bool has_col) {
      run = has_row && has_col ? Aggregator::combine(run, value) : run;
    });
    total.add(run);
  }

  template <class Aggregator, class Operand>
  [[nodiscard]] auto start(const column_sink<Aggregator, Operand, no_factor> & /*sink*/) const {
    registers<typename Aggregator::state, Cols> sums;
#pragma unroll
    for (auto &sum : sums.values)
      sum = Aggregator::identity();
    return sums;
  }
  template <class Aggregator, class Operand, class Sums>
  void run(const column_sink<Aggregator, Operand, no_factor> &sink, Sums &sums) const {
    each_cell<true>(sink, [&](auto /*at*/, int j, auto value, bool has_row, bool /*has_col*/) {
      sums.values[j] = has_row ? Aggregator::combine(sums.values[j], value) : sums.values[j];
    });
  }
  template <class Aggregator, class Operand, class Sums>
  void stop(const column_sink<Aggregator, Operand, no_factor> &sink, Sums &sums) const {
    auto *copy = sink.template own<gpu_worker>(at_) + (own_team_ * team_ * Cols);
#pragma unroll
    for (int j = 0; j < Cols; ++j)
      copy[col(j)] = sums.values[j];
    sink.stop(worker_, plan_, at_, sums);
  }

private:
  [[nodiscard]] int row(int slot) const { return lesser(first_row_ + (slot * teams_), rows_ - 1); }
  [[nodiscard]] bool is_real(int slot) const { return first_row_ + (slot * teams_) < rows_; }
  [[nodiscard]] int col(int j) const {
    return Form.is_packet ? (lane_ * Cols) + j : lane_ + (j * team_);
  }
  [[nodiscard]] held_cell<gpu_worker, Held> place(int slot, int j, int cols) const {
    const int first = lesser(col(0), (cols - 1) & -packet_cells);
    const int own = lesser(col(j), cols - 1);
    return {{{row(slot), own}, first, j, true, Form.is_packet}, &held_, slot};
  }

  /// Loads all its cells, and then calls `use(place, j, value, has_row, has_col)` for each.
  /// The cells of a column are shared out, as every thread of a team has all its rows' stages.
  template <bool HasCols, class Step, class Use>
  void each_cell(const Step &step, const Use &use) const {
    const auto from = step.operand.enter(at_);
    if constexpr (!HasCols) {
#pragma nounroll
      for (int slot = lane_; slot < Rows; slot += team_)
        use(place(slot, 0, 1), 0, from(place(slot, 0, 1)), is_real(slot), true);
      return;
    }
    constexpr int count = Rows * Cols;
    const int cols = static_cast<int>(step.where.shape.cols);
    const auto cell_at = [&](int i) { return place(i % Rows, i / Rows, cols); };
    typename decltype(step.operand)::value_type values[count];
#pragma unroll
    for (int i = 0; i < count; ++i)
      values[i] = from(cell_at(i));
#pragma unroll
    for (int i = 0; i < count; ++i)
      use(cell_at(i), i / Rows, values[i], is_real(i % Rows), col(i / Rows) < cols);
  }

  /// Gives every thread of a team the team's states combined.
  template <class Aggregator, class State> void share(State (&runs)[Rows]) const {
    const auto among = [&](int lanes) {
#pragma nounroll
      for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (State &run : runs)
          run = Aggregator::combine(run, shuffle_xor(run, distance));
      }
    };
    among(lesser(team_, warp_size));
    if (team_ <= warp_size)
      return;
    auto *slots = dynamic_shared<State>();
    const int warp = worker_.rank / warp_size;
    const int warps = team_ / warp_size;
#pragma unroll
    for (int i = 0; i < Rows; ++i)
      if (lane_ % warp_size == 0)
        slots[(warp * Rows) + i] = runs[i];
    worker_.meet();
#pragma unroll
    for (int i = 0; i < Rows; ++i)
      runs[i] = slots[(((warp & -warps) + (lane_ & (warps - 1))) * Rows) + i];
    worker_.meet();
    among(warps);
  }

  const gpu_worker &worker_;
  const tiling &plan_;
  const tile &at_;
  int team_, lane_, own_team_, teams_;
  int rows_ = 0, first_row_ = 0;
  Held held_{};
};

template <const holding &Form, class... Sinks> struct row_pass {
  [[accord::launch_bounds(Form.most_threads, Form.cols > short_rows.cols ? 1 : 4)]] void
  operator()() const {
    compile_once();
    if (!on_nvidia())
      return;
    const gpu_worker worker;
    const tiling &plan = pass.plan;
    tile at = pass.first_tile(pass.work_area(worker));
    at.row = index{worker.number} * at.rows;
    int rows = 0;
    pass.sinks.each([&](const auto &sink) { rows = sink.where.in(at).rows; });

    using Held = decltype(held_in(distinct_of(typename fused_pass<Sinks...>::mentions())));
    row_holder<Form, Held> holder(worker, plan, at);
    auto states =
        pass.sinks.apply([&](const Sinks &...each) { return make_group(holder.start(each)...); });
    holder.each_turn(rows, [&] {
      pass.stages.each([&](const auto &of_type) { holder.run(of_type.all[0]); });
      pass.sinks.each([&](const auto &sink, auto &state) { holder.run(sink, state); }, states);
    });
    pass.sinks.each([&](const auto &sink, auto &state) { holder.stop(sink, state); }, states);
    pass.leave(worker);
  }

  template <class... Stages> static distinct<Stages...> distinct_of(types<Stages...>);
  template <class... Stages> static held_values<Form.rows, Stages...> held_in(types<Stages...>);

  fused_pass<Sinks...> pass;
};

} // namespace accord::fusion
