// The pull of every body on every other, in floats.

#pragma once

#include "../bench.h"

struct Body {
  float x, y, z, mass;
};

static const float softening = 0.01F;
static struct Body *bodies;
static float *forces;

static void setUp(int n) {
  bodies = (struct Body *)randomFloats(4 * (size_t)n, 0, 1);
  forces = ALLOCATE(float, 3 * (size_t)n);
}

static void check(int n, int steps) {
  FOR_SAMPLES(i, n, 100) {
    double want[3] = {0, 0, 0};
    for (int j = 0; j < n; j++) {
      double d[] = {bodies[j].x - bodies[i].x, bodies[j].y - bodies[i].y,
                    bodies[j].z - bodies[i].z};
      double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening;
      for (int axis = 0; axis < 3; axis++)
        want[axis] += bodies[j].mass * d[axis] / (squared * sqrt(squared));
    }
    for (int axis = 0; axis < 3; axis++)
      expectNear((double)forces[3 * i + axis] / n, want[axis] / n, 1e-4);
  }
}
