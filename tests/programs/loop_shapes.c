// Every way to write a countable loop, with trip counts at the edges.

#include "check.h"
#include <limits.h>
#include <stdint.h>

TEST(everyTripCountAroundABlock) {
  const int counts[] = {-3, 0, 1, 2, 31, 32, 33, 127, 128, 129, 255, 256, 257, 1025, 70001};
  for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
    int n = counts[c], size = n < 0 ? 2 : n + 2, *visits = ZEROS(int, size);
#pragma acc parallel loop copy(visits[0 : size])
    for (int i = 0; i < n; i++)
      visits[i + 1]++;
    CHECK_EACH(i, size, visits[i], i >= 1 && i <= n);
  }
}

TEST(stepsThatDoNotDivideTheRange) {
  int up[100] = {0}, down[100] = {0}, step = opaque(7);
#pragma acc parallel loop
  for (int i = 3; i <= 94; i += step)
    up[i]++;
#pragma acc parallel loop
  for (int i = 99; i >= 2; i = i - step)
    down[i]++;
  CHECK_EACH(i, 100, up[i], i % 7 == 3);
  CHECK_EACH(i, 100, down[i], i % 7 == 1 && i > 1);
}

TEST(negativeStepHeldInAVariable) {
  int visits[50] = {0}, step = opaque(-4);
#pragma acc parallel loop
  for (int i = 20; -21 < i; i = step + i)
    visits[i + 20]++;
  CHECK_EACH(i, 50, visits[i], i % 4 == 0 && i <= 40);
}

TEST(unsignedCountingDown) {
  unsigned long sum = 0;
  size_t n = opaque(777);
#pragma acc parallel loop reduction(+ : sum)
  for (size_t i = n; i > 0; --i)
    sum += i;
  CHECK_EQUAL(sum, 777 * 389);
}

TEST(notEqualAsTheCondition) {
  int visits[300] = {0}, end = opaque(290);
#pragma acc parallel loop
  for (int i = 10; i != end; i += 2)
    visits[i]++;
  CHECK_EACH(i, 300, visits[i], i >= 10 && i < 290 && i % 2 == 0);
}

TEST(notEqualWithAStepHeldInAVariable) {
  for (int step = -3; step <= 3; step += 6) {
    int visits[300] = {0}, first = opaque(150), end = first + 40 * step;
#pragma acc parallel loop
    for (int i = first; i != end; i += step)
      visits[i]++;
    CHECK_EACH(i, 300, visits[i], i % 3 == 0 && (i - first) / step >= 0 && (i - first) / step < 40);
  }
}

TEST(narrowCounterWithAStepHeldInAVariable) {
  int sum = 0, step = opaque(7);
#pragma acc parallel loop reduction(+ : sum)
  for (unsigned char i = 250; i > 10; i -= step)
    sum += i;
  CHECK_EQUAL(sum, 35 * (250 + 12) / 2);
}

TEST(narrowCounters) {
  int bytes = 0, shorts = 0;
  unsigned char lastByte = opaque(255);
#pragma acc parallel loop reduction(+ : bytes)
  for (unsigned char i = 5; i < lastByte; i++)
    bytes += i;
#pragma acc parallel loop reduction(+ : shorts)
  for (short i = -30000; i < 30000; i += 1000)
    shorts += i;
  CHECK_EQUAL(bytes, 254 * 255 / 2 - 10);
  CHECK_EQUAL(shorts, -30000);
}

TEST(rangeWiderThanItsType) {
  int trips = 0, from = opaque(INT_MIN + 5), to = opaque(INT_MAX - (1 << 24));
#pragma acc parallel loop reduction(+ : trips)
  for (int i = from; i < to; i += 1 << 24)
    trips++;
  CHECK_EQUAL(trips, 255);
}

