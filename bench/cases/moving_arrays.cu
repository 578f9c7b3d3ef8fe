#include "../twin.cuh"
#include "moving_arrays.h"

__global__ void addScaled(int n, float factor, const float *__restrict__ x, float *__restrict__ y) {
  int i = threadNumber();
  if (i < n)
    y[i] += factor * x[i];
}

// The device's buffers are kept from call to call.
static void benchmark(int n, int steps) {
  DeviceArray<float> dx(n), dy(n);
  while (anotherRun())
    for (int step = 0; step < steps; step++) {
      dx.upload(x);
      dy.upload(y);
      addScaled<<<blocksFor(n), blockSize>>>(n, 0.5F, dx, dy);
      dy.download(y);
    }
}
