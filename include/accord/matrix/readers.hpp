// The nodes of a formula as a kernel sees them: plain bytes that give the value of a cell. Each has
//
//   enter(tile)    a copy whose row 0 and column 0 are the tile's
//   operator()(at) the value at a cell or an entry of that tile
//   stages         the types of the stages that must run first, in order, once for each mention
//   is_flat        whether it is the same for any shape with the same number of cells

#pragma once

#include <accord/matrix/nodes.hpp>
#include <accord/matrix/tiles.hpp>
#include <accord/target.hpp>

namespace accord::fusion {

template <class T> struct reader_base {
  using value_type = std::remove_const_t<T>;
  using stages = types<>;
  static constexpr sparsity gaps = sparsity::never;
  static constexpr bool is_flat = false;
  /// A few cells past the end of a row may be read.
  static constexpr bool is_padded = false;
  /// It has an array of `values`, one for each entry of a sparse matrix.
  static constexpr bool has_entry_values = false;
  /// Loads from matrices, and other instructions, for one cell.
  static constexpr int loads = 0, cost = 0;
};

/// It serves for writing too.
template <class T, class Layout> struct dense_reader : reader_base<T> {
  using layout = Layout;
  static constexpr bool is_flat = std::is_same_v<Layout, by_rows> ||
                                  std::is_same_v<Layout, one_column> ||
                                  std::is_same_v<Layout, one_cell>;
  static constexpr int loads = Layout::has_rows ? 1 : 0;

  static dense_reader of(const array &cells) {
    return {
        {}, static_cast<T *>(cells.data), static_cast<int>(lesser<index>(cells.pitch, INT_MAX))};
  }

  [[nodiscard]] dense_reader enter(const tile &at) const {
    if constexpr (std::is_same_v<Layout, by_rows> && std::is_const_v<T>)
      if (at.staged != nullptr && static_cast<const void *>(at.staged->data) == data)
        return {{},
                reinterpret_cast<T *>(at.work + at.staged->start),
                at.staged->pitch / int{sizeof(T)}};
    return {{}, data + Layout::template offset<index>(at.row, at.col, pitch), pitch};
  }

  template <class Worker> T &operator()(cell<Worker> at) const {
    // A GPU needs fewer instructions and registers for numbers that cannot be negative.
    return data[on_cpu() ? Layout::template offset<index>(at.row, at.col, pitch)
                         : Layout::template offset<unsigned>(at.row, at.col, pitch)];
  }
  template <class Worker> std::remove_const_t<T> operator()(packet_cell<Worker> at) const {
    if (Layout::across == step::unit && at.is_aligned)
      return packet_at(at.row, at.first)[at.lane];
    return (*this)(cell<Worker>(at));
  }
  /// The compiler loads a packet once for all its lanes.
  template <int Lane> T operator()(flat_cell<Lane> at) const {
    if constexpr (Layout::has_rows)
      return packet_at(at.first)[Lane];
    else
      return *data;
  }
  [[nodiscard]] auto &packet_at(index first) const {
    using cells = packet<std::remove_const_t<T>>;
    return *reinterpret_cast<std::conditional_t<std::is_const_v<T>, const cells, cells> *>(data +
                                                                                           first);
  }

  [[nodiscard]] auto &packet_at(int row, int col) const {
    return packet_at(Layout::template offset<unsigned>(row, col, pitch));
  }
  /// Whether rows of so many columns are made of whole packets.
  [[nodiscard]] bool has_packets(int cols) const {
    return ((reinterpret_cast<std::uintptr_t>(data) / sizeof(T)) | pitch | cols) % packet_cells ==
           0;
  }

  T *data;
  int pitch;
};

template <class Reader, class T>
inline constexpr bool is_rows_of = std::is_same_v<Reader, dense_reader<const T, by_rows>>;

template <class Reader> auto packet_of(const Reader &from, int first) {
  return packet_values<typename Reader::value_type>{
      from(flat_cell<0>{first}), from(flat_cell<1>{first}), from(flat_cell<2>{first}),
      from(flat_cell<3>{first})};
}

template <class T> struct constant_reader : reader_base<T> {
  static constexpr bool is_flat = true;

  [[nodiscard]] constant_reader enter(const tile & /*at*/) const { return *this; }
  template <class At> T operator()(At /*at*/) const { return value; }

  T value;
};

template <bool IsColumn> struct counting_reader : reader_base<int> {
  [[nodiscard]] counting_reader enter(const tile &at) const {
    return {{}, static_cast<int>(IsColumn ? at.row : at.col)};
  }
  template <class At> int operator()(At at) const { return first + (IsColumn ? at.row : at.col); }

  int first;
};

/// Where a stage keeps a tile's values in the work area.
struct shelf {
  /// The bytes that earlier stages keep for each row.
  int before = 0;
  int pitch = 1;

