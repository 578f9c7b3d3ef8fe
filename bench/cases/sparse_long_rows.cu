#include "../twin.cuh"
#include "sparse_long_rows.h"

// A warp for each row.
__global__ void multiply(int n, const int *__restrict__ rowStart, const int *__restrict__ columns,
                         const double *__restrict__ values, const double *__restrict__ x,
                         double *__restrict__ y) {
  using Reduce = cub::WarpReduce<double>;
  __shared__ Reduce::TempStorage storage[blockSize / 32];
  int i = threadNumber() / 32, lane = threadIdx.x % 32;
  if (i >= n)
    return;
  double sum = 0;
  for (int k = rowStart[i] + lane, end = rowStart[i + 1]; k < end; k += 32)
    sum += values[k] * x[columns[k]];
  sum = Reduce(storage[threadIdx.x / 32]).Sum(sum);
  if (lane == 0)
    y[i] = sum;
}

static void benchmark(int n, int steps) {
  DeviceArray<int> starts(rowStart, n + 1), indices(columns, entries);
  DeviceArray<double> matrix(values, entries), dx(x, n), dy(n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      multiply<<<blocksFor(n, blockSize / 32), blockSize>>>(n, starts, indices, matrix, dx, dy);
    dy.download(y);
  }
}
