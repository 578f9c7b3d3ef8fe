// Every reduction operator on every arithmetic type, against the same loop on the host.

#include "check.h"
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>

// The values keep to one side of zero for min and max, so a wrong starting value shows.
template <class T> struct Totals {
  T sum = 3, product = 2, most = std::numeric_limits<T>::lowest();
  T least = std::numeric_limits<T>::max(), all = 1, notAll = 1, any = 0, none = 0;
};

template <class T> static T mostTerm(int i) {
  return std::is_signed_v<T> ? T(-5 - i % 97) : T(i % 97);
}

template <class T> static void arithmetic(int n) {
  Totals<T> want;
  T sum = want.sum, product = want.product, most = want.most, least = want.least;
  T all = want.all, notAll = want.notAll, any = want.any, none = want.none;
  auto step = [](int i, T &sum, T &product, T &most, T &least, T &all, T &notAll, T &any, T &none) {
    sum += T(i % 100 == 7);
    product *= T(i % 1000 == 1 ? 2 : 1);
    most = mostTerm<T>(i) > most ? mostTerm<T>(i) : most;
    least = T(9 + i % 89) < least ? T(9 + i % 89) : least;
    all = all && i >= 0;
    notAll = notAll && i != 2777;
    any = any || i == 3001;
    none = none || i < 0;
  };
#pragma acc parallel loop reduction(+ : sum) reduction(* : product) reduction(max : most)          \
    reduction(min : least) reduction(&& : all, notAll) reduction(|| : any, none)
  for (int i = 0; i < n; i++)
    step(i, sum, product, most, least, all, notAll, any, none);
  for (int i = 0; i < n; i++)
    step(i, want.sum, want.product, want.most, want.least, want.all, want.notAll, want.any,
         want.none);
  CHECK_EQUAL(sum, want.sum);
  CHECK_EQUAL(product, want.product);
  CHECK_EQUAL(most, want.most);
  CHECK_EQUAL(least, want.least);
  CHECK_EQUAL(all, want.all);
  CHECK_EQUAL(notAll, want.notAll);
  CHECK_EQUAL(any, want.any);
  CHECK_EQUAL(none, want.none);
}

template <class T> static void bitwise() {
  constexpr T high = T(T(1) << (8 * sizeof(T) - 2));
  T anded = T(~T(1)), ored = 1, xored = 1;
#pragma acc parallel loop reduction(& : anded) reduction(| : ored) reduction(^ : xored)
  for (int i = 0; i < 3333; i++) {
    anded &= i == 2000 ? T(~high) : T(~T(0));
    ored |= i == 3000 ? high : T(4);
    xored ^= high;
  }
  CHECK_EQUAL(anded, T(~(high | 1)));
  CHECK_EQUAL(ored, high | 5);
  CHECK_EQUAL(xored, high | 1);
}

template <class T> static void everyOperator() {
  for (int n : {0, 1, 4500})
    arithmetic<T>(opaque(n));
  if constexpr (std::is_integral_v<T>)
    bitwise<T>();
}

TEST(signedChar) { everyOperator<int8_t>(); }
TEST(unsignedShort) { everyOperator<uint16_t>(); }
TEST(signedInt) { everyOperator<int32_t>(); }
TEST(unsignedInt) { everyOperator<uint32_t>(); }
TEST(signedLong) { everyOperator<int64_t>(); }
TEST(unsignedLong) { everyOperator<uint64_t>(); }
TEST(singlePrecision) { everyOperator<float>(); }
TEST(doublePrecision) { everyOperator<double>(); }

TEST(booleans) {
  bool all = true, any = false, added = false, odd = false, least = true;
#pragma acc parallel loop reduction(&& : all) reduction(|| : any) reduction(+ : added)             \
    reduction(^ : odd) reduction(min : least)
  for (int i = 0; i < 1024; i++) {
    all = all && i < 1024;
    any = any || i == 1023;
    added += true;
    odd ^= i > 0;
    least = least && i != 500;
  }
  CHECK(all && any && odd && !least);
  CHECK_EQUAL(added, 1);
}

TEST(unsignedValuesWithTheTopBitSet) {
  uint32_t most = 0;
  uint64_t least = UINT64_MAX;
#pragma acc parallel loop reduction(max : most) reduction(min : least)
  for (uint32_t i = 1; i < 4096; i++) {
    most = i << 20 > most ? i << 20 : most;
    least = uint64_t(i) << 52 < least ? uint64_t(i) << 52 : least;
  }
  CHECK_EQUAL(most, 4095U << 20);
  CHECK_EQUAL(least, uint64_t(1) << 52);
}

TEST(infinitiesSurvive) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double most = -infinity, least = infinity;
  int never = opaque(-1);
#pragma acc parallel loop reduction(max : most) reduction(min : least)
  for (int i = 0; i < 1000; i++)
    if (i == never)
      most = least = 0;
  CHECK_EQUAL(most, -infinity);
  CHECK_EQUAL(least, infinity);
}
