// The triad of the STREAM benchmark, which only memory limits. The result is the sum of `a`.

#pragma once

#include "../bench.h"

static const double scale = 0.4;
static double *a, *b, *c, total;

static void setUp(int n) {
  a = ALLOCATE(double, n);
  b = randomDoubles(n, 0, 1);
  c = randomDoubles(n, 0, 1);
}

static void check(int n, int steps) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    expectNear(a[i], b[i] + scale * c[i], 1e-15);
    sum += a[i];
  }
  expectNear(total, sum, 1e-10);
}
