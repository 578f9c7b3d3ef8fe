// The operators and functions that build formulas. They compute nothing, but throw at once if the
// shapes do not fit.

#pragma once

#include <accord/matrix/nodes.hpp>

namespace accord {

namespace fusion {

template <class... Arguments>
using if_formulas = std::enable_if_t<
    (is_formula<Arguments> || ...) &&
        ((is_formula<Arguments> || std::is_arithmetic_v<std::decay_t<Arguments>>) && ...),
    int>;

/// A plain number counts as the least type, so that it takes the type of the matrices.
template <class Argument, bool = is_formula<Argument>> struct value_of {
  using type = int;
};
template <class Argument> struct value_of<Argument, true> {
  using type = typename std::decay_t<Argument>::value_type;
};
template <class... Arguments>
using value_among = std::common_type_t<typename value_of<Arguments>::type...>;

template <class T = int, class Argument> auto to_node(Argument &&argument) {
  if constexpr (is_formula<Argument>)
    return std::forward<Argument>(argument).node();
  else if constexpr (std::is_integral_v<std::common_type_t<T, Argument>> &&
                     sizeof argument > sizeof(T))
    return constant<long>(static_cast<long>(argument));
  else if constexpr (std::is_integral_v<std::decay_t<Argument>>)
    return constant<T>(static_cast<T>(argument));
  else
    return constant<real<T>>(static_cast<real<T>>(argument));
}

/// As in NumPy, whole numbers are added up in 64 bits.
template <class Node> auto widened(Node node) {
  using T = typename Node::value_type;
  return make_cast<std::conditional_t<std::is_integral_v<T> && sizeof(T) == 4, long, T>>(
      std::move(node));
}

template <class Node> Node checked(Node node) {
  static_cast<void>(node.shape());
  return node;
}

template <class Operation, class... Arguments>
auto build(Operation operation, Arguments &&...arguments) {
  using T = value_among<Arguments...>;
  return checked(make_elementwise(operation, to_node<T>(std::forward<Arguments>(arguments))...));
}

/// Along an axis, a cell's place is its column.
template <class Node, bool Axis> Node with_places(Node node, axis<Axis> /*along*/) { return node; }
template <class Node> auto with_places(const Node &node) {
  static_assert(Node::has_rows != Node::has_cols,
                "argmin and argmax take a vector, or a matrix and `rowwise` or `colwise`");
  if constexpr (Node::has_cols)
    return with_places(node.transposed());
  else
    return make_elementwise(op::with_place(), node, row_number());
}

template <class... Axis> constexpr each each_of() {
  static_assert(sizeof...(Axis) <= 1, "an aggregate takes one axis, or none");
  if (sizeof...(Axis) == 0)
    return each::whole;
  return (std::is_same_v<Axis, axis<true>> || ...) ? each::row : each::column;
}

} // namespace fusion

//===--- Cell by cell -------------------------------------------------------------------------===//

#define ACCORD_UNARY(name, operation)                                                              \
  template <class A, fusion::if_formulas<A> = 0> [[nodiscard]] auto name(A &&a) {                  \
    return fusion::build(fusion::op::operation(), std::forward<A>(a));                             \
  }
#define ACCORD_BINARY(name, operation)                                                             \
  template <class A, class B, fusion::if_formulas<A, B> = 0>                                       \
  [[nodiscard]] auto name(A &&a, B &&b) {                                                          \
    return fusion::build(fusion::op::operation(), std::forward<A>(a), std::forward<B>(b));         \
  }

ACCORD_BINARY(operator+, add)
ACCORD_BINARY(operator-, subtract)
ACCORD_BINARY(operator%, multiply)
ACCORD_BINARY(operator/, divide)
ACCORD_BINARY(operator<, less)
ACCORD_BINARY(operator<=, less_equal)
ACCORD_BINARY(operator>, greater)
ACCORD_BINARY(operator>=, greater_equal)
ACCORD_BINARY(operator==, equal)
ACCORD_BINARY(operator!=, not_equal)
ACCORD_BINARY(operator&, both)
ACCORD_BINARY(operator|, either)
ACCORD_BINARY(multiply, multiply)
ACCORD_BINARY(min, min)
ACCORD_BINARY(max, max)
ACCORD_BINARY(pow, pow)
ACCORD_BINARY(atan2, atan2)
ACCORD_UNARY(operator-, negate)
ACCORD_UNARY(operator!, is_zero)
ACCORD_UNARY(abs, abs)
ACCORD_UNARY(sign, sign)
ACCORD_UNARY(square, square)
ACCORD_UNARY(floor, floor)
ACCORD_UNARY(ceil, ceil)
ACCORD_UNARY(round, round)
ACCORD_UNARY(isnan, isnan)
ACCORD_UNARY(isinf, isinf)
ACCORD_UNARY(isfinite, isfinite)
ACCORD_UNARY(sqrt, sqrt)
ACCORD_UNARY(exp, exp)
ACCORD_UNARY(expm1, expm1)
ACCORD_UNARY(log, log)
ACCORD_UNARY(log1p, log1p)
ACCORD_UNARY(log2, log2)
ACCORD_UNARY(log10, log10)
ACCORD_UNARY(sin, sin)
ACCORD_UNARY(cos, cos)
ACCORD_UNARY(tan, tan)
ACCORD_UNARY(asin, asin)
ACCORD_UNARY(acos, acos)
ACCORD_UNARY(atan, atan)
ACCORD_UNARY(sinh, sinh)
ACCORD_UNARY(cosh, cosh)
ACCORD_UNARY(tanh, tanh)
ACCORD_UNARY(erf, erf)
ACCORD_UNARY(sigmoid, sigmoid)

#undef ACCORD_UNARY
#undef ACCORD_BINARY

/// `a` where `test` is not zero, and `b` elsewhere.
template <class Test, class A, class B, fusion::if_formulas<Test, A, B> = 0>
[[nodiscard]] auto select(Test &&test, A &&a, B &&b) {
  return fusion::build(fusion::op::select(), std::forward<Test>(test), std::forward<A>(a),
                       std::forward<B>(b));
}
template <class Test, class A, class B, fusion::if_formulas<Test, A, B> = 0>
[[nodiscard]] auto where(Test &&test, A &&a, B &&b) {
  return accord::select(std::forward<Test>(test), std::forward<A>(a), std::forward<B>(b));
}

template <class To, class A, fusion::if_formulas<A> = 0> [[nodiscard]] auto cast(A &&a) {
  return fusion::make_cast<To>(fusion::to_node(std::forward<A>(a)));
}

/// `function(a, b...)` for each cell. It may be called more than once for a cell.
template <class Function, class... Arguments, fusion::if_formulas<Arguments...> = 0>
[[nodiscard]] auto cellwise(Function function, Arguments &&...arguments) {
  return fusion::build(fusion::op::user<Function>{function}, std::forward<Arguments>(arguments)...);
}

/// The column 0, 1, 2... of `count` whole numbers.
[[nodiscard]] inline auto arange(std::ptrdiff_t count) {
  if (count < 0 || count > INT_MAX)
    detail::fail("arange cannot count to %td", count);
  return fusion::counting<true>(static_cast<int>(count));
}

//===--- Aggregates: of everything, or with `rowwise` or `colwise` ----------------------------===//

#define ACCORD_AGGREGATE(name, aggregator, operand)                                                \
  template <class A, bool... Axis, fusion::if_formulas<A> = 0>                                     \
  [[nodiscard]] auto name(A &&given, [[maybe_unused]] axis<Axis>... along) {                       \
    auto a = fusion::to_node(std::forward<A>(given));                                              \
    return fusion::checked(                                                                        \
        fusion::make_aggregate<fusion::aggregator, fusion::each_of<axis<Axis>...>()>(operand));    \
  }

ACCORD_AGGREGATE(sum, sum_of, fusion::widened(std::move(a)))
ACCORD_AGGREGATE(sum_of_squares, sum_of, square(fusion::widened(std::move(a))))
ACCORD_AGGREGATE(mean, mean_of, cast<fusion::real<fusion::value_among<A>>>(std::move(a)))
ACCORD_AGGREGATE(prod, product_of, fusion::widened(std::move(a)))
ACCORD_AGGREGATE(min, min_of, std::move(a))
ACCORD_AGGREGATE(max, max_of, std::move(a))
ACCORD_AGGREGATE(argmin, argmin_of, fusion::with_places(std::move(a), along...))
ACCORD_AGGREGATE(argmax, argmax_of, fusion::with_places(std::move(a), along...))

#undef ACCORD_AGGREGATE

template <class A, bool... Axis, fusion::if_formulas<A> = 0>
[[nodiscard]] auto norm(A &&a, axis<Axis>... along) {
  return sqrt(sum_of_squares(std::forward<A>(a), along...));
}
/// Of two vectors, each of which may be a row or a column.
template <class A, class B, fusion::if_formulas<A, B> = 0>
[[nodiscard]] auto dot(const A &a, const B &b) {
  static_assert(A::has_rows != A::has_cols && B::has_rows != B::has_cols,
                "dot takes two vectors; for a matrix, write `a * b` or `sum(a % b)`");
  if constexpr (A::has_rows == B::has_rows)
    return sum(a % b);
  else
    return sum(a % b.node().transposed());
}

//===--- Matrices as wholes -------------------------------------------------------------------===//

template <class A, fusion::if_formulas<A> = 0> [[nodiscard]] auto transpose(const A &a) {
  return a.node().transposed();
}
template <class A, fusion::if_formulas<A> = 0> [[nodiscard]] auto t(const A &a) {
  return a.node().transposed();
}

/// The matrix product, or scaling by a number.
template <class A, class B, fusion::if_formulas<A, B> = 0>
[[nodiscard]] auto operator*(A &&a, B &&b) {
  using T = fusion::value_among<A, B>;
  auto left = fusion::to_node<T>(std::forward<A>(a));
  auto right = fusion::to_node<T>(std::forward<B>(b));
  if (left.has_cols && right.has_rows)
    fusion::shape_of_product(left.shape(), right.shape());
  return fusion::make_product(std::move(left), std::move(right));
}
template <class A, class B, fusion::if_formulas<A, B> = 0> [[nodiscard]] auto matmul(A &&a, B &&b) {
  return std::forward<A>(a) * std::forward<B>(b);
}

/// Each row becomes probabilities that add up to 1.
template <class A, fusion::if_formulas<A> = 0> [[nodiscard]] auto softmax(const A &a) {
  const auto raised = exp(a - max(a, rowwise));
  return raised % (1 / sum(raised, rowwise));
}

/// `log(sum(exp(a), rowwise))`, which does not overflow.
template <class A, fusion::if_formulas<A> = 0> [[nodiscard]] auto logsumexp(const A &a) {
  const auto top = max(a, rowwise);
  return select(isinf(top), top, top + log(sum(exp(a - top), rowwise)));
}

} // namespace accord
