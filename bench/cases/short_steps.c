#include "short_steps.h"

static void vibrate(int n, int steps, double *restrict height, double *restrict speed) {
#pragma omp parallel
#pragma acc kernels present(height[0 : n], speed[0 : n])
  for (int step = 0; step < steps; step++) {
#pragma omp for
    for (int i = 1; i < n - 1; i++)
      speed[i] += stiffness * (height[i - 1] - 2 * height[i] + height[i + 1]);
#pragma omp for
    for (int i = 1; i < n - 1; i++)
      height[i] += speed[i];
  }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(height[0 : n], speed[0 : n])
  while (anotherRun()) {
    vibrate(n, steps, height, speed);
#pragma acc update self(height[0 : n])
  }
}
