// The product of two n x n matrices of floats.

#pragma once

#include "../bench.h"

static float *a, *b, *c;

static void setUp(int n) {
  a = randomFloats((size_t)n * n, -1, 1);
  b = randomFloats((size_t)n * n, -1, 1);
  c = ALLOCATE(float, (size_t)n *n);
}

static void check(int n, int steps) {
  FOR_SAMPLES(at, n * n, 1500) {
    double sum = 0;
    for (int k = 0; k < n; k++)
      sum += (double)a[at / n * n + k] * b[k * n + at % n];
    expectNear(c[at], sum, 3e-4);
  }
}
