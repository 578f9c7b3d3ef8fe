// Evaluates several formulas in one pass, or says how that would be done.

#pragma once

#include <accord/matrix/dense.hpp>

#include <cstdio>
#include <tuple>

namespace accord {

namespace fusion {

/// Holds the result of a formula that was given no target.
template <class Node, bool = Node::has_rows || Node::has_cols> struct outcome {
  [[nodiscard]] auto ask() { return request{value.as_target(), node}; }
  [[nodiscard]] auto take() { return std::make_tuple(std::move(value)); }

  Node node;
  dense<typename Node::value_type, packed_layout<Node::has_rows, Node::has_cols>, true> value{};
};

template <class Node> Node as_total(Node node, std::true_type /*is_one*/) { return node; }
template <class Node> auto as_total(Node node, std::false_type /*is_one*/) {
  return make_aggregate<max_of, each::whole>(std::move(node));
}
template <class Node> struct is_total : std::false_type {};
template <class Aggregator, class Operand>
struct is_total<aggregate<Aggregator, each::whole, Operand>> : std::true_type {};

/// Any number reaches the host as a total does: the greatest of one cell is that cell.
template <class Node> struct outcome<Node, false> {
  [[nodiscard]] auto ask() { return request{&value, as_total(node, is_total<Node>())}; }
  [[nodiscard]] auto take() { return std::make_tuple(value); }

  Node node;
  typename Node::value_type value{};
};

template <class Request> struct assignment {
  [[nodiscard]] const Request &ask() const { return asked; }
  [[nodiscard]] std::tuple<> take() const { return {}; }

  Request asked;
};

template <class Formula> auto prepare(const Formula &given) {
  return outcome<std::decay_t<decltype(given.node())>>{given.node()};
}
template <class Request> assignment<Request> prepare(const assignment<Request> &given) {
  return given;
}

template <class... Prepared> auto evaluate_with(explanation *report, Prepared &&...prepared) {
  plan whole(report);
  run_requests(whole, prepared.ask()...);
  return std::tuple_cat(prepared.take()...);
}

} // namespace fusion

/// `target = value`, for `evaluate` or `explain`.
template <class Target, class Formula, fusion::if_formula<Formula> = 0>
[[nodiscard]] auto into(Target &&target, const Formula &value) {
  const fusion::request asked{target.as_target(), value.node()};
  return fusion::assignment<std::remove_const_t<decltype(asked)>>{asked};
}

/// Evaluates formulas and assignments together, all from the values that the matrices had before.
/// It returns a tuple of the formulas' results: numbers, vectors and matrices.
template <class... Items> auto evaluate(const Items &...items) {
  static_assert(sizeof...(Items) != 0, "evaluate needs a formula");
  return fusion::evaluate_with(nullptr, fusion::prepare(items)...);
}

/// A number, a vector or a dense matrix.
template <class Formula, fusion::if_formula<Formula> = 0>
[[nodiscard]] auto eval(const Formula &value) {
  return std::get<0>(evaluate(value));
}

/// What `evaluate` would do with the same arguments. It changes no matrix.
template <class... Items> [[nodiscard]] explanation plan_of(const Items &...items) {
  explanation report;
  fusion::evaluate_with(&report, fusion::prepare(items)...);
  fusion::append(report.text, "in all: %d pass%s, %zu bytes moved, %zu bytes of temporaries\n",
                 report.passes, report.passes == 1 ? "" : "es",
                 report.bytes_read + report.bytes_written, report.temporary_bytes);
  return report;
}

/// Prints that.
template <class... Items> void explain(const Items &...items) {
  std::fputs(plan_of(items...).text.c_str(), stdout);
}

} // namespace accord
