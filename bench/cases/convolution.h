// An n x n picture of floats through a 7 x 7 filter. The input has a border for the filter's reach.

#pragma once

#include "../bench.h"

enum { Width = 7 };
static float *in, *weights, *out;
static int padded;

static void setUp(int n) {
  padded = n + Width - 1;
  in = randomFloats((size_t)padded * padded, 0, 1);
  weights = randomFloats((size_t)Width * Width, -1, 1);
  out = ALLOCATE(float, (size_t)n *n);
}

static void check(int n, int steps) {
  FOR_SAMPLES(at, n * n, 100000) {
    double sum = 0;
    for (int k = 0; k < Width * Width; k++)
      sum += (double)weights[k] * in[(at / n + k / Width) * padded + at % n + k % Width];
    expectNear(out[at], sum, 1e-5);
  }
}
