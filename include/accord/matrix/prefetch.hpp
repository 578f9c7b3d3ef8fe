// Asks for what a formula will read, ahead of its use. None of this changes a result.

#pragma once

#include <accord/matrix/readers.hpp>
#include <accord/target.hpp>

namespace accord::fusion {

/// What one request is counted on to bring.
inline constexpr int line_bytes = 64;

/// Calls `use` with each of a formula's readers that has no operands.
template <class Reader, class Use> void each_leaf(const Reader &from, const Use &use) { use(from); }
template <class Operation, sparsity Gaps, class... Operands, class Use>
void each_leaf(const elementwise_reader<Operation, Gaps, Operands...> &from, const Use &use) {
  from.operands.each([&](const auto &operand) { each_leaf(operand, use); });
}

/// Calls `use` with each of them that is made from the template `Kind`.
template <template <class...> class Kind, class Use> struct only {
  template <class Other> void operator()(const Other & /*leaf*/) const {}
  template <class... Parts> void operator()(const Kind<Parts...> &leaf) const { use(leaf); }

  const Use &use;
};
template <template <class...> class Kind, class Reader, class Use>
void each_leaf_of(const Reader &from, const Use &use) {
  each_leaf(from, only<Kind, Use>{use});
}

/// Into the nearest cache of an NVIDIA GPU, which takes no register.
inline void prefetch_on_gpu(const void *place) {
  if (on_nvidia())
    ptx("{ .reg .u64 at; cvta.to.global.u64 at, %0; prefetch.global.L1 [at]; }", place);
}

/// What is the same all along a row: the cells of column vectors, and the left rows of products.
template <class Reader> void prefetch_row(const Reader &from, int row) {
  each_leaf_of<dense_reader>(from, [row](const auto &leaf) {
    using Layout = typename std::decay_t<decltype(leaf)>::layout;
    if constexpr (Layout::has_rows && !Layout::has_cols)
      prefetch_on_gpu(leaf.data + Layout::offset(row, 0, leaf.pitch));
  });
  each_leaf_of<dot_reader>(from, [row](const auto &leaf) {
#pragma nounroll
    for (int i = 0; i < leaf.depth; i += line_bytes / sizeof *leaf.left)
      prefetch_on_gpu(leaf.left_row(row) + i);
  });
}

/// The column of an entry, and its values in the sparse matrices that have this pattern.
template <class Reader> void prefetch_entry(const Reader &from, const part &within, int place) {
  prefetch_on_gpu(within.columns + place);
  each_leaf(from, [&](const auto &leaf) {
    if constexpr (std::decay_t<decltype(leaf)>::has_entry_values)
      if (leaf.columns == within.columns && leaf.offsets == within.offsets)
        prefetch_on_gpu(leaf.values + place);
  });
}

/// On the CPU: `Count` cells that start some way after `at`, along its row or else its column. A
/// core's own prefetcher does not have enough loads on their way to keep up with several arrays.
template <int Count, bool IsAlongRow, class Reader, class At>
void prefetch_run(const Reader &from, At at) {
  each_leaf_of<dense_reader>(from, [at](const auto &leaf) {
    using Layout = typename std::decay_t<decltype(leaf)>::layout;
    if constexpr (Layout::has_rows && (IsAlongRow ? Layout::across : Layout::down) == step::unit) {
      constexpr int bytes = Count * sizeof *leaf.data;
      const auto *first = reinterpret_cast<const char *>(&leaf(at));
#pragma unroll
      for (int ahead = 2 * bytes; ahead < 3 * bytes; ahead += line_bytes)
        __builtin_prefetch(first + ahead, /*for writing*/ 0, /*into the second cache*/ 2);
    }
  });
}

} // namespace accord::fusion
