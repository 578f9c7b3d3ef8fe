// Diffusion in an n x n x n block, in floats. Every tenth step tests whether enough energy is gone.

#pragma once

#include "../bench.h"

static float *initial, *field, *spare;
static int stepsTaken;

static void setUp(int n) {
  double *wave = standingWave(n);
  initial = ALLOCATE(float, (size_t)n * n * n);
  field = ALLOCATE(float, (size_t)n * n * n);
  spare = ALLOCATE(float, (size_t)n * n * n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        initial[(i * n + j) * n + k] = (float)(wave[i] * wave[j] * wave[k]);
}

static double decayOf(int n) { return 0.25 + 0.75 * cos(waveAngle(n)); }

/// The energy that is first undercut after `steps` steps, a multiple of ten.
static double targetFor(int n, int steps) {
  return pow((n - 1) / 2.0, 3) * pow(decayOf(n), 2 * (steps - 5));
}

static void check(int n, int steps) {
  double height = pow(decayOf(n), steps);
  expectNear(stepsTaken, steps, 0);
  for (int k = 0; k < n * n * n; k++)
    expectNear(field[k], height * initial[k], 1e-5);
}
