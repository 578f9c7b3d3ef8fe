// The CPU cuts a loop at the places where a test on its counter changes, or a quotient does. Each
// formula runs over every mix of awkward ranges and operands, beside the same loop with no directive.
// DEVICES: multicore
// LEVEL: -O3

#include "check.h"
#include <algorithm>
#include <limits>
#include <type_traits>

enum { Longest = 150 };

template <class T> static void compareWithSerial(const auto &formula) {
  constexpr T most = std::numeric_limits<T>::max();
  constexpr T half = std::numeric_limits<std::make_signed_t<T>>::max();
  T *got = ZEROS(T, Longest);
  // A signed formula may add the operand to the counter, so both keep clear of the type's ends.
  const T far = std::is_signed_v<T> ? most - 400 : half - 70;
  for (const T first : {T(0), T(1), T(29), T(-200), T(-40), far})
    for (const int count : {0, 1, 7, 64, int{Longest}})
      for (const T n : {T(0), T(1), T(3), T(37), T(64), T(200), T(-1), T(-33)}) {
        if (first > most - Longest)
          continue;
        const T end = first + opaque(count);
#pragma acc parallel loop
        for (T j = first; j < end; j++)
          got[j - first] = formula(j, n);
        CHECK_EACH(i, count, got[i], T(formula(T(first + i), n)));
      }
}

template <class T> static void compareFormulas() {
  compareWithSerial<T>([](T j, T n) { return n != 0 ? (j + 1) % n - (j + n - 1) % n : j; });
  compareWithSerial<T>([](T j, T n) { return n != 0 && j % n > 0 && j % n < n - 1 ? j / n : 5; });
  compareWithSerial<T>([](T j, T) { return ((j - 2) & 63) + (j + 3) % 50 + (j - 9) / 40 % 2; });
  compareWithSerial<T>([](T j, T n) { return std::min<T>(std::max<T>(j - 3, 0), n - 1); });
  compareWithSerial<T>([](T j, T n) { return std::max<T>(j + 2, n) / 2 - std::min<T>(j, 90) / 2; });
  compareWithSerial<T>([](T j, T n) {
    T at = j == 0 ? n : j - 1;
    if (at >= n)
      at = 0;
    return at + (j != n) + (2 * (j <= 4)) + (4 * (n > j - 1)) + (8 * (j > 100));
  });
  const int *table = counting(8);
  compareWithSerial<T>([table](T j, T n) {
    T sum = 0;
    if (j >= n)
      sum += table[j & 3] + 1;
    if (j - 1 > n)
      sum += table[j & 7] + 10;
    return sum;
  });
  compareWithSerial<T>([](T j, T n) {
    T sum = 0;
    for (int d = -1; d <= 1; d++)
      if (const T at = j + d; at >= T(1) && static_cast<long>(at) < static_cast<long>(n))
        sum += d + 2;
    return sum;
  });
}

TEST(ints) { compareFormulas<int>(); }

TEST(unsignedInts) { compareFormulas<unsigned>(); }

TEST(longs) { compareFormulas<long>(); }

TEST(sizes) { compareFormulas<size_t>(); }

TEST(rowsAndColumns) {
  for (const int size : {1, 2, 3, 45, 300}) {
    const int n = opaque(size);
    const int *a = counting(n * n);
    int *got = ZEROS(int, n *n);
    const auto around = [=](int i, int j) {
      int sum = 0;
      for (int y = i - 1; y <= i + 1; y++)
        for (int x = j - 1; x <= j + 1; x++)
          if (y >= 0 && y < n && x >= 0 && x < n)
            sum += a[(y * n) + x];
      return i > 0 && j < n - 1 ? sum + a[((i - 1) * n) + j + 1] : sum;
    };
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        got[(i * n) + j] = around(i, j);
    CHECK_EACH(k, n * n, got[k], around(k / n, k % n));
  }
}

TEST(reductionsAndInnerLoops) {
  const int rows = opaque(300), n = opaque(101);
  const int *a = counting(rows * n);
  long *got = ZEROS(long, rows);
  long total = 0, wanted = 0;
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < rows; i++) {
    long sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int j = 0; j <= i; j++)
      sum += a[(i * n) + ((j + i) % n)] * (j > 2 && j < i ? 2 : 1);
    got[i] = sum;
    total += sum;
  }
  for (int i = 0; i < rows; i++) {
    long sum = 0;
    for (int j = 0; j <= i; j++)
      sum += a[(i * n) + ((j + i) % n)] * (j > 2 && j < i ? 2 : 1);
    CHECK_EQUAL(got[i], sum);
    wanted += sum;
  }
  CHECK_EQUAL(total, wanted);
}
