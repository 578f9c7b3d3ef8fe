// The kernel that can run any pass: for each tile, its stages and then its sinks.

#pragma once

#include <accord/launch.hpp>
#include <accord/matrix/cpu_worker.hpp>
#include <accord/matrix/gpu_worker.hpp>
#include <accord/matrix/sinks.hpp>
#include <accord/workspace.hpp>

#include <cstdint>

namespace accord::fusion {

/// The most threads of a kernel's block, and the blocks that a processor should have room for.
struct occupancy {
  int threads, blocks;
};

/// A walk over sparse entries waits for memory at every step, so it needs many threads.
/// Products and costly cells do better with more registers.
template <class... Steps> constexpr occupancy occupancy_for(types<Steps...> /*steps*/) {
  const bool is_heavy =
      ((Steps::is_product || decltype(Steps::operand)::cost >= 4 * costly) || ...);
  if (((decltype(Steps::operand)::gaps == sparsity::always) || ...))
    return {most_threads / 2, is_heavy ? 3 : 4};
  return {most_threads, is_heavy ? 1 : 2};
}

template <class... Sinks> struct fused_pass {
  using mentions = joined<typename Sinks::stages...>;
  static constexpr bool has_totals = (Sinks::is_total || ...);
  static constexpr bool is_flat = (Sinks::is_flat && ...);
  static constexpr occupancy bounds = occupancy_for(joined<mentions, types<Sinks...>>());

  /// A thread of the CPU takes neighbouring tiles, which its prefetcher can follow.
  void operator()(int number) const {
    compile_once();
    if (!on_cpu())
      return;
    const cpu_worker worker(number, plan.streams);
    if (has_totals && concludes)
      return conclude(worker);
    const auto share = [](const sweep &along, index place) {
      return (along.tiles * place / along.workers) * along.tile_length;
    };
    const int down = number / plan.across.workers;
    const int across = number % plan.across.workers;
    tile at = first_tile(own_scratch(number));
    auto states = start(worker, at);
    for (at.row = share(plan.down, down); at.row < share(plan.down, down + 1); at.row += at.rows)
      for (at.col = share(plan.across, across); at.col < share(plan.across, across + 1);
           at.col += at.cols)
        run(worker, at, states);
    at.col = share(plan.across, across);
    stop(worker, at, states);
  }

  /// The blocks of a GPU take tiles in turn, so that together they move steadily through memory.
  [[accord::launch_bounds(bounds.threads, bounds.blocks)]] void operator()() const {
    compile_once();
    if (on_cpu())
      return;
    const gpu_worker worker;
    tile at = first_tile(work_area(worker));
    const index first_col = index{worker.number % plan.across.workers} * at.cols;
    const index rows_apart = index{plan.down.workers} * at.rows;
    const index rows = plan.down.tiles * at.rows;
    at.row = index{worker.number / plan.across.workers} * at.rows;
    auto states = start(worker, at);

#pragma nounroll
    for (; at.row < rows; at.row += rows_apart) {
      // Some thread may still need what the last tile kept.
      if (has_stages<mentions>)
        worker.meet();
#pragma nounroll
      for (at.col = first_col; at.col < plan.across.tiles * at.cols;
           at.col += index{plan.across.workers} * at.cols)
        if (!run_packets(worker, at, states))
          run(worker, at, states);
    }
    at.col = first_col;
    stop(worker, at, states);
    leave(worker);
  }

  /// The quick way through a whole tile of an aligned pass: all the sinks' loads come first.
  template <class States>
  [[nodiscard]] bool run_packets(const gpu_worker &worker, const tile &at, States &states) const {
    if constexpr (is_flat) {
      constexpr int packets = (decltype(Sinks::operand)::loads + ...) > 4 ? 1 : 2;
      const int reach = worker.threads * packet_cells;
      int cells = 0;
      sinks.each(
          [&](const auto &sink) { cells = sink.where.in(at).rows * sink.where.in(at).cols; });
      if (!on_nvidia() || !plan.is_aligned || (cells & ((packets * reach) - 1)) != 0)
        return false;
      const auto load = [&](int first) {
        return sinks.apply([&](const Sinks &...each) {
          return make_group(packet_of(each.operand.enter(at), first)...);
        });
      };
      const auto keep = [&](int first, const auto &loaded) {
        sinks.each([&](const auto &sink, const auto &values,
                       auto &state) { sink.keep(at, first, values, state); },
                   loaded, states);
      };
#pragma nounroll
      for (int first = worker.rank * packet_cells; first < cells; first += packets * reach) {
        const auto loaded = load(first);
        if constexpr (packets == 2)
          keep(first + reach, load(first + reach));
        keep(first, loaded);
      }
    }
    return is_flat;
  }

  /// The block that comes last works out the totals.
  void leave(const gpu_worker &worker) const {
    if constexpr (has_totals)
      if (detail::is_last_block(*counter, plan.workers())) {
        conclude(worker);
        if (worker.is_leader() && done.place != nullptr)
          done.announce(0);
      }
  }

  template <class Worker> void conclude(const Worker &worker) const {
    sinks.each([&](const auto &sink) {
      if constexpr (std::decay_t<decltype(sink)>::is_total)
        sink.conclude(worker, plan);
    });
  }

  [[nodiscard]] char *own_scratch(int number) const {
    return plan.scratch + plan.work_start + (number * plan.work_bytes);
  }
  [[nodiscard]] char *work_area(const gpu_block &block) const {
    return plan.works_in_shared ? dynamic_shared<char>() + plan.meeting_bytes
                                : own_scratch(block.number);
  }
  [[nodiscard]] tile first_tile(char *work) const {
    return {
        0,    0,           plan.down.tile_length, plan.across.tile_length, plan.across.tiles == 1,
        work, plan.scratch};
  }

  template <class Worker> auto start(const Worker &worker, const tile &at) const {
    return sinks.apply(
        [&](const Sinks &...each) { return make_group(each.start(worker, plan, at)...); });
  }
  template <class Worker, class States>
  void run(const Worker &worker, const tile &at, States &states) const {
    stages.each([&](const auto &of_type) {
      of_type.each(
          [&](const auto &stage) {
            stage.run(worker, at);
            worker.meet();
          },
          never_skips_barriers());
    });
    sinks.each([&](const auto &sink, auto &state) { sink.run(worker, at, state); }, states);
  }
  template <class Worker, class States>
  void stop(const Worker &worker, const tile &at, States &states) const {
    sinks.each([&](const auto &sink, auto &state) { sink.stop(worker, plan, at, state); }, states);
  }

  tiling plan;
  decltype(stage_table_for(mentions())) stages;
  group<Sinks...> sinks;
  std::uint32_t *counter;
  /// Tells the host that the totals are there.
  detail::result_slot<char> done;
  /// On the CPU, a second launch works out the totals.
  bool concludes;
};

} // namespace accord::fusion
