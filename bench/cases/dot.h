// A dot product whose value the host reads at every step.

#pragma once

#include "../bench.h"

static double *x, *y, product;

static void setUp(int n) {
  x = randomDoubles(n, 0, 1);
  y = randomDoubles(n, 0, 1);
}

static void check(int n, int steps) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  expectNear(product, steps * sum, 1e-10);
}
