// Chooses the tiles and the workers of a pass, from what its stages and sinks need.

#pragma once

#include <accord/matrix/demand.hpp>
#include <accord/thread.hpp>

#include <climits>

namespace accord::fusion {

/// The threads that share a row of a sparse matrix, when `depth` columns of a factor go with it.
inline int sparse_team(const demand &needs, index row_entries, index depth) {
  const index wanted = depth > 1 ? lesser<index>(ceil_power(divide_up<index>(depth, 4)), warp_size)
                       : row_entries > 4096
                           ? 256
                           : lesser<index>(floor_power(row_entries / 2), warp_size);
  return static_cast<int>(larger<index>(wanted, needs.has_dots ? dot_team : (depth > 1 ? 4 : 1)));
}

class geometry {
public:
  geometry(const demand &needs, const accord_device_info &device, bool is_cpu, tiling &plan)
      : needs_(needs), device_(device), is_cpu_(is_cpu), plan_(plan) {
    if (is_cpu)
      cut_for_cpu();
    else if (needs.stage_bytes == 0)
      cut_into_boxes();
    else if (!cut_for_registers() && !cut_for_staging())
      cut_into_rows();
    if (plan.row_team == 0)
      reserve_work(needs.stage_bytes * plan.down.tile_length);
    if (is_thin())
      plan.staged.start = reserve_work(tile_bytes(plan.down.tile_length));
  }

  [[nodiscard]] bool is_thin() const { return plan_.kernel == form::thin; }

  /// Room for the rows of a thin matrix, if they lie beside a staged tile.
  int reserve_factor(int rows) {
    return is_thin() ? reserve_work(round_up<index>(rows, packet_cells) * plan_.staged.pitch) : 0;
  }

  /// Sets the threads that share each row of an operand.
  void form_teams(domain &where, index depth = 1) {
    const index cols = where.shape.cols;
    if (where.is_sparse()) {
      const index row_entries = where.entries / larger<index>(where.shape.rows, 1);
      where.team = lesser(sparse_team(needs_, row_entries, depth), plan_.threads);
    } else if (depth > 1) {
      where.team = product_team(plan_.down.tile_length, cols, depth);
    } else {
      // A short row is quickest with no team to gather. On a long one, neighbours read neighbours.
      const auto fewest = lesser<index>(floor_power(cols / 4), warp_size);
      const index spare = floor_power(plan_.threads / plan_.down.tile_length);
      where.team = cols <= 16 ? 1 : lesser(larger(spare, fewest), ceil_power(cols));
    }
  }

  [[nodiscard]] column_plan share_columns(const domain &where, int depth, int layers) const {
    column_plan made;
    made.bundles = larger<index>(
        divide_up<index>(lesser<index>(where.shape.cols, plan_.across.tile_length), made.bundle),
        1);
    made.depth = round_up(depth, layers);
    if (is_cpu_ || where.is_sparse())
      return made;
    if (plan_.row_team != 0) {
      made.bundles = plan_.row_team * held().cols / made.bundle;
      made.copies = plan_.threads / plan_.row_team;
      return made;
    }
    const int deep = larger(made.depth / layers, 1);
    made.lanes_deep = lesser(deep, plan_.threads);
    made.lanes_across =
        divide_up(made.bundles, divide_up(made.bundles, plan_.threads / made.lanes_deep));
    made.copies =
        lesser(plan_.threads / (made.lanes_across * made.lanes_deep), plan_.down.tile_length);
    if (is_thin())
      made.copies =
          clamp<index>(demand::few_sums / (index{made.depth} * made.width()), 1, made.copies);
    return made;
  }

  /// Gives the start of so many bytes of each worker's own memory.
  index reserve_work(index bytes) {
    return std::exchange(plan_.work_bytes, plan_.work_bytes + round_up<index>(bytes, 64));
  }
  /// The same in the memory that all workers see.
  index reserve_scratch(index bytes) {
    return std::exchange(plan_.work_start, plan_.work_start + round_up<index>(bytes, 64));
  }

