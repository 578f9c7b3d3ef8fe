#include "../twin.cuh"
#include "sparse_short_rows.h"

// A thread for each row.
__global__ void multiply(int n, const int *__restrict__ rowStart, const int *__restrict__ columns,
                         const double *__restrict__ values, const double *__restrict__ x,
                         double *__restrict__ y) {
  int i = threadNumber();
  if (i >= n)
    return;
  double sum = 0;
  for (int k = rowStart[i], end = rowStart[i + 1]; k < end; k++)
    sum += values[k] * x[columns[k]];
  y[i] = sum;
}

static void benchmark(int n, int steps) {
  DeviceArray<int> starts(rowStart, n + 1), indices(columns, entries);
  DeviceArray<double> matrix(values, entries), dx(x, n), dy(n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      multiply<<<blocksFor(n), blockSize>>>(n, starts, indices, matrix, dx, dy);
    dy.download(y);
  }
}
