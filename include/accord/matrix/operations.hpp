// What a formula does to one cell, and how an aggregate combines many. Each is as in NumPy.

#pragma once

#include <accord/matrix/support.hpp>

#include <cmath>
#include <limits>

// `a != a` finds a NaN in any type.
// NOLINTBEGIN(bugprone-crtp-constructor-accessibility, misc-redundant-expression)

namespace accord::fusion {

//===--- Cells --------------------------------------------------------------------------------===//

/// A part of a formula that costs this much is not computed again for each cell that uses it.
inline constexpr int costly = 8;

template <class T> using real = std::conditional_t<std::is_integral_v<T>, double, T>;

template <class T> struct placed {
  T value;
  int place;
};

/// Gives its operands their common type. `Cost` is about its number of instructions.
template <class Operation, int Cost = 1> struct promoted {
  static constexpr int cost = Cost;

  template <class... Values> auto operator()(Values... values) const {
    using T = std::common_type_t<Values...>;
    using Result = decltype(Operation::of(T(values)...));
    return std::conditional_t<std::is_same_v<Result, bool>, T, Result>(Operation::of(T(values)...));
  }
};

#define ACCORD_OPERATION(name, cost, parameters, ...)                                              \
  struct name : promoted<name, cost> {                                                             \
    template <class T> static auto of parameters { return __VA_ARGS__; }                           \
  }

namespace op {

ACCORD_OPERATION(add, 1, (T a, T b), a + b);
ACCORD_OPERATION(subtract, 1, (T a, T b), a - b);
ACCORD_OPERATION(multiply, 1, (T a, T b), a *b);
ACCORD_OPERATION(divide, costly, (T a, T b), real<T>(a) / real<T>(b));
ACCORD_OPERATION(negate, 1, (T a), -a);
ACCORD_OPERATION(less, 1, (T a, T b), a < b);
ACCORD_OPERATION(less_equal, 1, (T a, T b), a <= b);
ACCORD_OPERATION(greater, 1, (T a, T b), a > b);
ACCORD_OPERATION(greater_equal, 1, (T a, T b), a >= b);
ACCORD_OPERATION(equal, 1, (T a, T b), a == b);
ACCORD_OPERATION(not_equal, 1, (T a, T b), a != b);
ACCORD_OPERATION(both, 1, (T a, T b), a != 0 && b != 0);
ACCORD_OPERATION(either, 1, (T a, T b), a != 0 || b != 0);
ACCORD_OPERATION(is_zero, 1, (T a), a == 0);
ACCORD_OPERATION(min, 1, (T a, T b), a < b || a != a ? a : b);
ACCORD_OPERATION(max, 1, (T a, T b), a > b || a != a ? a : b);
ACCORD_OPERATION(abs, 1, (T a), std::abs(a));
ACCORD_OPERATION(sign, 1, (T a), a != a ? a : T((a > 0) - (a < 0)));
ACCORD_OPERATION(square, 1, (T a), a *a);
ACCORD_OPERATION(floor, 1, (T a), std::floor(a));
ACCORD_OPERATION(ceil, 1, (T a), std::ceil(a));
ACCORD_OPERATION(round, 1, (T a), std::rint(a));
ACCORD_OPERATION(isnan, 1, (T a), a != a);
ACCORD_OPERATION(isinf, 1, (T a), std::isinf(a));
ACCORD_OPERATION(isfinite, 1, (T a), std::isfinite(a));
ACCORD_OPERATION(sqrt, costly, (T a), std::sqrt(a));
ACCORD_OPERATION(exp, costly, (T a), std::exp(a));
ACCORD_OPERATION(expm1, costly, (T a), std::expm1(a));
ACCORD_OPERATION(log, costly, (T a), std::log(a));
ACCORD_OPERATION(log1p, costly, (T a), std::log1p(a));
ACCORD_OPERATION(log2, costly, (T a), std::log2(a));
ACCORD_OPERATION(log10, costly, (T a), std::log10(a));
ACCORD_OPERATION(sin, costly, (T a), std::sin(a));
ACCORD_OPERATION(cos, costly, (T a), std::cos(a));
ACCORD_OPERATION(tan, costly, (T a), std::tan(a));
ACCORD_OPERATION(asin, costly, (T a), std::asin(a));
ACCORD_OPERATION(acos, costly, (T a), std::acos(a));
ACCORD_OPERATION(atan, costly, (T a), std::atan(a));
ACCORD_OPERATION(sinh, costly, (T a), std::sinh(a));
ACCORD_OPERATION(cosh, costly, (T a), std::cosh(a));
ACCORD_OPERATION(tanh, costly, (T a), std::tanh(a));
ACCORD_OPERATION(erf, costly, (T a), std::erf(a));
ACCORD_OPERATION(sigmoid, costly, (T a), 1 / (1 + std::exp(-a)));
ACCORD_OPERATION(pow, costly, (T a, T b), std::pow(a, b));
ACCORD_OPERATION(atan2, costly, (T a, T b), std::atan2(a, b));

struct select {
  static constexpr int cost = 1;

