// What a pass asks of a device, summed or taken at its greatest over its stages and sinks.

#pragma once

#include <accord/matrix/tiles.hpp>

namespace accord::fusion {

struct demand {
  extents whole;
  /// The widest row of which every cell is visited or kept.
  index width = 1;
  /// The entries in an average row of a sparse matrix that is walked; zero if none is.
  index row_entries = 0;
  index cells = 0;
  index element_bytes = 4;
  /// The most in a block, that the kernel was compiled for.
  index threads = most_threads;
  /// What the stages keep for each row.
  index stage_bytes = 0;
  bool has_totals = false, has_products = false, has_dots = false;
  /// All that row_kernel.hpp asks of a pass is so, but perhaps for its width.
  bool fits_registers = true;
  /// Every row, but for those of column vectors, is made of whole packets.
  bool has_packets = true;
  /// Likewise for thin_kernel.hpp.
  bool may_stage = true;
  /// Of the thin matrices that multiply the staged one: their columns, and those for its transpose.
  index factor_rows = 0, held_depth = 0;
  /// The most that other column sinks take of the work area then.
  index column_bytes = 0;
  /// Some matrix is read or written column by column.
  bool has_turned = false;
  /// The elements of the column sinks' results, of which each row of workers has its own.
  index partial_size = 0, partial_depth = 0;

  void add(const domain &where) {
    const bool is_even = where.cells() != 0 && (whole.rows == 0 || whole.rows == where.shape.rows);
    fits_registers &= is_even;
    may_stage &= is_even;
    whole = {larger(whole.rows, where.shape.rows), larger(whole.cols, where.shape.cols)};
    cells = larger(cells, where.cells());
    if (where.is_sparse())
      row_entries = larger(row_entries, 1 + (where.entries / larger<index>(where.shape.rows, 1)));
    else
      width = larger(width, where.shape.cols);
  }
  void add_column_sums(extents shape, index element_bytes) {
    const index padded = round_up<index>(shape.rows, column_plan::bundle) *
                         round_up<index>(shape.cols, column_plan::bundle);
    column_bytes += larger(padded, few_sums) * element_bytes;
  }

  /// Copies of a column sink's sums are cheap up to this many in all.
  static constexpr index few_sums = 512;
};

} // namespace accord::fusion
