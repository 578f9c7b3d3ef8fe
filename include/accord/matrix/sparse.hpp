// Sparse matrices on a device, in compressed sparse row (CSR) form.

#pragma once

#include <accord/matrix/dense.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace accord {

template <class T> struct triplet {
  std::ptrdiff_t row, col;
  T value;
};

namespace fusion {

inline void check_sparse_size(extents shape, index entries) {
  constexpr index limit = pattern::limit;
  if (lesser(lesser(shape.rows, shape.cols), entries) < 0 ||
      larger(larger(shape.rows, shape.cols), entries) > limit)
    detail::fail("a sparse matrix cannot be %td x %td with %td entries; each is from 0 to %td",
                 shape.rows, shape.cols, entries, limit);
}

/// Entries at one place are added up.
template <class T> sparse_array compress(extents shape, const std::vector<triplet<T>> &entries) {
  check_sparse_size(shape, entries.size());
  std::vector<int> ends(shape.rows + 1);
  for (const triplet<T> &each : entries) {
    if (each.row < 0 || each.row >= shape.rows || each.col < 0 || each.col >= shape.cols)
      detail::fail("an entry at (%td, %td) is not inside a matrix of %td x %td", each.row, each.col,
                   shape.rows, shape.cols);
    ++ends[each.row + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::pair<int, T>> by_row(entries.size());
  for (const triplet<T> &each : entries)
    by_row[ends[each.row]++] = {static_cast<int>(each.col), each.value};

  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<T> values;
  for (index row = 0; row < shape.rows; ++row) {
    const auto first = by_row.begin() + (row == 0 ? 0 : ends[row - 1]);
    const auto end = by_row.begin() + ends[row];
    std::sort(first, end, [](const auto &a, const auto &b) { return a.first < b.first; });
    for (auto each = first; each != end; ++each)
      if (each != first && each->first == columns.back()) {
        values.back() += each->second;
      } else {
        columns.push_back(each->first);
        values.push_back(each->second);
      }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  const auto send = [](const auto &host) {
    using Value = typename std::decay_t<decltype(host)>::value_type;
    return upload<Value, one_column>({index(host.size()), 1}, host.data(), host.size());
  };
  return {counted(pattern{shape, send(offsets), send(columns)}), send(values)};
}

/// Kernels trust a pattern, so one that the user has made is checked first. It is a template so
/// that only programs with such views have its kernel.
template <class T, class Int = int> void check_pattern(const pattern &places) {
  buffer<Int> first_fault(1, INT_MAX);
  parallel_for(
      static_cast<Int>(places.shape.rows),
      [offsets = places.first_entries(), columns = places.entry_columns(), shape = places.shape,
       entries = places.entries(), fault = first_fault.data()](Int row) {
        const Int first = offsets[row];
        const Int end = offsets[row + 1];
        bool is_sound = 0 <= first && first <= end && end <= entries && (row != 0 || first == 0) &&
                        (row + 1 < shape.rows || end == entries);
        for (Int place = first, last = -1; is_sound && place < end; last = columns[place++])
          is_sound = last < columns[place] && columns[place] < shape.cols;
        if (!is_sound)
          atomic_min(*fault, row);
      });
  if (const Int row = first_fault.read(0); row != INT_MAX)
    detail::fail(
        "row %d of this sparse matrix is not in CSR form: offsets must rise from 0 to %td, "
        "and each row's columns from 0 to below %td, with none twice",
        row, places.entries(), places.shape.cols);
}

} // namespace fusion

/// A copy shares the places of the entries, which never change, and has its own values.
template <class T> class sparse_matrix : public formula<sparse_matrix<T>, T, true, true> {
  using index = fusion::index;

public:
  sparse_matrix() : sparse_matrix(0, 0) {}
  /// The entries may come in any order. Those at one place are added up, and zeros are kept.
  sparse_matrix(index rows, index cols, const std::vector<triplet<T>> &entries = {})
      : cells_(fusion::compress<T>({rows, cols}, entries)) {}
  /// A copy of one of Eigen's sparse matrices.
  template <class Host, class Walker = typename Host::InnerIterator>
  explicit sparse_matrix(const Host &host)
      : sparse_matrix(host.rows(), host.cols(), entries_of<Walker>(host)) {}

  /// It has the entries of the formula's sparse operands.
  template <class Formula, fusion::if_formula<Formula> = 0>
  sparse_matrix(const Formula &value) : cells_(fusion::sparse_array()) {
    assign(value);
  }
  sparse_matrix(const sparse_matrix &other) : cells_(*other.cells_) {
    cells_->values = fusion::clone_array<T, fusion::one_column>(other.cells_->values);
  }
  /// `other` stays usable, and shares its values with this matrix until either is assigned to.
  sparse_matrix(sparse_matrix &&other) noexcept
      : cells_(std::exchange(other.cells_, fusion::counted(*other.cells_))) {}

  template <class Formula, fusion::if_formula<Formula> = 0>
  sparse_matrix &operator=(const Formula &value) {
    assign(value);
    return *this;
  }
  sparse_matrix &operator=(sparse_matrix other) noexcept {
    std::swap(*cells_, *other.cells_);
    return *this;
  }

  template <class Other> sparse_matrix &operator*=(const Other &other) {
    return *this = *this * other;
  }
  template <class Other> sparse_matrix &operator%=(const Other &other) {
    return *this = *this % other;
  }
  template <class Other> sparse_matrix &operator/=(const Other &other) {
    return *this = *this / other;
  }

  /// The number of entries, any of which may be zero.
  [[nodiscard]] index entries() const { return cells_->places->entries(); }
  // Device addresses: the first entry of each row and then `entries()`, and each entry's column.
  [[nodiscard]] const int *offsets() const { return cells_->places->first_entries(); }
  [[nodiscard]] const int *columns() const { return cells_->places->entry_columns(); }
  [[nodiscard]] T *values() { return static_cast<T *>(cells_->values.data); }
  [[nodiscard]] const T *values() const { return static_cast<const T *>(cells_->values.data); }

  /// Row after row.
  [[nodiscard]] std::vector<triplet<T>> to_triplets() const {
    const auto offsets = fusion::download<int>(cells_->places->offsets);
    const auto columns = fusion::download<int>(cells_->places->columns);
    const auto values = fusion::download<T>(cells_->values);
    std::vector<triplet<T>> found;
    found.reserve(values.size());
    for (index row = 0; row + 1 < index(offsets.size()); ++row)
      for (int place = offsets[row]; place < offsets[row + 1]; ++place)
        found.push_back({row, columns[place], values[place]});
    return found;
  }

  [[nodiscard]] fusion::sparse_leaf<T> node() const { return fusion::sparse_leaf<T>(cells_); }
  [[nodiscard]] fusion::sparse_destination<T> as_target() { return {cells_}; }

private:
  template <class Walker, class Host> static std::vector<triplet<T>> entries_of(const Host &host) {
    std::vector<triplet<T>> found;
    for (index line = 0; line < host.outerSize(); ++line)
      for (Walker each(host, line); each; ++each)
        found.push_back({each.row(), each.col(), static_cast<T>(each.value())});
    return found;
  }

  /// A transpose has other places, which the host sorts out.
  template <class Formula> void assign(const Formula &value) {
    if constexpr (std::decay_t<decltype(value.node())>::lean < 0) {
      std::vector<triplet<T>> entries = sparse_matrix(t(value)).to_triplets();
      for (triplet<T> &each : entries)
        std::swap(each.row, each.col);
      *cells_ = fusion::compress<T>({value.rows(), value.cols()}, entries);
    } else {
      fusion::plan whole;
      fusion::run_requests(whole, fusion::request{as_target(), value.node()});
    }
  }

  fusion::counted<fusion::sparse_array> cells_;
};

/// 1 at each entry of a sparse matrix, even one whose value is zero, and absent elsewhere.
template <class Sparse, fusion::if_formula<Sparse> = 0>
[[nodiscard]] auto nonzeros(const Sparse &s) {
  static_assert(!fusion::is_elementwise<Sparse>,
                "nonzeros takes a sparse matrix; assign this formula to one, or write `!= 0`");
  if constexpr (fusion::is_flipped<Sparse>)
    return t(nonzeros(t(s)));
  else
    return fusion::sparse_leaf<typename Sparse::value_type, true>(s.node().cells);
}

/// Of arrays in CSR form, which are checked once and must then keep their pattern. As with
/// `matrix_view`, they are on the device or present there, and the view does not keep them alive.
template <class T>
[[nodiscard]] auto sparse_view(std::ptrdiff_t rows, std::ptrdiff_t cols, std::ptrdiff_t entries,
                               const int *offsets, const int *columns, const T *values) {
  using namespace fusion;
  check_sparse_size({rows, cols}, entries);
  const counted places(pattern{{rows, cols},
                               borrow_array<int, one_column>(offsets, {rows + 1, 1}),
                               borrow_array<int, one_column>(columns, {entries, 1})});
  check_pattern<T>(*places);
  return sparse_leaf<T>(
      counted(sparse_array{places, borrow_array<T, one_column>(values, {entries, 1})}));
}

/// Of one of Eigen's sparse matrices, in either order.
template <class Host, class = decltype(std::declval<Host &>().outerIndexPtr()), class = void>
[[nodiscard]] auto view_of(Host &host) {
  if (!host.isCompressed())
    detail::fail("only a compressed sparse matrix can be viewed; call its makeCompressed() first");
  const auto lines = sparse_view(host.outerSize(), host.innerSize(), host.nonZeros(),
                                 host.outerIndexPtr(), host.innerIndexPtr(), host.valuePtr());
  if constexpr (Host::IsRowMajor)
    return lines;
  else
    return t(lines);
}

} // namespace accord
