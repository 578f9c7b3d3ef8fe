// Jacobi sweeps over an n x n grid, until no point changes by more than a tolerance.

#pragma once

#include "../bench.h"

static double *initial, *grid, *spare, *wave;
static int sweeps;

static void setUp(int n) {
  wave = standingWave(n);
  initial = ALLOCATE(double, (size_t)n *n);
  grid = ALLOCATE(double, (size_t)n *n);
  spare = ALLOCATE(double, (size_t)n *n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      initial[i * n + j] = wave[i] * wave[j];
}

/// The tolerance that is met after `steps` sweeps, an even number.
static double toleranceFor(int n, int steps) {
  double peak = 0, decay = cos(waveAngle(n));
  for (int i = 0; i < n; i++)
    peak = fmax(peak, wave[i] * wave[i]);
  return peak * (1 - decay) * pow(decay, steps - 1.5);
}

static void check(int n, int steps) {
  double height = pow(cos(waveAngle(n)), steps);
  expectNear(sweeps, steps, 0);
  for (int k = 0; k < n * n; k++)
    expectNear(grid[k], height * initial[k], 1e-11);
}