  template <class T> [[nodiscard]] T *in(const tile &at) const {
    return reinterpret_cast<T *>(at.work + (index{before} * at.rows));
  }
  /// On a GPU, rows are whole packets long.
  template <class T> [[nodiscard]] auto &packet_at(const tile &at, int row, int col) const {
    return packet_from(in<T>(at) + ((row * pitch) + col));
  }
  template <class T> static auto &packet_from(T *first) {
    using cells __attribute__((aligned(packet_bytes))) = packet<std::remove_const_t<T>>;
    return *reinterpret_cast<cells *>(const_cast<std::remove_const_t<T> *>(first));
  }
};

/// What `Stage` has computed for this tile, unless the plan has all of it `ready` in memory.
template <class Stage> struct stage_reader : reader_base<typename Stage::value_type> {
  using T = typename Stage::value_type;
  using stages = joined<typename decltype(Stage::operand)::stages, types<Stage>>;
  static constexpr bool is_padded = !Stage::may_be_ready;

  [[nodiscard]] stage_reader enter(const tile &at) const {
    if (Stage::may_be_ready && at.staged == nullptr && ready != nullptr)
      return {{}, kept, ready + (at.row * kept.pitch) + at.col};
    return {{}, kept, kept.in<const T>(at)};
  }
  template <class At> T operator()(At at) const {
    return ready[Stage::has_cols ? (index{at.row} * kept.pitch) + at.col : at.row];
  }

  /// The compiler loads a packet once for all its lanes.
  template <class Worker> T operator()(packet_cell<Worker> at) const {
    if constexpr (!Stage::has_cols)
      return ready[at.row];
    const packet<T> cells = shelf::packet_from(ready + ((at.row * kept.pitch) + at.first));
    return at.is_inside ? cells[at.lane] : cells[0];
  }
  template <class Worker, class Held> T operator()(held_cell<Worker, Held> at) const {
    return at.held->template at<Stage>(at.slot);
  }

  shelf kept;
  const T *ready;
};

template <class Reader> inline constexpr bool is_stage_reader = false;
template <class Stage> inline constexpr bool is_stage_reader<stage_reader<Stage>> = true;

/// A value, and whether it is zero because a sparse matrix has no entry there.
template <class T> struct sighting {
  T value;
  bool is_absent;
  bool is_constant = false;

  template <class Other> std::common_type_t<T, Other> operator*(Other factor) const {
    return is_absent ? 0 : value * factor;
  }
};

template <class Reader, class At>
sighting<typename Reader::value_type> look(const Reader &reader, At at) {
  using T = typename Reader::value_type;
  if constexpr (Reader::gaps != sparsity::never)
    return reader.look(at);
  else
    return {reader(at), false, std::is_same_v<Reader, constant_reader<T>>};
}

/// Unless its own entries are being walked, it searches its row.
template <class T, bool Mask, bool Flipped> struct sparse_reader : reader_base<T> {
  static constexpr sparsity gaps = Flipped ? sparsity::perhaps : sparsity::always;
  static constexpr int cost = costly;
  static constexpr bool has_entry_values = !Mask && !Flipped;

  [[nodiscard]] sparse_reader enter(const tile &at) const {
    return {{},
            offsets + (Flipped ? at.col : at.row),
            columns,
            values,
            static_cast<int>(Flipped ? at.row : at.col)};
  }

  template <class Worker> [[nodiscard]] sighting<T> look(cell<Worker> at) const {
    const int row = Flipped ? at.col : at.row;
    const int col = first_col + (Flipped ? at.row : at.col);
    const span within{offsets[row], offsets[row + 1]};
    const int place = first_entry_from(columns, within, col);
    if (place == within.end || columns[place] != col)
      return {0, true};
    return {Mask ? 1 : values[place], false};
  }
  template <class Worker> [[nodiscard]] sighting<T> look(entry<Worker> at) const {
    if (Flipped || at.offsets != offsets || at.columns != columns)
      return look(cell<Worker>(at));
    return {Mask ? 1 : values[at.place], false};
  }
  template <class At> T operator()(At at) const { return look(at).value; }

  const int *offsets, *columns;
  const T *values;
  int first_col;
};

/// One cell of `left * t(right)`: the Outer template.
template <class T> struct dot_reader : reader_base<T> {
  static constexpr int cost = 4 * costly;

  [[nodiscard]] dot_reader enter(const tile &at) const {
    dot_reader moved = *this;
    moved.left += at.row * left_pitch;
    moved.right += at.col * right_pitch;
    return moved;
  }
  template <template <class> class At, class Worker> T operator()(At<Worker> at) const {
    return Worker::dot(*this, at);
  }

  [[nodiscard]] const T *left_row(int row) const { return left + (index{row} * left_pitch); }
  [[nodiscard]] const T *right_row(int row) const { return right + (index{row} * right_pitch); }

  const T *left, *right;
  int left_pitch, right_pitch, depth;
  /// Every row starts at a multiple of 16 bytes, and is as long as one.
  bool is_aligned;
};

template <class Operation, sparsity Gaps, class... Operands>
struct elementwise_reader : reader_base<result_of<Operation, Operands...>> {
  using T = result_of<Operation, Operands...>;
  using stages = joined<typename Operands::stages...>;
  static constexpr sparsity gaps = Gaps;
  static constexpr bool is_flat = (Operands::is_flat && ...);
  static constexpr int loads = (Operands::loads + ...);
  static constexpr int cost = (Operation::cost + ... + Operands::cost);

