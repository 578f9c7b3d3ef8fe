// Parallel loops around sequential ones. A CPU runs neighbouring iterations in the lanes of a
// vector, and a GPU with few threads fetches ahead; neither may touch what the program does not.

#include "check.h"

#include <complex.h>
#include <limits.h>
#include <math.h>
#include <sys/mman.h>

/// One page of ones, between two that cannot be touched.
static float *fencedPage(void) {
  char *pages = mmap(NULL, (size_t)3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_READ | PROT_WRITE);
  float *page = (float *)(pages + 4096);
  for (int i = 0; i < 1024; i++)
    page[i] = 1;
  return page;
}

TEST(guardedNeighboursAtTheEdgeOfMemory) {
  int n = opaque(1021), steps = opaque(5);
  float *low = fencedPage(), *high = fencedPage() + 3, *out = fencedPage() + 3;
#pragma acc parallel loop copyin(low[0 : n], high[0 : n]) copy(out[0 : n])
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 1; k <= steps; k++) {
      if (i >= k)
        sum += low[i - k];
      if (i + k < n)
        sum += 10 * high[i + k];
    }
    out[i] = sum;
  }
  CHECK_EACH(i, n, out[i], (i < 5 ? i : 5) + 10 * (n - 1 - i < 5 ? n - 1 - i : 5));
}

TEST(searchesOfDifferentLengths) {
  int n = opaque(301), most = 0, *steps = ZEROS(int, n);
  double *roots = ZEROS(double, n), total = 0;
#pragma acc parallel loop reduction(+ : total) reduction(max : most)
  for (int i = 0; i < n; i++) {
    double x = 0;
    int count = 0;
    for (; fabs(exp(x) - (i + 1)) > 1e-9; count++)
      x -= fmax(1 - (i + 1) * exp(-x), -1);
    roots[i] = x;
    steps[i] = count;
    total += x;
    most = count > most ? count : most;
  }
  CHECK_EACH_NEAR(i, n, roots[i], log(i + 1), 1e-8);
  CHECK_NEAR(total, lgamma(n + 1), 1e-8);
  CHECK_EQUAL(steps[0], 0);
  int want = 0;
  for (int i = 0; i < n; i++)
    want = steps[i] > want ? steps[i] : want;
  CHECK_EQUAL(most, want);
}

TEST(variableThatOnlyOneBranchSets) {
  int n = opaque(64), steps = opaque(9), *a = counting(n), *b = ZEROS(int, n), *c = ZEROS(int, n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int k = 0; k < steps; k++) {
      int kept, step = a[k], isOdd = a[i] & 1;
      if (isOdd)
        b[i] += 1;
      else
        kept = step;
      if (a[i] % 3 != 0) {
        c[i] += 1;
        if (!isOdd) {
          c[i] += kept;
          b[i] -= 1;
        }
      }
    }
  CHECK_EACH(i, n, c[i], i % 3 == 0 ? 0 : i % 2 != 0 ? 9 : 9 + 36);
}

TEST(loopWithTwoWaysIn) {
  int n = opaque(100), *a = counting(n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int left = a[i], steps = 0;
    if (left % 2 != 0)
      goto odd;
  even:
    steps += 2;
    if (left-- == 0)
      goto done;
  odd:
    steps += 5;
    if (left-- > 0)
      goto even;
  done:
    a[i] = steps;
  }
  CHECK_EACH(i, n, a[i], i % 2 != 0 ? 7 * (i + 1) / 2 : 7 * i / 2 + 2);
}

TEST(sweepsDownColumns) {
  int n = opaque(45), rows = opaque(70), *a = counting(2 * rows * n), *b = a + rows * n;
#pragma acc parallel loop copy(a[0 : 2 * rows * n])
  for (int j = 0; j < n; j++)
    for (int i = 1; i < rows; i++) {
      a[i * n + j] = a[(i - 1) * n + j] + 1;
      b[i * n + j] += a[i * n + j];
    }
  CHECK_EACH(i, rows * n, a[i], i / n + i % n);
  CHECK_EACH(i, rows * n, b[i], rows * n + i + (i < n ? 0 : a[i]));
}

TEST(moreLoopsThanAGridHasAxes) {
  int n = opaque(20), steps = opaque(50), *a = counting(steps * n);
  long total = 0;
#pragma acc parallel loop collapse(4) reduction(+ : total)
  for (int part = 0; part < 3; part++)
    for (int z = 0; z < n; z++)
      for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
          int last = 0;
          for (int k = 0; k < steps; k++)
            last = a[k * n + x] - last;
          total += last;
        }
  CHECK_EQUAL(total, 3 * n * n * n * (steps / 2 * n));
}

// Each launch starts at the end where the one before it stopped.
TEST(longSumsAreTheSameFromEitherEnd) {
  int n = opaque(3000001);
  float *x = ZEROS(float, n), sums[3] = {0};
  for (int i = 0; i < n; i++)
    x[i] = 1 / (float)(1 + i % 1009);
#pragma acc data copyin(x[0 : n])
  for (int turn = 0; turn < 3; turn++) {
    float sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n; i++)
      sum += x[i];
    sums[turn] = sum;
  }
  CHECK_NEAR(sums[0], 22289, 1e-2);
  CHECK_EACH(i, 3, sums[i], sums[0]);
}

TEST(divisionsAtTheEndsOfTheRange) {
  static const int ends[8] = {INT_MAX, INT_MIN + 1, INT_MAX - 1, -7, 0, 1, -1, 46341};
  int n = opaque(128), turns = opaque(40), *a = ZEROS(int, n);
  unsigned *got = ZEROS(unsigned, n), *want = ZEROS(unsigned, n);
  for (int i = 0; i < n; i++)
    a[i] = i < 64 ? ends[i % 8] : INT_MIN + i * 65537;
#define DIVIDE(out)                                                                                \
  for (int i = 0; i < n; i++) {                                                                    \
    unsigned mixed = 0;                                                                            \
    for (int k = 0, top = a[i], bottom = a[n - 1 - i]; k < turns; k++, bottom /= 2)                \
      if (bottom != 0)                                                                             \
        mixed = 31 * mixed + (unsigned)(top / bottom) + 3U * (unsigned)(top % bottom) +            \
                (unsigned)top / (unsigned)bottom + 5 * ((unsigned)top % (unsigned)bottom);         \
    (out)[i] = mixed;                                                                              \
  }
  DIVIDE(want)
#pragma acc parallel loop copyin(a[0 : n])
  DIVIDE(got)
  CHECK_EACH(i, n, got[i], want[i]);
}

TEST(complexNumbersInAnInnerLoop) {
  int n = opaque(100), turns = opaque(36);
  double *sizes = ZEROS(double, n), *angles = ZEROS(double, n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    // The plain formula for a product would lose this infinity.
    double complex z = i == 50 ? __builtin_complex((double)INFINITY, (double)INFINITY) : i + 1;
    for (int k = 0; k < turns; k++)
      z *= cexp(I * (0.001 * k));
    sizes[i] = cabs(z);
    angles[i] = i == 50 ? 0.63 : carg(z);
  }
  CHECK_EACH_NEAR(i, n, isinf(sizes[i]) ? -1 : sizes[i], i == 50 ? -1 : i + 1, 1e-12);
  CHECK_EACH_NEAR(i, n, angles[i], 0.63, 1e-12);
}
