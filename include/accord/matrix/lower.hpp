// Turns the nodes of a formula into the readers and the stages of a pass. What a tile cannot
// compute from its own rows, such as a sum of each column, gets an earlier pass and is read from
// memory.

#pragma once

#include <accord/matrix/pass.hpp>
#include <accord/matrix/zeros.hpp>

namespace accord::fusion {

/// Evaluates a formula into an array of its shape, in passes of its own.
template <class T, class Layout, class Node>
void write(plan &whole, const counted<array> &target, const Node &node);

/// The formula's values in memory, row by row. Equal formulas share them.
template <class Node, class T = typename Node::value_type,
          class Layout = packed_layout<Node::has_rows, Node::has_cols>>
dense_leaf<T, Layout> materialize(plan &whole, const Node &node) {
  if constexpr (std::is_same_v<Node, dense_leaf<T, Layout>>) {
    return node;
  } else {
    key name = key::of(node);
    if (const counted<array> *found = whole.find(name))
      return dense_leaf<T, Layout>(*found);
    const counted<array> cells = whole.add_temporary<T, Layout>(std::move(name), node.shape());
    write<T, Layout>(whole, cells, node);
    return dense_leaf<T, Layout>(cells);
  }
}

/// The same in either order, as a plain product takes them.
template <class T, class Node> auto in_memory(plan &whole, const Node &node) {
  if constexpr (is_dense_leaf<Node> && std::is_same_v<T, typename Node::value_type>)
    return node;
  else
    return materialize(whole, make_cast<T>(node));
}

template <class T, class Layout> accord_matrix_cells cells_of(const dense_leaf<T, Layout> &leaf) {
  return Layout::cells_of(*leaf.cells);
}

/// Where it is `Sampled`, a sparse matrix may leave few cells of a node to be computed.
class lowering {
public:
  explicit lowering(pass &into) : into_(into), whole_(into.whole) {}

  template <class Node> auto operator()(const Node &node) { return lower<false>(node); }

  /// For an operand each of whose cells is used many times.
  template <class Node> auto reused(const Node &node) {
    if constexpr (is_elementwise<Node> || Node::gaps != sparsity::never)
      return stage<cache_stage<decltype(lower<false>(node)), Node::has_cols>>(
          node, node.shape().cols, [&](auto &made) {
            set(made.operand, lower<false>(node));
            made.where = {node.shape()};
            into_.say("keeps", " the cells of each row", made.where);
          });
    else
      return lower<false>(node);
  }

  /// For a dense factor of a product, whose cells are read once for every few columns.
  template <class Node> auto reused_if_costly(const Node &node) {
    if constexpr (Node::cost >= costly && Node::gaps == sparsity::never)
      return reused(node);
    else
      return lower<false>(node);
  }

  /// For a matrix of which every tile may read any row.
  template <class T, class Node> dense_reader<const T, by_rows> whole_rows(const Node &node) {
    const auto leaf = materialize(whole_, make_cast<T>(node));
    into_.note_read<by_rows>(*leaf.cells, false);
    return dense_reader<const T, by_rows>::of(*leaf.cells);
  }

  /// A lambda cannot be assigned.
  template <class T> static void set(T &place, const T &value) { new (&place) T(value); }

private:
  template <bool Sampled, class T, class Layout> auto lower(const dense_leaf<T, Layout> &leaf) {
    into_.note_read<Layout>(*leaf.cells);
    return dense_reader<const T, Layout>::of(*leaf.cells);
  }

  template <bool Sampled, class T> auto lower(const constant<T> &node) {
    return constant_reader<T>{{}, node.value};
  }

  template <bool Sampled, bool IsColumn> auto lower(const counting<IsColumn> & /*node*/) {
    return counting_reader<IsColumn>{{}, 0};
  }

  template <bool Sampled> auto lower(const row_number & /*node*/) {
    return counting_reader<true>{{}, 0};
  }

  template <bool Sampled, bool Flipped = false, class T, bool Mask>
  auto lower(const sparse_leaf<T, Mask> &leaf) {
    const pattern &places = *leaf.cells->places;
    into_.note_read<one_column>(places.offsets, false);
    into_.note_read<one_column>(places.columns, false);
    if (!Mask)
      into_.note_read<one_column>(leaf.cells->values, false);
    return sparse_reader<T, Mask, Flipped>{{},
                                           places.first_entries(),
                                           places.entry_columns(),
                                           static_cast<const T *>(leaf.cells->values.data),
                                           0};
  }

  template <bool Sampled, class Operation, class... Operands>
  auto lower(const elementwise<Operation, Operands...> &node) {
    using Node = elementwise<Operation, Operands...>;
    constexpr bool samples = Sampled || Node::gaps != sparsity::never;
    return node.operands.apply([&](const Operands &...each) {
      return elementwise_reader<Operation, Node::gaps, decltype(operand<samples, Node>(each))...>{
          {}, node.operation, keeps_zeros(node), {{operand<samples, Node>(each)}...}};
    });
  }

  /// What broadcasting repeats is computed once, unless that is cheaper than keeping it.
  template <bool Sampled, class Parent, class Node> auto operand(const Node &node) {
    // A kernel of its own would take longer than a little arithmetic on one number.
    if constexpr (Node::cost < (Node::has_rows || Node::has_cols ? costly : 2 * costly) ||
                  (Node::has_rows == Parent::has_rows && Node::has_cols == Parent::has_cols))
      return lower < Sampled && is_matrix < Node >> (node);
    else if constexpr (Node::has_rows)
      return reused(node);
    else
      return lower<false>(materialize(whole_, node));
  }

