// Compute regions that hold more than one loop: sequences, time steps and plain statements.

#include "check.h"
#include <math.h>

TEST(regionWithNoLoop) {
  int in = opaque(20), out[2] = {0};
#pragma acc parallel num_gangs(1)
  out[0] += in + 1;
#pragma acc serial
  {
    int twice = 2 * out[0];
    out[1] = twice;
  }
  CHECK_EQUAL(out[0], 21);
  CHECK_EQUAL(out[1], 42);
}

// The address of such a part is a constant, which the code on both sides of the directive has.
TEST(partOfAGlobalThatTheHostHasJustUsed) {
  static struct {
    int first, second, row[20];
  } all;
  all.second = 3;
#pragma acc serial firstprivate(all)
  all.second = 9;
  CHECK_EQUAL(all.second, 3);

  int *start = all.row;
#pragma acc parallel loop copy(all)
  for (int *p = all.row; p < all.row + 20; p++)
    *p = 7;
  CHECK_EACH(i, 20, start[i], 7);
}

TEST(serialRunsInOrder) {
  int n = opaque(2000), *a = counting(n), last = 0;
#pragma acc serial loop copy(a[0 : n], last)
  for (int i = 1; i < n; i++)
    last = a[i] += a[i - 1];
  CHECK_EACH(i, n, 2 * a[i], i * (i + 1));
  CHECK_EQUAL(last, a[n - 1]);
}

TEST(laterLoopsSeeEarlierWrites) {
  int n = opaque(150001), *a = counting(n), *b = ZEROS(int, n);
#pragma acc parallel copy(a[0 : n]) create(b[0 : n])
  {
#pragma acc loop
    for (int i = 0; i < n; i++)
      b[(i + 70000) % n] = a[i];
#pragma acc loop
    for (int i = 0; i < n; i++)
      a[i] = b[n - 1 - i];
  }
  CHECK_EACH(i, n, a[i], (2 * n - 1 - i - 70000) % n);
}

TEST(scalarsCarriedFromLoopToLoop) {
  int n = opaque(1000), *a = counting(n), offset = 5;
#pragma acc parallel copy(a[0 : n])
  {
    int scale = a[3];
    offset *= 2;
#pragma acc loop
    for (int i = 4; i < n; i++)
      a[i] *= scale;
    scale += offset;
#pragma acc loop
    for (int i = 4; i < n; i++)
      a[i] += scale;
  }
  CHECK_EACH(i, n, a[i], i < 4 ? i : 3 * i + 13);
}

TEST(arrayCarriedFromLoopToLoop) {
  int out[900];
#pragma acc parallel copyout(out)
  {
    int table[3];
    for (int k = 0; k < 3; k++)
      table[k] = k ? table[k - 1] * 10 : 1;
#pragma acc loop
    for (int i = 0; i < 900; i++)
      out[i] = table[i % 3];
    table[1] = 4;
#pragma acc loop
    for (int i = 0; i < 900; i++)
      out[i] += table[1];
  }
  CHECK_EACH(i, 900, out[i], i % 3 == 0 ? 5 : i % 3 == 1 ? 14 : 104);
}

TEST(timeStepsThatSwapPointers) {
  int n = opaque(5000), steps = opaque(6), *a = counting(n), *b = ZEROS(int, n);
#pragma acc parallel copy(a[0 : n], b[0 : n])
  {
    int *from = a, *to = b;
    for (int t = 0; t < steps; t++) {
#pragma acc loop
      for (int i = 0; i < n; i++)
        to[i] = from[(i + 1) % n];
      int *old = from;
      from = to;
      to = old;
    }
  }
  CHECK_EACH(i, n, a[i], (i + 6) % n);
  CHECK_EACH(i, n, b[i], (i + 5) % n);
}

static void swapPointers(int **one, int **other) {
  int *old = *one;
  *one = *other;
  *other = old;
}

