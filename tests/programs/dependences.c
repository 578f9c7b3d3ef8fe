// Loops that the compiler must judge for itself: `kernels`, `auto` and loops with no directive.
// Whatever it decides, the answer is that of the loop run in order.

#include "check.h"

enum { N = 20000 };

TEST(eachStepReadsTheOneBefore) {
  int *a = ZEROS(int, N);
#pragma acc kernels copy(a[0 : N])
  for (int i = 1; i < N; i++)
    a[i] = a[i - 1] + 2;
  CHECK_EACH(i, N, a[i], 2 * i);
}

TEST(eachStepReadsTheOneAfter) {
  int *a = counting(N);
#pragma acc parallel loop auto copy(a[0 : N])
  for (int i = 0; i < N - 1; i++)
    a[i] = a[i + 1];
  CHECK_EACH(i, N - 1, a[i], i + 1);
}

TEST(distanceKnownOnlyAtRunTime) {
  const int distances[] = {0, 1, 300, N / 2 - 1, N / 2};
  for (int d = 0; d < 5; d++) {
    int distance = distances[d], *a = counting(N), *want = counting(N);
#pragma acc kernels copy(a[0 : N])
    for (int i = 0; i < N / 2; i++)
      a[i + distance] = a[i] + 1;
    for (int i = 0; i < N / 2; i++)
      want[i + distance] = want[i] + 1;
    CHECK_EACH(i, N, a[i], want[i]);
  }
}

static void addOne(int *to, const int *from, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    to[i] = from[i] + 1;
}

TEST(pointersThatMayOverlap) {
  const int offsets[] = {-N / 4, -1, 0, 1, 17, N / 4 - 1, N / 4};
  for (int o = 0; o < 7; o++) {
    int *implicit = counting(N), *present = counting(N), *want = counting(N);
    int from = N / 2, to = from + offsets[o];
    addOne(implicit + to, implicit + from, N / 4);
#pragma acc data copy(present[0 : N])
    addOne(present + to, present + from, N / 4);
    for (int i = 0; i < N / 4; i++)
      want[to + i] = want[from + i] + 1;
    CHECK_EACH(i, N, implicit[i], want[i]);
    CHECK_EACH(i, N, present[i], want[i]);
  }
}

static void scale(int *restrict to, const int *restrict from, int n) {
#pragma acc kernels copyout(to[0 : n]) copyin(from[0 : n])
  for (int i = 0; i < n; i++)
    to[i] = 3 * from[i];
}

TEST(restrictedPointers) {
  int *out = ZEROS(int, N);
  scale(out, counting(N), N);
  CHECK_EACH(i, N, out[i], 3 * i);
}

TEST(vouchedLoopWithOneArrayUnderTwoNames) {
  int *a = counting(N), *same = a + opaque(0);
#pragma acc parallel loop copy(a[0 : N])
  for (int i = 0; i < N; i++) {
    a[i] = 1;
    same[i] += 2;
    a[i] *= 5;
  }
  CHECK_EACH(i, N, a[i], 15);
}

TEST(indirectWritesThatCollide) {
  int *index = counting(N), counts[16] = {0}, last[16];
  for (int i = 0; i < N; i++)
    index[i] %= 16;
#pragma acc kernels copyin(index[0 : N])
  for (int i = 0; i < N; i++) {
    counts[index[i]]++;
    last[index[i]] = i;
  }
  CHECK_EACH(k, 16, counts[k], N / 16);
  CHECK_EACH(k, 16, last[k], N - 16 + k);
}

TEST(dependenceInOneLoopOfANest) {
  int n = opaque(120), *down = ZEROS(int, n *n), *across = ZEROS(int, n *n);
#pragma acc kernels copy(down[0 : n * n], across[0 : n * n])
  {
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++)
        down[i * n + j] = down[(i - 1) * n + j] + j;
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n; j++)
        across[i * n + j] = across[i * n + j - 1] + i;
  }
  CHECK_EACH(k, n * n, down[k], k / n * (k % n));
  CHECK_EACH(k, n * n, across[k], k / n * (k % n));
}