  /// Once the work area is known, and before any scratch memory is reserved for each worker.
  void hire_workers() {
    plan_.works_in_shared =
        !is_cpu_ && (is_thin() || plan_.work_bytes <= lesser(shared_room(), 100 * kibibyte));
    if (plan_.row_team != 0)
      return;
    const index processors = device_.processors;
    index wanted = 0;
    if (is_cpu_) {
      // Threads that are ahead take more workers, unless each brings its own partial results.
      const index each = needs_.partial_size == 0 ? 8 : 1;
      const index work =
          (needs_.cells + needs_.whole.rows) * (needs_.has_dots || needs_.has_products ? 8 : 1);
      wanted = lesser(1 + (work / 16384), processors * each);
    } else if (is_thin() || (plan_.work_bytes != 0 && !plan_.works_in_shared)) {
      wanted = processors * resident_blocks(is_thin() ? plan_.work_bytes : 0);
    } else {
      const bool is_free = !needs_.has_totals && needs_.partial_size == 0 && plan_.work_bytes == 0;
      const index small_blocks = needs_.row_entries != 0 ? 12 : 24;
      wanted = is_free ? INT_MAX : processors * (plan_.threads == most_threads ? 8 : small_blocks);
    }

    sweep &down = plan_.down;
    sweep &across = plan_.across;
    if (needs_.partial_size != 0) {
      // Partial results must stay a small part of the data.
      const index share = needs_.cells * (is_cpu_ ? needs_.partial_depth : 1) / needs_.partial_size;
      const auto each = divide_up<index>(processors, across.tiles);
      const index affordable =
          larger(lesser(share / 4, is_cpu_ ? processors : 4 * each), share / 256 / each * each);
      across.workers = static_cast<int>(across.tiles);
      down.workers =
          larger<index>(lesser(lesser(down.tiles, divide_up(wanted, across.tiles)), affordable), 1);
    } else {
      down.workers = larger<index>(lesser(down.tiles, wanted), 1);
      across.workers = lesser(across.tiles, wanted / down.workers);
    }
  }

  [[nodiscard]] index scratch_bytes() const {
    return plan_.work_start + (plan_.works_in_shared ? 0 : plan_.work_bytes * plan_.workers());
  }

private:
  void cut(index rows, index cols) {
    if (cols > INT_MAX / 2)
      detail::fail("this formula works on whole rows, which cannot be longer than %d, not %td",
                   INT_MAX / 2, cols);
    cols = larger<index>(cols, 1);
    rows = larger<index>(lesser(rows, INT_MAX / 2 / cols), 1);
    plan_.down = {divide_up(needs_.whole.rows, rows), static_cast<int>(rows)};
    plan_.across = {larger<index>(divide_up(needs_.whole.cols, cols), 1), static_cast<int>(cols)};
  }

  /// Even pieces of no more than `widest`.
  [[nodiscard]] index piece_of_width(index widest) const {
    const index cols = needs_.whole.cols;
    return cols <= widest
               ? cols
               : lesser(round_up<index>(divide_up(cols, divide_up(cols, widest)), 32), widest);
  }

  void cut_for_cpu() {
    plan_.streams = needs_.cells * needs_.element_bytes > kibibyte * kibibyte * device_.processors;
    const index row_bytes = larger(needs_.width, 2 * needs_.row_entries) * needs_.element_bytes;
    if (needs_.stage_bytes != 0 || needs_.row_entries != 0) {
      // Each thread may as well own some columns of a large sparse product, and all their sums.
      const bool splits = needs_.stage_bytes == 0 &&
                          needs_.partial_size * needs_.element_bytes > kibibyte * kibibyte;
      const auto rows = round_up<index>(divide_up(16 * kibibyte, row_bytes), 4);
      cut(row_bytes > 256 * kibibyte ? 1 : lesser<index>(rows, 512),
          splits ? divide_up<index>(needs_.whole.cols, device_.processors) : needs_.whole.cols);
    } else {
      const index cols = piece_of_width(needs_.has_turned ? 64 : 2048);
      const auto rows = divide_up<index>(2048, larger<index>(cols, 1));
      cut(needs_.partial_size != 0 ? round_up<index>(rows, 4) : rows, cols);
    }
  }