TEST(kernelsLeavesHostAddressesInThePointersThatItSets) {
  int n = opaque(500), steps = opaque(3), *a = counting(n), *b = ZEROS(int, n);
  int *from = a, *to = b, *last;
#pragma acc kernels copy(from[0 : n], to[0 : n])
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) {
      last = &to[i];
      *last = from[(i + 1) % n];
    }
    swapPointers(&from, &to);
  }
  CHECK(from == b && to == a && last == &b[n - 1]);
  CHECK_EACH(i, n, a[i], (i + 2) % n);
  CHECK_EACH(i, n, b[i], (i + 3) % n);
}

TEST(iterationUntilAReductionIsSmall) {
  int n = opaque(3000), sweeps = 0;
  double *x = ZEROS(double, n), change = 1;
  x[1234] = 1024;
#pragma acc kernels copy(x[0 : n])
  while (change > 0.1) {
    change = 0;
#pragma acc loop independent reduction(max : change)
    for (int i = 0; i < n; i++) {
      x[i] /= 2;
      change = fmax(change, x[i]);
    }
    sweeps++;
  }
  CHECK_EQUAL(sweeps, 14);
  CHECK_EQUAL(change, 0.0625);
  CHECK_EQUAL(x[1234], 0.0625);
}

TEST(breakOnAValueInDeviceMemory) {
  int a[400] = {0};
#pragma acc parallel
  for (int t = 0; t < 1000; t++) {
#pragma acc loop
    for (int i = 0; i < 400; i++)
      a[i] += i;
    if (a[399] > 2000)
      break;
  }
  CHECK_EACH(i, 400, a[i], 6 * i);
}

TEST(boundsThatChangeWithTheStep) {
  int *a = counting(4096);
#pragma acc parallel copy(a[0 : 4096])
  for (int half = 2048; half > 0; half /= 2) {
#pragma acc loop
    for (int i = 0; i < half; i++)
      a[i] += a[i + half];
  }
  CHECK_EQUAL(a[0], 4095 * 2048);
}

TEST(boundComputedByAnEarlierLoop) {
  int count[1] = {0}, out[500] = {0};
#pragma acc kernels
  {
#pragma acc loop independent
    for (int i = 0; i < 500; i++)
      if (i % 4 == 0) {
#pragma acc atomic
        count[0]++;
      }
#pragma acc loop independent
    for (int i = 0; i < count[0]; i++)
      out[i] = 1;
  }
  CHECK_EACH(i, 500, out[i], i < 125);
}

TEST(sumUsedByTheNextLoop) {
  int n = opaque(801), *a = counting(n);
#pragma acc kernels copy(a[0 : n])
  {
    int sum = 0;
    for (int i = 0; i < n; i++)
      sum += a[i];
    int mean = sum / n;
    for (int i = 0; i < n; i++)
      a[i] -= mean;
  }
  CHECK_EACH(i, n, a[i], i - 400);
}

TEST(loopChosenByACondition) {
  int a[100] = {0};
  for (int pass = 0; pass < 3; pass++) {
#pragma acc parallel
    if (pass == 1) {
#pragma acc loop
      for (int i = 0; i < 100; i++)
        a[i] *= 10;
    } else {
#pragma acc loop
      for (int i = 0; i < 100; i++)
        a[i] += i;
    }
  }
  CHECK_EACH(i, 100, a[i], 11 * i);
}

TEST(ifAndSelfRunOnTheHost) {
  int a[64] = {0}, no = opaque(0);
#pragma acc data copyin(a)
  {
#pragma acc parallel loop if (no)
    for (int i = 0; i < 64; i++)
      a[i] += 1;
#pragma acc kernels self(!no)
    for (int i = 0; i < 64; i++)
      a[i] += 2;
#pragma acc parallel loop if (!no) self(no)
    for (int i = 0; i < 64; i++)
      a[i] += 4;
  }
  CHECK_EACH(i, 64, a[i], separateMemory() ? 3 : 7);
}

TEST(clauseOperandsAreEvaluatedOnce) {
  int a[10] = {0}, calls = 0;
#pragma acc parallel loop copy(a[0 : (calls++, 10)])
  for (int i = 0; i < 10; i++)
    a[i] = i;
  CHECK_EQUAL(calls, 1);
  CHECK_EACH(i, 10, a[i], i);
}
