// A formula is a tree of these nodes, which only say what is wanted. Each has
//
//   value_type
//   has_rows, has_cols   false along an axis of one, which broadcasting repeats
//   lean                 above zero if a matrix is best read row by row, below if column by column
//   gaps                 whether it is zero wherever some sparse matrix has no entry
//   cost                 about the instructions for one cell
//   shape()              which throws if its operands do not fit together
//   transposed()
//   describe(key)        adds what tells it from other nodes of its type
//
// A transpose moves down to the leaves, or else becomes `flipped`. A product with a vector is a sum
// along rows or columns, so `product` and `cross_product` are of two matrices.

#pragma once

#include <accord/matrix/formula.hpp>
#include <accord/matrix/operations.hpp>
#include <accord/matrix/storage.hpp>

// Nodes are moved on in some branches, and only read in others.
// NOLINTBEGIN(bugprone-crtp-constructor-accessibility, performance-unnecessary-value-param)

namespace accord::fusion {

/// `perhaps` is settled at each evaluation, as it is for `S > limit`.
enum class sparsity : char { never, perhaps, always };

template <class Self, class T, bool HasRows, bool HasCols, int Lean = 0>
struct node_base : formula<Self, T, HasRows, HasCols> {
  static constexpr int lean = HasRows && HasCols ? Lean : 0;
  static constexpr sparsity gaps = sparsity::never;
  static constexpr int cost = 0;

  [[nodiscard]] const Self &node() const & { return static_cast<const Self &>(*this); }
  [[nodiscard]] Self &&node() && { return static_cast<Self &&>(*this); }
};

template <class Node> inline constexpr bool is_matrix = Node::has_rows && Node::has_cols;

[[noreturn]] inline void fail_to_fit(const char *what, extents a, extents b) {
  detail::fail("cannot %s: the shapes are %td x %td and %td x %td", what, a.rows, a.cols, b.rows,
               b.cols);
}

template <class T, class Layout>
struct dense_leaf : node_base<dense_leaf<T, Layout>, T, Layout::has_rows, Layout::has_cols,
                              Layout::across == step::unit ? 1 : -1> {
  explicit dense_leaf(counted<array> given) : cells(std::move(given)) {}

  [[nodiscard]] extents shape() const { return Layout::shape_of(*cells); }
  [[nodiscard]] auto transposed() const { return dense_leaf<T, typename Layout::flipped>(cells); }
  void describe(key &into) const { into.add(cells.get()); }

  counted<array> cells;
};

template <class Node> inline constexpr bool is_dense_leaf = false;
template <class T, class Layout> inline constexpr bool is_dense_leaf<dense_leaf<T, Layout>> = true;

template <class T> struct constant : node_base<constant<T>, T, false, false> {
  explicit constant(T given) : value(given) {}

  [[nodiscard]] extents shape() const { return {1, 1}; }
  [[nodiscard]] constant transposed() const { return *this; }
  void describe(key &into) const { into.add(value); }

  T value;
};

template <class Node> inline constexpr bool is_constant = false;
template <class T> inline constexpr bool is_constant<constant<T>> = true;

/// 0, 1, 2... down a column or along a row.
template <bool IsColumn> struct counting : node_base<counting<IsColumn>, int, IsColumn, !IsColumn> {
  explicit counting(int given) : count(given) {}

  [[nodiscard]] extents shape() const { return {IsColumn ? count : 1, IsColumn ? 1 : count}; }
  [[nodiscard]] auto transposed() const { return counting<!IsColumn>(count); }
  void describe(key &into) const { into.add(count); }

  int count;
};

/// The same down a column of any length.
struct row_number : node_base<row_number, int, false, false> {
  [[nodiscard]] static extents shape() { return {1, 1}; }
  void describe(key & /*into*/) const {}
};

template <class Node>
struct flipped : node_base<flipped<Node>, typename Node::value_type, Node::has_cols, Node::has_rows,
                           -Node::lean> {
  static constexpr sparsity gaps = lesser(Node::gaps, sparsity::perhaps);

  explicit flipped(Node given) : upright(std::move(given)) {}

  [[nodiscard]] extents shape() const { return upright.shape().flipped(); }
  [[nodiscard]] Node transposed() const { return upright; }
  void describe(key &into) const { upright.describe(into); }

  Node upright;
};

template <class Node> inline constexpr bool is_flipped = false;
template <class Node> inline constexpr bool is_flipped<flipped<Node>> = true;

/// It can be walked only by rows, so it outweighs any dense matrices beside it. As a `Mask`, each
/// of its entries is 1.
template <class T, bool Mask = false>
struct sparse_leaf : node_base<sparse_leaf<T, Mask>, T, true, true, 1024> {
  static constexpr sparsity gaps = sparsity::always;