  template <class Test, class A, class B>
  std::common_type_t<A, B> operator()(Test test, A a, B b) const {
    return test != 0 ? a : b;
  }
};

template <class To> struct cast {
  static constexpr int cost = 1;

  template <class T> To operator()(T a) const { return static_cast<To>(a); }
};

/// For `argmin` and `argmax` of a vector, whose tiles do not know where they are.
struct with_place {
  static constexpr int cost = 1;

  template <class T> placed<T> operator()(T value, int place) const { return {value, place}; }
};

/// A user's function. A bool that it returns becomes 0 or 1.
template <class Function> struct user {
  static constexpr int cost = costly;

  template <class... Values> auto operator()(Values... values) const {
    using Result = std::decay_t<decltype(function(values...))>;
    return std::conditional_t<std::is_same_v<Result, bool>, std::common_type_t<Values...>, Result>(
        function(values...));
  }

  [[no_unique_address]] Function function;
};

} // namespace op

#undef ACCORD_OPERATION

/// What a function has captured may be in the device's memory.
template <class Operation> inline constexpr bool runs_on_host = true;
template <class Function>
inline constexpr bool runs_on_host<op::user<Function>> = std::is_empty_v<Function>;

//===--- Aggregates ---------------------------------------------------------------------------===//
//
// Cells become states by `lift`, which `combine` joins in any order, and `finish` gives the answer.
// `fold` combines `term(0)` to `term(count - 1)` in a loop that the compiler may spread over vector
// lanes or threads.

template <class T> constexpr T highest() {
  using limits = std::numeric_limits<T>;
  return limits::has_infinity ? limits::infinity() : limits::max();
}
template <class T> constexpr T lowest() {
  return std::is_integral_v<T> ? std::numeric_limits<T>::lowest() : -highest<T>();
}

/// For those whose state is a number.
template <class T> struct plain_aggregator {
  using state = T;
  using result = T;
  static constexpr bool adds = false;
  static constexpr bool needs_a_cell = false;
  static constexpr bool needs_places = false;

  static T lift(T value, int /*place*/) { return value; }
  static T finish(T total, index /*count*/) { return total; }
};

template <class T> struct sum_of : plain_aggregator<T> {
  static constexpr const char *name = "sum";
  static constexpr bool adds = true;

  static T identity() { return 0; }
  template <class Wide> static Wide combine(Wide a, Wide b) { return a + b; }
  template <class Term> static T fold(int count, const Term &term) {
    T total = 0;
#pragma acc loop reduction(+ : total)
    for (int i = 0; i < count; ++i)
      total += term(i);
    return total;
  }
};

template <class T> struct mean_of : sum_of<T> {
  static constexpr const char *name = "mean";

  static T finish(T total, index count) { return total / static_cast<T>(count); }
};

template <class T> struct product_of : plain_aggregator<T> {
  static constexpr const char *name = "product";

  static T identity() { return 1; }
  static T combine(T a, T b) { return a * b; }
  template <class Term> static T fold(int count, const Term &term) {
    T total = 1;
#pragma acc loop reduction(* : total)
    for (int i = 0; i < count; ++i)
      total *= term(i);
    return total;
  }
};

template <class T, bool Greatest> struct extreme_of : plain_aggregator<T> {
  static constexpr const char *name = Greatest ? "max" : "min";
  static constexpr bool needs_a_cell = true;

  static T identity() { return Greatest ? lowest<T>() : highest<T>(); }
  static T combine(T a, T b) { return Greatest ? op::max::of(a, b) : op::min::of(a, b); }
  /// OpenACC's own min and max pass over a NaN.
  template <class Term> static T fold(int count, const Term &term) {
    T low = highest<T>();
    T high = lowest<T>();
    int has_nan = 0;
#pragma acc loop reduction(min : low) reduction(max : high) reduction(| : has_nan)
    for (int i = 0; i < count; ++i) {
      const T value = term(i);
      low = value < low ? value : low;
      high = value > high ? value : high;
      has_nan |= value != value ? 1 : 0;
    }
    const T found = Greatest ? high : low;
    return has_nan != 0 ? std::numeric_limits<T>::quiet_NaN() : found;
  }
};
template <class T> using min_of = extreme_of<T, false>;
template <class T> using max_of = extreme_of<T, true>;

/// The first NaN, or else the first of the extremes.
template <class T, bool Greatest> struct place_of_extreme {
  using state = placed<T>;
  using result = int;
  static constexpr const char *name = Greatest ? "argmax" : "argmin";
  static constexpr bool adds = false;
  static constexpr bool needs_a_cell = true;
  static constexpr bool needs_places = true;

  static state identity() { return {extreme_of<T, Greatest>::identity(), highest<int>()}; }
  static state lift(T value, int place) { return {value, place}; }
  static bool beats(T a, T b) { return !(Greatest ? a <= b : a >= b) && b == b; }
  static state combine(state a, state b) {
    const bool takes_b = beats(b.value, a.value) || (!beats(a.value, b.value) && b.place < a.place);
    return {takes_b ? b.value : a.value, takes_b ? b.place : a.place};
  }
  static int finish(state found, index /*count*/) { return found.place; }
  template <class Term> static state fold(int count, const Term &term) {
    state found = identity();
    for (int i = 0; i < count; ++i)
      found = combine(found, term(i));
    return found;
  }
};
template <class T, bool Greatest>
struct place_of_extreme<placed<T>, Greatest> : place_of_extreme<T, Greatest> {};
template <class T> using argmin_of = place_of_extreme<T, false>;
template <class T> using argmax_of = place_of_extreme<T, true>;

/// Takes in a cell that comes after all those in `run`, and so cannot win a tie.
template <class Aggregator, class T>
typename Aggregator::state extend(typename Aggregator::state run, T value, int place) {
  if constexpr (Aggregator::needs_places) {
    const bool wins = Aggregator::beats(value, run.value);
    return {wins ? value : run.value, wins ? place : lesser(run.place, place)};
  } else {
    return Aggregator::combine(run, value);
  }
}

/// Combines any number of short runs. A sum carries its rounding error along, as in Kahan's method,
/// which keeps a float accurate without a double, which some GPUs lack.
template <class Aggregator> struct running {
  using state = typename Aggregator::state;

  void add(state run) {
    if constexpr (Aggregator::adds && std::is_floating_point_v<state>) {
      const state mended = run - error;
      const state next = total + mended;
      error = std::isfinite(next) ? (next - total) - mended : 0;
      total = next;
    } else {
      total = Aggregator::combine(total, run);
    }
  }

  state total = Aggregator::identity();
  state error = {};
};

} // namespace accord::fusion

// NOLINTEND(bugprone-crtp-constructor-accessibility, misc-redundant-expression)
