#include "../twin.cuh"
#include "dot.h"

__global__ void dot(int n, const double *__restrict__ x, const double *__restrict__ y,
                    double *total) {
  double sum = 0;
#pragma unroll 4
  for (int i = threadNumber(); i < n; i += threadCount())
    sum += x[i] * y[i];
  addBlockTo(total, sum);
}

static void benchmark(int n, int steps) {
  DeviceArray<double> dx(x, n), dy(y, n), sum(1);
  while (anotherRun()) {
    product = 0;
    for (int step = 0; step < steps; step++) {
      sum.clear();
      dot<<<residentBlocksFor(n), blockSize>>>(n, dx, dy, sum);
      product += sum.read();
    }
  }
}
