#include "../twin.cuh"
#include "short_steps.h"

__global__ void accelerate(int n, const double *__restrict__ height, double *__restrict__ speed,
                           double stiffness) {
  int i = threadNumber();
  if (i >= 1 && i < n - 1)
    speed[i] += stiffness * (height[i - 1] - 2 * height[i] + height[i + 1]);
}

__global__ void move(int n, double *__restrict__ height, const double *__restrict__ speed) {
  int i = threadNumber();
  if (i >= 1 && i < n - 1)
    height[i] += speed[i];
}

static void benchmark(int n, int steps) {
  DeviceArray<double> heights(height, n), speeds(speed, n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++) {
      accelerate<<<blocksFor(n), blockSize>>>(n, heights, speeds, stiffness);
      move<<<blocksFor(n), blockSize>>>(n, heights, speeds);
    }
    heights.download(height);
  }
}
