// A vibrating string of n points: thousands of time steps, each of two short loops.

#pragma once

#include "../bench.h"

static const double stiffness = 0.25;
static double *height, *speed;

static void setUp(int n) {
  height = standingWave(n);
  speed = ALLOCATE(double, n);
}

// Each run carries on from the one before.
static void check(int n, int steps) {
  double amplitude = 1, rate = 0, *wave = standingWave(n);
  for (int step = 0; step < runCount * steps; step++) {
    rate += stiffness * 2 * (cos(waveAngle(n)) - 1) * amplitude;
    amplitude += rate;
  }
  for (int i = 0; i < n; i++)
    expectNear(height[i], amplitude * wave[i], 1e-8);
}
