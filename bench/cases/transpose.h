// The transpose of an n x n matrix of floats.

#pragma once

#include "../bench.h"

static float *in, *out;

static void setUp(int n) {
  in = randomFloats((size_t)n * n, -1, 1);
  out = ALLOCATE(float, (size_t)n *n);
}

static void check(int n, int steps) {
  FOR_SAMPLES(at, n * n, 500000) { expectNear(out[at], in[at % n * n + at / n], 0); }
}