TEST(diagonalDependence) {
  static int a[100][100];
#pragma acc kernels
  for (int i = 1; i < 100; i++)
    for (int j = 0; j < 99; j++)
      a[i][j] = a[i - 1][j + 1] + 1;
  CHECK_EACH(k, 10000, a[k / 100][k % 100], k / 100 < 99 - k % 100 ? k / 100 : 99 - k % 100);
}

TEST(rowsThatOverlapWhenThePitchIsShort) {
  for (int pitch = 0; pitch <= 64; pitch += 32) {
    int *a = ZEROS(int, 64 * 200), *want = ZEROS(int, 64 * 200), width = opaque(64);
#pragma acc kernels copy(a[0 : 64 * 200])
    for (int i = 0; i < 200; i++)
      for (int j = 0; j < width; j++)
        a[i * pitch + j] += i;
    for (int k = 0; k < 200 * 64; k++)
      want[k / 64 * pitch + k % 64] += k / 64;
    CHECK_EACH(k, 64 * 200, a[k], want[k]);
  }
}

TEST(scalarCarriedBetweenSteps) {
  int *a = counting(N), previous = -1, running = 0, *sums = ZEROS(int, N);
#pragma acc kernels copy(a[0 : N], sums[0 : N])
  {
    for (int i = 0; i < N; i++) {
      int current = a[i];
      a[i] = previous;
      previous = current;
    }
    for (int i = 0; i < N; i++) {
      running += 3;
      sums[i] = running;
    }
  }
  CHECK_EACH(i, N, a[i], i - 1);
  CHECK_EACH(i, N, sums[i], 3 * i + 3);
  CHECK_EQUAL(previous, N - 1);
}

TEST(lastValuesAreSeenAfterTheLoop) {
  int *a = counting(N), i, temporary = 0, lastMultiple = -1;
#pragma acc kernels copy(a[0 : N])
  for (i = 0; i < N; i++) {
    temporary = a[i] * 2;
    a[i] = temporary + 1;
    if (i % 777 == 0)
      lastMultiple = i;
  }
  CHECK_EACH(k, N, a[k], 2 * k + 1);
  CHECK_EQUAL(i, N);
  CHECK_EQUAL(temporary, 2 * N - 2);
  CHECK_EQUAL(lastMultiple, 777 * 25);
}

TEST(searchThatLeavesEarly) {
  int *a = counting(N), found = -1;
#pragma acc kernels copy(a[0 : N])
  for (int i = 0; i < N; i++) {
    if (a[i] * a[i] > 1000000) {
      found = i;
      break;
    }
    a[i] = 0;
  }
  CHECK_EQUAL(found, 1001);
  CHECK_EACH(i, N, a[i], i < 1001 ? 0 : i);
}

TEST(sumIntoAnArrayElement) {
  int n = opaque(40), *a = counting(n * n), *rowSums = ZEROS(int, n);
#pragma acc kernels copyin(a[0 : n * n]) copy(rowSums[0 : n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      rowSums[i] += a[i * n + j];
  CHECK_EACH(i, n, rowSums[i], 1600 * i + 780);
}

TEST(unmarkedLoopsInParallel) {
  int *a = ZEROS(int, N);
#pragma acc parallel num_gangs(1) copy(a[0 : N])
  {
    for (int i = 0; i < N; i++)
      a[i] += 1;
    for (int i = 1; i < N; i++)
      a[i] += a[i - 1];
  }
  CHECK_EACH(i, N, a[i], i + 1);
}

TEST(independentOverridesDoubt) {
  int *a = ZEROS(int, N), *index = counting(N);
#pragma acc kernels loop independent copy(a[0 : N]) copyin(index[0 : N])
  for (int i = 0; i < N; i++)
    a[N - 1 - index[i]] = i;
  CHECK_EACH(i, N, a[i], N - 1 - i);
}

TEST(guardProtectsOnlyOneOfTwoLikeStatements) {
  int *a = counting(2 * N), *b = counting(2 * N), distance = opaque(3);
#pragma acc kernels copy(a[0 : 2 * N], b[0 : 2 * N])
  for (int i = 0; i < N; i++) {
    if (i < distance)
      a[i + distance] = a[i] + 1;
    b[i + distance] = b[i] + 1;
  }
  CHECK_EACH(i, N, b[i], i % distance + i / distance);
}
