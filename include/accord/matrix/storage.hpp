// What a matrix is in memory. A matrix and the formulas that name it share one of these records, so
// a formula never dangles, and sees the matrix as it is when the formula is evaluated.

#pragma once

#include <accord/buffer.hpp>
#include <accord/matrix/support.hpp>

#include <climits>
#include <cstdint>
#include <optional>
#include <vector>

namespace accord::fusion {

/// `lines` runs of `length` neighbouring elements, whose starts are `pitch` elements apart.
struct array {
  /// Null if the memory is the user's.
  counted<buffer<char>> memory;
  void *data = nullptr;
  index lines = 0, length = 0, pitch = 0;
  int element_bytes = 1;
  accord_device *device = nullptr;

  [[nodiscard]] index bytes() const { return lines * length * element_bytes; }
  [[nodiscard]] bool has_gaps() const { return lines > 1 && pitch != length; }

  [[nodiscard]] bool overlaps(const array &other) const {
    return bytes() != 0 && other.bytes() != 0 && begin() < other.end() && other.begin() < end();
  }
  [[nodiscard]] bool is_same_as(const array &other) const {
    return data == other.data && lines == other.lines && length == other.length &&
           pitch == other.pitch && element_bytes == other.element_bytes;
  }

  /// Of no elements, it is on every device.
  void check_device(const accord::device &current) const {
    if (device == current.handle() || bytes() == 0)
      return;
    if (const accord::device own(device); !own.is_cpu() || !current.is_cpu())
      detail::fail("this formula runs on %s, but one of its matrices is on %s", current.name(),
                   own.name());
  }

private:
  [[nodiscard]] std::uintptr_t begin() const { return reinterpret_cast<std::uintptr_t>(data); }
  [[nodiscard]] std::uintptr_t end() const {
    return begin() + ((((lines - 1) * pitch) + length) * element_bytes);
  }
};

/// How far it is to the next row, or to the next column. With `none` there is only one, which
/// broadcasting repeats.
enum class step : char { none, unit, pitch };

template <step Down, step Across> struct layout {
  using flipped = layout<Across, Down>;
  static constexpr step down = Down, across = Across;
  static constexpr bool has_rows = Down != step::none, has_cols = Across != step::none;

  static extents shape_of(const array &cells) {
    const auto extent = [&](step along) -> index {
      if (along == step::none)
        return 1;
      return along == step::unit ? cells.length : cells.lines;
    };
    return {extent(Down), extent(Across)};
  }

  /// The lines and the length of a shape.
  static extents box_of(extents shape) {
    return Down == step::unit || Across == step::pitch ? shape.flipped() : shape;
  }

  template <class Index> static index offset(Index row, Index col, Index pitch) {
    const auto along = [&](step kind, index count) -> index {
      if (kind == step::none)
        return 0;
      return kind == step::unit ? count : count * pitch;
    };
    return along(Down, row) + along(Across, col);
  }

  static accord_matrix_cells cells_of(const array &cells) {
    return {cells.data, offset<index>(1, 0, cells.pitch), offset<index>(0, 1, cells.pitch)};
  }
};

using by_rows = layout<step::pitch, step::unit>;
using by_columns = by_rows::flipped;
using one_column = layout<step::unit, step::none>;
using one_row = one_column::flipped;
using one_cell = layout<step::none, step::none>;

template <bool HasRows, bool HasCols>
using packed_layout = std::conditional_t<HasRows, std::conditional_t<HasCols, by_rows, one_column>,
                                         std::conditional_t<HasCols, one_row, one_cell>>;

/// A record for `shape`, with no memory yet. A pitch below zero asks for no gaps.
template <class T, class Layout> array describe_array(extents shape, index pitch = -1) {
  const auto [lines, length] = Layout::box_of(shape);
  const bool is_matrix = Layout::has_rows && Layout::has_cols;
  pitch = pitch < 0 ? length : pitch;
  if (index bytes = 0; lines < 0 || length < 0 ||
                       __builtin_mul_overflow(lines, larger(pitch, length), &bytes) ||
                       __builtin_mul_overflow(bytes, index{sizeof(T)}, &bytes))
    detail::fail("a matrix cannot be %td x %td", shape.rows, shape.cols);
  if (pitch < length)
    detail::fail("the lines of a matrix are %td long, so cannot start %td apart", length, pitch);
  if (is_matrix && pitch > INT_MAX)
    detail::fail("a matrix cannot be %td x %td: a line of its memory holds at most %d elements",
                 shape.rows, shape.cols, INT_MAX);
  return {{}, nullptr, lines, length, pitch, sizeof(T), nullptr};
}

template <class T, class Layout, class Use = uninitialized_t>
array allocate_array(extents shape, Use use = {}) {
  array made = describe_array<T, Layout>(shape);
  if (made.bytes() != 0) {
    made.memory = counted(buffer<char>(made.bytes(), use));
    made.data = made.memory->data();
    made.device = made.memory->device().handle();
  }
  return made;
}

template <class T, class Layout>
array borrow_array(const T *data, extents shape, index pitch = -1) {
  array made = describe_array<T, Layout>(shape, pitch);
  if (made.bytes() != 0) {
    const index count = ((made.lines - 1) * made.pitch) + made.length;
    detail::check(accord_matrix_locate(&made.data, data, count * sizeof(T)));
    made.device = device::current().handle();
  }
  return made;
}

/// Between arrays with the same lines and length.
template <class T> void copy_array(const array &from, const array &to) {
  if (!from.has_gaps() && !to.has_gaps())
    return detail::check(accord_memory_copy(device::current().handle(), accord_within_device,
                                            to.data, from.data, to.bytes()));
  parallel_for({to.lines, to.length},
               [source = static_cast<const T *>(from.data), target = static_cast<T *>(to.data),
                from_pitch = from.pitch, to_pitch = to.pitch](index line, index i) {
                 compile_once();
                 target[(line * to_pitch) + i] = source[(line * from_pitch) + i];
               });
}

/// On the device of `from`, and if that is the current one, on the current queue.
template <class T, class Layout> array clone_array(const array &from) {
  std::optional<scope> there;
  if (from.device != nullptr && from.device != device::current().handle())
    there.emplace(device(from.device));
  array made = allocate_array<T, Layout>(Layout::shape_of(from));
  copy_array<T>(from, made);
  return made;
}

/// For an array with no gaps.
template <class T> std::vector<T> download(const array &from) {
  std::vector<T> host(from.lines * from.length);
  if (!host.empty())
    detail::check(
        accord_memory_copy(from.device, accord_to_host_now, host.data(), from.data, from.bytes()));
  return host;
}

template <class T, class Layout> array upload(extents shape, const T *host, std::size_t count) {
  array made = allocate_array<T, Layout>(shape);
  if (count != static_cast<std::size_t>(made.lines * made.length))
    detail::fail("%zu values cannot fill a matrix of %td x %td", count, shape.rows, shape.cols);
  if (count != 0)
    detail::check(accord_memory_copy(made.device, accord_to_device, made.data, host, made.bytes()));
  return made;
}

/// Where the entries of a matrix in compressed sparse row form are. It never changes.
struct pattern {
  /// On its rows, columns and entries. A GPU's threads count a little past the last entry.
  static constexpr index limit = INT_MAX / 2;

  extents shape;
  /// Of int: the first entry of each row and then the count, and each entry's column.
  array offsets, columns;

  [[nodiscard]] index entries() const { return columns.length; }
  [[nodiscard]] const int *first_entries() const { return static_cast<const int *>(offsets.data); }
  [[nodiscard]] const int *entry_columns() const { return static_cast<const int *>(columns.data); }
};

struct sparse_array {
  counted<pattern> places;
  array values;
};

} // namespace accord::fusion
