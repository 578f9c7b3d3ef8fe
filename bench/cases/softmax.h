// The softmax of each row of an n x n matrix of floats: a maximum, a sum and a division.

#pragma once

#include "../bench.h"

static float *scores, *shares;

static void setUp(int n) {
  scores = randomFloats((size_t)n * n, -3, 3);
  shares = ALLOCATE(float, (size_t)n *n);
}

static void check(int n, int steps) {
  FOR_SAMPLES(i, n, 100) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += exp((double)scores[i * n + j]);
    for (int j = 0; j < n; j++)
      expectNear(shares[i * n + j] * sum, exp((double)scores[i * n + j]), 1e-4);
  }
}
