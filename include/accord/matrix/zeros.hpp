// Works out where a formula of sparse matrices is zero, so that a pass need not visit those cells.

#pragma once

#include <accord/algorithms/scan.hpp>
#include <accord/matrix/nodes.hpp>
#include <accord/matrix/plan.hpp>
#include <accord/matrix/tiles.hpp>

namespace accord::fusion {

/// The formula is zero wherever its sparse matrices have no entries.
template <class Node> bool keeps_zeros(const Node & /*node*/) {
  return Node::gaps != sparsity::never;
}

template <class Node> typename Node::value_type value_where_absent(const Node &node) {
  if constexpr (is_constant<Node>)
    return node.value;
  else
    return 0;
}

/// A product is zero where either factor is absent. Anything else is tried on zeros.
template <class Operation, class... Operands>
bool keeps_zeros(const elementwise<Operation, Operands...> &node) {
  return node.operands.apply([&](const Operands &...each) {
    if constexpr (gaps_of<Operation, Operands...>() == sparsity::never)
      return false;
    else if constexpr (std::is_same_v<Operation, op::multiply>)
      return (keeps_zeros(each) || ...);
    else
      return node.operation(value_where_absent(each)...) == 0 &&
             ((is_constant<Operands> || keeps_zeros(each)) && ...);
  });
}

/// Walks a row of two patterns together. It counts the columns that either has, until it is given
/// somewhere to put them.
template <class Int> struct row_merger {
  void operator()(Int row) const {
    compile_once();
    span first{first_offsets[row], first_offsets[row + 1]};
    span second{second_offsets[row], second_offsets[row + 1]};
    Int place = columns != nullptr ? offsets[row] : 0;
    for (; first.first < first.end || second.first < second.end; ++place) {
      const Int a = first.first < first.end ? first_columns[first.first] : INT_MAX;
      const Int b = second.first < second.end ? second_columns[second.first] : INT_MAX;
      first.first += a <= b ? 1 : 0;
      second.first += b <= a ? 1 : 0;
      if (columns != nullptr)
        columns[place] = lesser(a, b);
    }
    if (columns == nullptr)
      offsets[row] = place;
  }

  const Int *first_offsets, *first_columns, *second_offsets, *second_columns;
  Int *offsets, *columns;
};

/// The places where either has an entry, or null if those are too many for a sparse matrix. It is a
/// template so that only formulas with two sparse operands have its kernels.
template <class Int>
counted<pattern> unite(plan &whole, const counted<pattern> &first, const counted<pattern> &second) {
  if (first.get() == second.get() || second->entries() == 0)
    return first;
  if (const counted<pattern> *found = whole.find_union(first, second))
    return *found;
  first->offsets.check_device(whole.device);
  second->offsets.check_device(whole.device);
  const Int rows = static_cast<Int>(first->shape.rows);
  pattern made{first->shape, allocate_array<Int, one_column>({rows + 1, 1}), {}};
  row_merger<Int> merge{first->first_entries(),
                        first->entry_columns(),
                        second->first_entries(),
                        second->entry_columns(),
                        static_cast<Int *>(made.offsets.data),
                        nullptr};
  parallel_for(rows, merge);
  const view<Int> offsets(merge.offsets, rows + 1);
  exclusive_scan(offsets, offsets);
  Int entries = 0;
  detail::check(accord_memory_copy(whole.device.handle(), accord_to_host_now, &entries,
                                   merge.offsets + rows, sizeof entries));
  if (entries > pattern::limit)
    return {};
  made.columns = allocate_array<Int, one_column>({entries, 1});
  merge.columns = static_cast<Int *>(made.columns.data);
  parallel_for(rows, merge);
  return whole.add_union(first, second, counted(std::move(made)));
}

/// Outside these the formula is zero. It is null if no such places are known.
template <class Node> counted<pattern> pattern_of(plan & /*whole*/, const Node & /*node*/) {
  return {};
}
template <class T, bool Mask>
counted<pattern> pattern_of(plan & /*whole*/, const sparse_leaf<T, Mask> &leaf) {
  return leaf.cells->places;
}
template <class Operation, class... Operands>
counted<pattern> pattern_of(plan &whole, const elementwise<Operation, Operands...> &node) {
  constexpr int sparse = (int{Operands::gaps != sparsity::never} + ...);
  counted<pattern> found;
  if constexpr (gaps_of<Operation, Operands...>() != sparsity::never) {
    bool is_known = keeps_zeros(node);
    node.operands.each([&](const auto &operand) {
      if (!is_known || std::decay_t<decltype(operand)>::gaps == sparsity::never)
        return;
      counted<pattern> own = pattern_of(whole, operand);
      if constexpr (std::is_same_v<Operation, op::multiply>) {
        if (own && (!found || own->entries() < found->entries()))
          found = std::move(own);
      } else {
        if constexpr (sparse > 1)
          if (own && found)
            own = unite<int>(whole, found, own);
        found = std::move(own);
        is_known = bool(found);
      }
    });
  }
  return found;
}

/// The cells that must be visited.
template <class Node> domain domain_of(plan &whole, const Node &node, bool may_skip = true) {
  const counted<pattern> places = may_skip ? pattern_of(whole, node) : counted<pattern>();
  if (!places)
    return {node.shape()};
  return {node.shape(), places->first_entries(), places->entry_columns(), places->entries()};
}

} // namespace accord::fusion