TEST(countersAtTheTopOfTheirType) {
  uint64_t gaps = 0, top = UINT64_MAX - opaque(0);
  unsigned small = 0;
#pragma acc parallel loop reduction(+ : gaps)
  for (uint64_t i = top - 1000; i < top; i++)
    gaps += top - i;
#pragma acc parallel loop reduction(+ : small)
  for (unsigned i = UINT_MAX - 100; i <= UINT_MAX - 1; i++)
    small += UINT_MAX - i;
  CHECK_EQUAL(gaps, 500500);
  CHECK_EQUAL(small, 5050);
}

TEST(counterBeyond32Bits) {
  int64_t last = 0, end = (int64_t)opaque(1) << 40;
#pragma acc parallel loop reduction(max : last)
  for (int64_t i = -end; i < end; i += (int64_t)1 << 33)
    last = i > last ? i : last;
  CHECK_EQUAL(last, end - ((int64_t)1 << 33));
}

TEST(pointerAsTheCounter) {
  int n = opaque(500), *a = counting(n);
#pragma acc parallel loop copy(a[0 : n])
  for (int *p = a + 1; p < a + n; p += 2)
    *p = -*p;
  CHECK_EACH(i, n, a[i], i % 2 ? -i : i);
}

TEST(pointerThatWalksAnArrayVariable) {
  static double a[100];
  int n = opaque(90);
#pragma acc parallel loop
  for (double *p = a; p < a + n; p++)
    *p += 1;
  CHECK_EACH(i, 100, a[i], i < n);
}

TEST(twoVariablesAndTwoBounds) {
  int out[60] = {0}, limit = opaque(41);
#pragma acc parallel loop
  for (int i = 0, value = 9; i < limit && i < 60; ++i)
    out[i] = value;
  CHECK_EACH(i, 60, out[i], i < 41 ? 9 : 0);
}

TEST(twoCountersThatBothMove) {
  int out[64] = {0};
#pragma acc parallel loop
  for (int i = 0, j = 200; i < 64; i++, j -= 3)
    out[i] = j;
  CHECK_EACH(i, 64, out[i], 200 - 3 * i);
}

TEST(continueSwitchAndGotoInTheBody) {
  int out[400] = {0};
#pragma acc parallel loop
  for (int i = 0; i < 400; i++) {
    if (i % 5 == 0)
      continue;
    if (i % 5 == 4)
      goto store;
    int scaled = i * 2;
    switch (i % 5) {
    case 1:
      out[i] = scaled;
      break;
    case 2:
      out[i] = -scaled;
      break;
    default:
      continue;
    }
  store:
    out[i] += 1;
  }
  CHECK_EACH(i, 400, out[i], i % 5 == 1 ? 2 * i + 1 : i % 5 == 2 ? 1 - 2 * i : i % 5 == 4);
}

static int collatzSteps(long x) {
  int steps = 0;
  while (x != 1) {
    x = x % 2 ? 3 * x + 1 : x / 2;
    steps++;
  }
  return steps;
}

TEST(innerLoopsOfUnknownLength) {
  int steps[999], factor[999];
#pragma acc parallel loop copyout(steps, factor)
  for (int i = 0; i < 999; i++) {
    steps[i] = collatzSteps(i + 1);
    int d;
    for (d = 2; d < i + 2; d++)
      if ((i + 2) % d == 0)
        break;
    factor[i] = d;
  }
  CHECK_EACH(i, 999, steps[i], collatzSteps(i + 1));
  CHECK_EQUAL(factor[989], 991);
  CHECK_EQUAL(factor[897], 29);
}

TEST(innerSumWithAClosedForm) {
  long out[200];
#pragma acc parallel loop copyout(out)
  for (long i = 0; i < 200; i++) {
    long squares = 0;
    for (long k = 0; k < i; k++)
      squares += k * k;
    out[i] = squares;
  }
  CHECK_EACH(i, 200, 6 * out[i], (i - 1) * i * (2 * i - 1));
}
