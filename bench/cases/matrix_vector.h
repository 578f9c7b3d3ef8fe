// y = A'(A x) for a dense n x n matrix: one product along the rows and one down the columns.

#pragma once

#include "../bench.h"

static double *a, *x, *t, *y;

static void setUp(int n) {
  a = randomDoubles((size_t)n * n, -1, 1);
  x = randomDoubles(n, -1, 1);
  t = ALLOCATE(double, n);
  y = ALLOCATE(double, n);
}

static void check(int n, int steps) {
  double *want = ALLOCATE(double, n);
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    for (int j = 0; j < n; j++)
      want[j] += a[i * n + j] * sum;
  }
  for (int j = 0; j < n; j++)
    expectNear(y[j], want[j], 1e-9);
}
