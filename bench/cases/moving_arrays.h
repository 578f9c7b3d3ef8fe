// A function that takes its arrays from the host and returns its result there, at every call.

#pragma once

#include "../bench.h"

static float *x, *y;

static void setUp(int n) {
  x = randomFloats(n, 0, 1);
  y = ALLOCATE(float, n);
}

// Each run carries on from the one before.
static void check(int n, int steps) {
  for (int i = 0; i < n; i++)
    expectNear(y[i], 0.5 * x[i] * runCount * steps, 2e-4);
}