  void choose_threads(index wanted) {
    plan_.threads = lesser(lesser(wanted, needs_.threads), floor_power(device_.max_block_threads));
    constexpr int state_bytes = 16;
    plan_.meeting_bytes =
        state_bytes * (device_.architecture != 0 ? most_threads / warp_size : plan_.threads);
  }

  /// Enough for each team to have a row, and each thread a few entries.
  [[nodiscard]] index sparse_rows() const {
    const index team = sparse_team(needs_, needs_.row_entries, 1);
    const auto rows =
        larger<index>(plan_.threads / (needs_.has_products ? lesser<index>(team, 4) : team), 1);
    // Cells of a product take long to get going, and the rows of a product take shared memory.
    const index with_dots = needs_.has_products ? 16 : 64;
    const index entries = plan_.threads * (needs_.has_dots ? with_dots : 4);
    const index turns = floor_power(lesser<index>(entries / (rows * needs_.row_entries), 32));
    return spread(rows * turns, needs_.whole.rows, rows);
  }

  /// Halves a tile until there are enough for the whole device, or it is down to `smallest`.
  [[nodiscard]] index spread(index size, index total, index smallest) const {
    while (size / 2 >= smallest && total / size < 4 * device_.processors)
      size /= 2;
    return size;
  }

  /// Each block has one long tile, and all are on the device at once.
  bool cut_for_registers() {
    const index width = needs_.width;
    if (!needs_.fits_registers || needs_.has_turned || device_.architecture == 0 ||
        width > long_rows.cols * long_rows.most_threads)
      return false;
    const bool is_short = width <= short_rows.cols * short_rows.most_threads;
    const form for_short = needs_.has_packets ? form::packed_rows : form::short_rows;
    plan_.kernel = is_short ? for_short : form::long_rows;
    const holding &held = this->held();
    plan_.row_team = ceil_power(divide_up<index>(width, held.cols));
    choose_threads(larger(plan_.row_team, 256));
    plan_.meeting_bytes *= held.rows;

    const index wave = device_.processors * ((is_short ? 1024 : 512) / plan_.threads);
    const index share = needs_.cells / larger<index>(needs_.partial_size, 1);
    const auto workers = larger<index>(lesser(wave, share / 4), 1);
    const index at_once = held.rows * plan_.threads / plan_.row_team;
    const index rows = round_up(divide_up(needs_.whole.rows, workers), at_once);
    const index tiles = divide_up(needs_.whole.rows, rows);
    plan_.down = {tiles, static_cast<int>(rows), static_cast<int>(tiles)};
    plan_.across = {1, static_cast<int>(width)};
    return true;
  }

  [[nodiscard]] const holding &held() const {
    if (plan_.kernel == form::packed_rows)
      return packed_rows;
    return plan_.kernel == form::short_rows ? short_rows : long_rows;
  }

  /// The threads that share a square of a dense product.
  [[nodiscard]] int product_team(index rows, index cols, index depth) const {
    const auto squares = divide_up<index>(rows, 4) * divide_up<index>(larger<index>(depth, 1), 4);
    return lesser(floor_power(plan_.threads / squares),
                  lesser<index>(floor_power(cols / 4), warp_size));
  }

