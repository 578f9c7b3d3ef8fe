#include "moving_arrays.h"

static void addScaled(int n, float factor, const float *x, float *y) {
#pragma omp parallel for
#pragma acc parallel loop copyin(x[0 : n]) copy(y[0 : n])
  for (int i = 0; i < n; i++)
    y[i] += factor * x[i];
}

static void benchmark(int n, int steps) {
  while (anotherRun())
    for (int step = 0; step < steps; step++)
      addScaled(n, 0.5F, x, y);
}
