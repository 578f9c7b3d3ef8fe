#include "../twin.cuh"
#include "stream.h"

__global__ void triad(int n, double *__restrict__ a, const double *__restrict__ b,
                      const double *__restrict__ c, double scale) {
  int i = threadNumber();
  if (i < n)
    a[i] = b[i] + scale * c[i];
}

__global__ void sumOf(int n, const double *__restrict__ a, double *total) {
  double sum = 0;
  for (int i = threadNumber(); i < n; i += threadCount())
    sum += a[i];
  addBlockTo(total, sum);
}

static void benchmark(int n, int steps) {
  DeviceArray<double> da(n), db(b, n), dc(c, n), sum(1);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      triad<<<blocksFor(n), blockSize>>>(n, da, db, dc, scale);
    sum.clear();
    sumOf<<<residentBlocksFor(n), blockSize>>>(n, da, sum);
    total = sum.read();
  }
  da.download(a);
}
