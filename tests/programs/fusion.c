// Neighbouring loops and constructs give the same answers when they run as one.

#include "check.h"

#define EACH for (int i = 0; i < n; i++)

static long chain(int n, const int *a, int *b, int *c, int factor) {
  long sum = 3;
#pragma acc parallel loop present(a[0 : n], b[0 : n])
  EACH b[i] = a[i] + 1;
  factor *= 2;
#pragma acc parallel loop copyin(b[0 : n]) copy(c[0 : n]) reduction(+ : sum)
  EACH sum += c[i] += factor * b[i];
  return sum + factor;
}

TEST(chainOfConstructs) {
  int n = opaque(3000), *a = counting(n), *b = ZEROS(int, n), *c = ZEROS(int, n);
#pragma acc data copyin(a[0 : n]) copy(b[0 : n], c[0 : n])
  CHECK_EQUAL(chain(n, a, b, c, 1), 5 + (long)n * (n + 1));
  CHECK_EACH(i, n, c[i], 2 * (i + 1));
  // Now the second construct must copy.
#pragma acc data copyin(a[0 : n]) create(b[0 : n])
  CHECK_EQUAL(chain(n, a, b, c, 2), 7 + 3L * n * (n + 1));
  CHECK_EACH(i, n, c[i], 6 * (i + 1));
}

TEST(chainOverOverlappingArrays) {
  int n = opaque(3000), *all = counting(2 * n + 1), *b = ZEROS(int, n);
#pragma acc data copy(all[0 : 2 * n + 1]) create(b[0 : n])
  chain(n, all, b, all + 1, 1);
  CHECK_EACH(i, n, all[i + 1], 3 * (i + 1));
}

// The update of `x` moves into the second loop, which starts before the host has the sum.
static double advance(int n, double *x, double *p, const double *r, double step) {
  double sum = 1;
#pragma acc parallel loop default(present) reduction(+ : sum)
  EACH {
    x[i] += step * p[i];
    sum += r[i];
  }
  const double factor = sum - n;
#pragma acc parallel loop default(present)
  EACH p[i] = r[i] + factor * p[i];
  return sum;
}

TEST(resultGoesBothWays) {
  int n = opaque(5000);
  double *x = ZEROS(double, n), *p = ZEROS(double, n), *r = ZEROS(double, n);
  EACH p[i] = i, r[i] = i == 0 ? 2 : 1;
#pragma acc data copy(x[0 : n], p[0 : n], r[0 : n])
  {
    for (int turn = 0; turn < 3; turn++)
      CHECK_EQUAL(advance(n, x, p, r, turn + 1), n + 2);
    CHECK_EQUAL(advance(0, x, p, r, 1), 1);
  }
  CHECK_EACH(i, n, p[i], 8 * i + 7 * r[i]);
  CHECK_EACH(i, n, x[i], 17 * i + 11 * r[i]);
}

TEST(resultArrivesAfterLaterLoop) {
  int n = opaque(5000), *a = counting(n), *b = ZEROS(int, n), largest = n, turns = 0;
#pragma acc data copy(a[0 : n]) create(b[0 : n])
  while (largest > 0) {
    largest = 0;
#pragma acc parallel loop reduction(max : largest)
    EACH {
      b[i] = a[n - 1 - i] / 2;
      largest = b[i] > largest ? b[i] : largest;
    }
#pragma acc parallel loop
    EACH a[i] = b[i];
    turns++;
  }
  CHECK_EQUAL(turns, 13);
  CHECK_EACH(i, n, a[i], 0);
}

TEST(resultsFeedLaterLoops) {
  int n = opaque(1024);
  double *a = ZEROS(double, n), sum, largest, scale;
  EACH a[i] = i % 4;
#pragma acc data copy(a[0 : n])
  for (int step = 0; step < 2; step++) {
    sum = 512;
    largest = -1;
#pragma acc parallel loop reduction(+ : sum) reduction(max : largest)
    EACH {
      sum += a[i];
      largest = a[i] > largest ? a[i] : largest;
    }
    scale = sum / n;
#pragma acc parallel loop
    EACH a[i] = a[i] * scale + largest;
  }
  CHECK_EACH(i, n, a[i], (i % 4 * 2 + 3) * 6.5 + 9);
}