  template <bool Sampled, class Aggregator, each Each, class Operand>
  auto lower(const aggregate<Aggregator, Each, Operand> &node) {
    if constexpr (Each == each::row)
      return stage<row_stage<Aggregator, decltype(lower<false>(node.operand))>>(
          node, 1, [&](auto &made) {
            set(made.operand, lower<false>(node.operand));
            made.where = domain_of(whole_, node.operand, !Aggregator::needs_places);
            into_.say(Aggregator::name, " of each row", made.where);
          });
    else
      return lower<false>(materialize(whole_, node));
  }

  template <class Node> struct factors_of {
    static constexpr bool are_dense = false;
  };
  template <class Left, class Right, bool Crosses>
  struct factors_of<product<Left, Right, Crosses>> {
    static constexpr bool are_dense =
        Left::gaps == sparsity::never && Right::gaps == sparsity::never;

    static auto left(const product<Left, Right, Crosses> &node) {
      if constexpr (Crosses)
        return node.left.transposed();
      else
        return node.left;
    }
  };

  template <bool Sampled, class Node> auto lower(const flipped<Node> &node) {
    const Node &upright = node.upright;
    if constexpr (Node::gaps != sparsity::never)
      return lower<Sampled, true>(upright);
    else if constexpr (Sampled && factors_of<Node>::are_dense)
      return dots(upright.right.transposed(), factors_of<Node>::left(upright));
    else
      return lower<false>(materialize(whole_, upright).transposed());
  }

  template <bool Sampled, class Left, class Right, bool Crosses>
  auto lower(const product<Left, Right, Crosses> &node) {
    using Node = product<Left, Right, Crosses>;
    if constexpr (Sampled && factors_of<Node>::are_dense)
      return dots(factors_of<Node>::left(node), node.right.transposed());
    else if constexpr (Crosses)
      return lower<false>(materialize(whole_, node));
    else
      return rows_of_product(node);
  }

  template <class Left, class Right> auto dots(const Left &left, const Right &right) {
    using T = common_value<Left, Right>;
    const auto first = whole_rows<T>(left);
    const auto second = whole_rows<T>(right);
    const int depth = static_cast<int>(left.cols());
    const auto bits = reinterpret_cast<std::uintptr_t>(first.data) |
                      reinterpret_cast<std::uintptr_t>(second.data) |
                      ((first.pitch | second.pitch | depth) * sizeof(T));
    into_.needs.has_dots = true;
    into_.say("cells of a product", " where they are needed", {left.shape()});
    return dot_reader<T>{
        {}, first.data, second.data, first.pitch, second.pitch, depth, bits % packet_bytes == 0};
  }

  template <class Left, class Right> auto rows_of_product(const product<Left, Right, false> &node) {
    using T = common_value<Left, Right>;
    using Stage = product_stage<T, decltype(reused_if_costly(node.left))>;
    const extents other = node.right.shape();
    // A wide product of a thin matrix would need more memory than its factors.
    if constexpr (is_dense_leaf<Left>)
      if ((other.cols <= other.rows || other.rows > whole_.thin()) &&
          whole_.prefers_plain<T>(node.left.rows(), other)) {
        const array &cells = *plain(node);
        into_.note_read<by_rows>(cells, false);
        into_.needs.may_stage = false;
        return stage_reader<Stage>{
            {}, {0, static_cast<int>(cells.pitch)}, static_cast<const T *>(cells.data)};
      }
    return stage<Stage>(node, other.cols, [&](Stage &made) {
      set(made.operand, reused_if_costly(node.left));
      made.where = domain_of(whole_, node.left);
      made.width = static_cast<int>(other.cols);
      by_sparsity<Left::gaps>(
          node.right, made.where, [&](const auto &right) { made.factor = whole_rows<T>(right); },
          [&](const auto &right) { made.factor = whole_rows<T>(right.transposed()); });
      if constexpr (Stage::multiplies_staged) {
        into_.note_factor(*node.left.cells);
        into_.needs.factor_rows += round_up<index>(other.cols, packet_cells);
      }
      into_.needs.has_products = true;
      into_.say("product", " of each row", made.where);
    });
  }

  template <class Node> const counted<array> &plain(const Node &node) {
    using T = typename Node::value_type;
    const key name = key::of(node);
    if (whole_.find(name) == nullptr) {
      const auto left = in_memory<T>(whole_, node.left);
      const auto right = in_memory<T>(whole_, node.right);
      left.cells->check_device(whole_.device);
      right.cells->check_device(whole_.device);
      const counted<array> cells = whole_.add_temporary<T, by_rows>(name, node.shape());
      whole_.multiply<T>(node.shape(), left.cols(), cells_of(left), cells_of(right),
                         by_rows::cells_of(*cells));
    }
    return *whole_.find(name);
  }

  /// A reader of the stage that `fill` describes, unless an equal formula has one already.
  template <class Stage, class Node, class Fill>
  stage_reader<Stage> stage(const Node &node, index width, const Fill &fill) {
    key name = key::of(node);
    if (const auto *found = into_.find_stage<Stage>(name))
      return {{}, found->kept, nullptr};
    zeroed<Stage> made;
    fill(made.value);
    return {{}, into_.add_stage(std::move(name), made.value, width), nullptr};
  }

  pass &into_;
  plan &whole_;
};

} // namespace accord::fusion