  /// Each thread has one chunk of a row, and a tile is as tall as lets a processor fill up.
  bool cut_for_staging() {
    staging &staged = plan_.staged;
    const auto chunks = divide_up(staged.row_bytes, packet_bytes);
    const auto packets = divide_up<index>(larger<index>(needs_.held_depth, 1), packet_cells);
    const auto deep = divide_up<index>(packets, staging::most_layers / packet_cells);
    if (!needs_.may_stage || device_.architecture < staging::least_architecture ||
        chunks * deep > most_threads || needs_.width > 4 * kibibyte)
      return false;
    choose_threads(larger<index>(ceil_power(chunks * deep), 128));

    const auto bytes_for = [&](index rows) {
      // Eight neighbouring threads read at once, which take this many chunks from each of its rows.
      const index reach = divide_up(product_team(rows, needs_.whole.cols, needs_.factor_rows), 4);
      staged.pitch = (divide_up<index>(chunks, reach) | 1) * reach * packet_bytes;
      return tile_bytes(rows) + (rows * needs_.stage_bytes) + (needs_.factor_rows * staged.pitch) +
             needs_.column_bytes;
    };
    const auto fewest = larger(plan_.threads / warp_size, 4);
    constexpr int enough_threads = 384;
    index rows = spread(4 * plan_.threads, needs_.whole.rows, plan_.threads);
    while (rows > fewest && (resident_blocks(bytes_for(rows)) * plan_.threads < enough_threads ||
                             bytes_for(rows) + kibibyte > shared_room()))
      rows /= 2;
    if (bytes_for(rows) + kibibyte > shared_room())
      return false;

    plan_.kernel = form::thin;
    cut(rows, needs_.whole.cols);
    staged.chunks = chunks;
    staged.is_aligned =
        (reinterpret_cast<std::uintptr_t>(staged.data) | staged.row_bytes) % packet_bytes == 0;
    staged.rows_at_once = plan_.threads / chunks;
    staged.lanes_deep = deep;
    staged.layers =
        deep == 1 ? round_up<index>(needs_.held_depth, 2) : divide_up(packets, deep) * packet_cells;
    staged.copies = staged.rows_at_once / deep;
    return true;
  }

  /// It serves at the end for adding up each thread's chunk of sums.
  [[nodiscard]] index tile_bytes(index rows) const {
    return larger(rows * plan_.staged.pitch, plan_.threads * packet_bytes);
  }

  void cut_into_rows() {
    const index row_bytes = larger(needs_.width * needs_.element_bytes, needs_.stage_bytes);
    choose_threads(row_bytes > 16 * kibibyte
                       ? most_threads
                       : (needs_.has_products && row_bytes <= kibibyte ? 128 : 256));
    index rows = floor_power(32 * kibibyte / row_bytes);
    if (needs_.row_entries != 0)
      rows = lesser(rows, sparse_rows());
    else
      rows = spread(rows, needs_.whole.rows, larger<index>(4 * kibibyte / row_bytes, 1));
    cut(larger<index>(rows, needs_.has_products ? 4 : 1), needs_.whole.cols);
  }

  void cut_into_boxes() {
    const bool is_long_sum =
        needs_.has_totals && needs_.row_entries == 0 && needs_.cells >= 1 << 24;
    choose_threads(is_long_sum ? most_threads : 256);
    if (needs_.row_entries != 0)
      return cut(sparse_rows(), needs_.whole.cols);
    const bool has_columns = needs_.partial_size != 0;
    const index size =
        spread(has_columns ? 32768 : (needs_.has_totals ? 8192 : 2048), needs_.cells, 2048);
    const index cols = needs_.has_turned        ? piece_of_width(64)
                       : has_columns            ? piece_of_width(1024)
                       : needs_.whole.rows == 1 ? lesser(needs_.whole.cols, size)
                                                : piece_of_width(size);
    cut(size / larger<index>(cols, 1), cols);
  }

  [[nodiscard]] index shared_room() const {
    return lesser<index>(device_.max_shared_bytes, 227 * kibibyte) - plan_.meeting_bytes - 64;
  }

  /// On one processor, if each takes so much shared memory. The driver keeps a kibibyte of each's.
  [[nodiscard]] index resident_blocks(index work_bytes) const {
    const index blocks =
        (device_.max_shared_bytes + kibibyte) / (work_bytes + plan_.meeting_bytes + kibibyte + 128);
    return clamp<index>(blocks, 1, most_threads / plan_.threads);
  }

  const demand &needs_;
  const accord_device_info &device_;
  bool is_cpu_;
  tiling &plan_;
};

} // namespace accord::fusion