TEST(emptyLoopLeavesItsFirstValue) {
  int n = opaque(0), m = opaque(5);
  double *a = ZEROS(double, m), sum = 7;
#pragma acc data copy(a[0 : m])
  {
#pragma acc parallel loop reduction(+ : sum)
    EACH sum += a[i];
#pragma acc parallel loop
    for (int i = 0; i < m; i++)
      a[i] = sum;
  }
  CHECK_EACH(i, m, a[i], 7);
}

// Where the host shares the memory, the first loop changes what the second is given.
static void fillTwice(int n, int *a, int *b, const int *value) {
#pragma acc parallel loop present(a[0 : n])
  EACH a[i] = 4;
  const int seen = *value;
#pragma acc parallel loop present(a[0 : n], b[0 : n])
  EACH b[i] = a[i] + seen;
}

TEST(hostReadsBetweenConstructs) {
  int n = opaque(100), *a = ZEROS(int, n), *b = ZEROS(int, n), seen;
#pragma acc data create(a[0 : n]) copyout(b[0 : n])
  {
    fillTwice(n, a, b, a + 1);
    seen = a[1];
  }
  CHECK_EACH(i, n, b[i], 4 + seen);
}

TEST(hostReadsWhatARowPointerLedTo) {
  int n = opaque(100), *cells = ZEROS(int, n), *b = ZEROS(int, n), **rows = ZEROS(int *, n), seen;
  EACH rows[i] = cells + i;
  double total = 0;
#pragma acc data copyin(rows[0 : n][0 : 1]) copyout(b[0 : n])
  {
#pragma acc parallel loop reduction(+ : total)
    EACH total += rows[i][0] = 5;
    const int pivot = cells[0];
#pragma acc parallel loop
    EACH b[i] = pivot + (int)(total / (i + 1));
    seen = cells[0];
  }
  CHECK_EACH(i, n, b[i], seen + 500 / (i + 1));
}

TEST(workspaceChangesItsType) {
  int n = opaque(5000), *out = ZEROS(int, n);
  void *space = ZEROS(double, n);
  EACH((int *)space)[i] = i;
  double *room = space;
#pragma acc data copyin(room[0 : n]) copyout(out[0 : n])
  {
#pragma acc parallel loop
    EACH out[i] = ((int *)room)[i];
#pragma acc parallel loop
    EACH room[i] = 0;
  }
  CHECK_EACH(i, n, out[i], i);
}

TEST(constructsOnQueues) {
  int n = opaque(2000), *a = counting(n), *b = ZEROS(int, n);
#pragma acc data copy(a[0 : n], b[0 : n])
  for (int queue = 1; queue < 3; queue++) {
#pragma acc parallel loop async(1)
    EACH a[i] += 1;
#pragma acc parallel loop async(queue) wait(1) if (queue > 0)
    EACH b[i] += a[i];
#pragma acc wait
#pragma acc parallel loop async(queue)
    EACH a[i] += 1;
#pragma acc parallel loop async(queue)
    EACH b[i] -= a[i];
#pragma acc wait
  }
  CHECK_EACH(i, n, b[i], -2);
}

// Large enough for a GPU to start every other kernel from the far end.
TEST(directionChangesNoDigit) {
  int n = opaque(6000003);
  double *a = ZEROS(double, n), sums[3] = {0};
  unsigned char *bytes = ZEROS(unsigned char, n + 1);
  EACH a[i] = 1.0 / (1 + i), bytes[i + 1] = i % 3;
#pragma acc data copyin(a[0 : n], bytes[0 : n + 1])
  for (int turn = 0; turn < 3; turn++) {
    double sum = 0;
    long total = 0;
#pragma acc parallel loop reduction(+ : sum)
    EACH sum += a[i];
    sums[turn] = sum;
    const unsigned char *start = bytes + turn % 2;
#pragma acc parallel loop reduction(+ : total)
    EACH total += start[i];
    CHECK_EQUAL(total, turn % 2 == 0 ? n - 2 : n);
  }
  CHECK_EACH(turn, 3, sums[turn], sums[0]);
}