  [[nodiscard]] elementwise_reader enter(const tile &at) const {
    return operands.apply([&](const Operands &...each) {
      return elementwise_reader{{}, operation, keeps_zeros, {{each.enter(at)}...}};
    });
  }

  template <class At> [[nodiscard]] sighting<T> look(At at) const {
    return with_each([&](const auto &each) { return fusion::look(each, at); },
                     [&](auto... seen) { return of(seen...); });
  }
  template <class At> T operator()(At at) const {
    if constexpr (Gaps != sparsity::never)
      return look(at).value;
    else
      return with_each([&](const auto &each) { return each(at); }, operation);
  }

  /// Gives `use(read(operand)...)`.
  template <class Read, class Use> auto with_each(const Read &read, const Use &use) const {
    return operands.apply([&](const auto &first, const auto &...rest) {
      // A sparse matrix's value is then on its way while a cell of a product is worked out.
      if constexpr (std::decay_t<decltype(first)>::cost >= dot_reader<int>::cost)
        return [&](auto... later) { return use(read(first), later...); }(read(rest)...);
      else
        return use(read(first), read(rest)...);
    });
  }

  template <class... Seen> [[nodiscard]] sighting<T> of(Seen... seen) const {
    const bool is_absent = std::is_same_v<Operation, op::multiply>
                               ? (seen.is_absent || ...)
                               : keeps_zeros && ((seen.is_absent || seen.is_constant) && ...);
    const T value = operation(seen.value...);
    return {is_absent ? 0 : value, is_absent};
  }

  Operation operation;
  bool keeps_zeros;
  group<Operands...> operands;
};

/// Calls `sparse(worker)` or `dense(worker)`, and compiles only what may be called.
template <sparsity Gaps, class Worker, class Sparse, class Dense>
void by_sparsity(const Worker &worker, const domain &where, const Sparse &sparse,
                 const Dense &dense) {
  if constexpr (Gaps != sparsity::never)
    if (Gaps == sparsity::always || where.is_sparse())
      return sparse(worker);
  if constexpr (Gaps != sparsity::always)
    dense(worker);
}

} // namespace accord::fusion