  explicit sparse_leaf(counted<sparse_array> given) : cells(std::move(given)) {}

  [[nodiscard]] extents shape() const { return cells->places->shape; }
  [[nodiscard]] auto transposed() const { return flipped<sparse_leaf>(*this); }
  void describe(key &into) const { into.add(cells.get()); }

  counted<sparse_array> cells;
};

template <class Operation, class... Operands>
using result_of = std::invoke_result_t<Operation, typename Operands::value_type...>;

template <class Operation, class... Operands> constexpr sparsity gaps_of() {
  sparsity found = sparsity::never;
  ((found = larger(found, Operands::gaps)), ...);
  if (std::is_same_v<Operation, op::multiply> || std::is_same_v<Operation, op::square>)
    return found;
  const bool can_try = ((is_constant<Operands> || Operands::gaps != sparsity::never) && ...);
  return can_try && runs_on_host<Operation> ? lesser(found, sparsity::perhaps) : sparsity::never;
}

template <class Operation, class... Operands> struct elementwise;

template <class Operation, class... Operands>
auto make_elementwise(Operation operation, Operands... operands) {
  return elementwise<Operation, Operands...>(operation, std::move(operands)...);
}

template <class Operation, class... Operands>
struct elementwise
    : node_base<elementwise<Operation, Operands...>, result_of<Operation, Operands...>,
                (Operands::has_rows || ...), (Operands::has_cols || ...), (Operands::lean + ...)> {
  static constexpr sparsity gaps = gaps_of<Operation, Operands...>();
  static constexpr int cost = (Operation::cost + ... + Operands::cost);

  explicit elementwise(Operation what, Operands... given)
      : operation(what), operands{{std::move(given)}...} {}

  [[nodiscard]] extents shape() const {
    extents whole{1, 1};
    bool knows_rows = false;
    bool knows_cols = false;
    operands.each([&](const auto &operand) {
      const extents own = operand.shape();
      if ((operand.has_rows && knows_rows && own.rows != whole.rows) ||
          (operand.has_cols && knows_cols && own.cols != whole.cols))
        fail_to_fit("combine two matrices cell by cell", whole, own);
      whole = {operand.has_rows ? own.rows : whole.rows, operand.has_cols ? own.cols : whole.cols};
      knows_rows |= operand.has_rows;
      knows_cols |= operand.has_cols;
    });
    return whole;
  }
  [[nodiscard]] auto transposed() const {
    return operands.apply(
        [&](const auto &...each) { return make_elementwise(operation, each.transposed()...); });
  }
  void describe(key &into) const {
    into.add(operation);
    operands.each([&](const auto &operand) { operand.describe(into); });
  }

  Operation operation;
  group<Operands...> operands;
};

template <class Node> inline constexpr bool is_elementwise = false;
template <class... Parts> inline constexpr bool is_elementwise<elementwise<Parts...>> = true;

/// What an aggregate gives one value for.
enum class each : char { whole, row, column };

template <class Aggregator, each Each, class Operand>
struct aggregate : node_base<aggregate<Aggregator, Each, Operand>, typename Aggregator::result,
                             Each == each::row, Each == each::column> {
  explicit aggregate(Operand given) : operand(std::move(given)) {}

  [[nodiscard]] extents shape() const {
    const extents own = operand.shape();
    if (Aggregator::needs_places && Each == each::whole && own.rows > INT_MAX)
      detail::fail("the %s of %td values may not fit in an int", Aggregator::name, own.rows);
    if (Aggregator::needs_a_cell &&
        ((Each != each::row && own.rows == 0) || (Each != each::column && own.cols == 0)))
      detail::fail("cannot take the %s of nothing: the shape is %td x %td", Aggregator::name,
                   own.rows, own.cols);
    return {Each == each::row ? own.rows : 1, Each == each::column ? own.cols : 1};
  }
  [[nodiscard]] auto transposed() const {
    if constexpr (Each == each::whole)
      return *this;
    else
      return flipped<aggregate>(*this);
  }
  void describe(key &into) const { operand.describe(into); }

  Operand operand;
};

/// Turns the operand, if need be, so that it is read row by row.
template <template <class> class Kind, each Each, class Operand>
auto make_aggregate(Operand operand) {
  static_assert(Each == each::whole || is_matrix<Operand>,
                "rowwise and colwise are for a matrix; leave the axis out for a vector");
  using Aggregator = Kind<typename Operand::value_type>;
  constexpr bool turns = Aggregator::needs_places
                             ? Each == each::column
                             : Operand::lean < 0 || (Operand::has_cols && !Operand::has_rows);
  if constexpr (turns) {
    constexpr each across = Each == each::row ? each::column : each::row;
    using Turned = decltype(operand.transposed());
    return aggregate<Aggregator, Each == each::whole ? Each : across, Turned>(operand.transposed())
        .transposed();
  } else {
    return aggregate<Aggregator, Each, Operand>(std::move(operand));
  }
}

template <class Left, class Right>
using common_value = std::common_type_t<typename Left::value_type, typename Right::value_type>;

inline extents shape_of_product(extents left, extents right) {
  if (left.cols != right.rows)
    fail_to_fit("multiply two matrices", left, right);
  return {left.rows, right.cols};
}

/// `left * right`, whose rows come one by one from those of `left`. If it `Crosses`, it is
/// `t(left) * right`, which is a sum over the rows of both.
template <class Left, class Right, bool Crosses>
struct product
    : node_base<product<Left, Right, Crosses>, common_value<Left, Right>, true, true, !Crosses> {
  product(Left first, Right second) : left(std::move(first)), right(std::move(second)) {}

  [[nodiscard]] extents shape() const {
    return shape_of_product(Crosses ? left.shape().flipped() : left.shape(), right.shape());
  }
  [[nodiscard]] auto transposed() const { return flipped<product>(*this); }
  void describe(key &into) const {
    left.describe(into);
    right.describe(into);
  }

  Left left;
  Right right;
};

template <class To, class Node> auto make_cast(Node operand) {
  if constexpr (std::is_same_v<To, typename Node::value_type>)
    return operand;
  else
    return make_elementwise(op::cast<To>(), std::move(operand));
}

template <class Left, class Right> auto make_product(Left left, Right right) {
  constexpr op::multiply times;
  if constexpr (!Left::has_cols || !Right::has_rows) {
    static_assert((!Left::has_rows && !Left::has_cols) || (!Right::has_rows && !Right::has_cols) ||
                      (!Left::has_cols && !Right::has_rows),
                  "`*` is the matrix product, for which these cannot fit; "
                  "`%` multiplies cell by cell, and `dot` is the product of two vectors");
    return make_elementwise(times, std::move(left), std::move(right));
  } else if constexpr (!Left::has_rows && !Right::has_cols) {
    return make_aggregate<sum_of, each::whole>(
        make_elementwise(times, left.transposed(), std::move(right)));
  } else if constexpr (!Left::has_rows ||
                       (Left::gaps == sparsity::never && Right::gaps != sparsity::never)) {
    return make_product(right.transposed(), left.transposed()).transposed();
  } else if constexpr (!Right::has_cols) {
    return make_aggregate<sum_of, each::row>(
        make_elementwise(times, std::move(left), right.transposed()));
  } else if constexpr (Left::lean < 0) {
    return product<decltype(left.transposed()), Right, true>(left.transposed(), std::move(right));
  } else {
    return product<Left, Right, false>(std::move(left), std::move(right));
  }
}

} // namespace accord::fusion

// NOLINTEND(bugprone-crtp-constructor-accessibility, performance-unnecessary-value-param)
