#include "../twin.cuh"
#include "matrix_vector.h"

// A block for each row. It also clears `y` for the next kernel.
__global__ void alongRows(int n, const double *__restrict__ a, const double *__restrict__ x,
                          double *__restrict__ t, double *__restrict__ y) {
  int i = blockIdx.x;
  double sum = 0;
#pragma unroll 4
  for (int j = threadIdx.x; j < n; j += blockSize)
    sum += a[i * n + j] * x[j];
  sum = sumBlock(sum);
  if (threadIdx.x == 0) {
    t[i] = sum;
    y[i] = 0;
  }
}

constexpr int bandRows = 32;

// A thread for each column of each band of rows, since the columns alone would not fill the GPU.
__global__ void downColumns(int n, const double *__restrict__ a, const double *__restrict__ t,
                            double *__restrict__ y) {
  int j = threadNumber(), first = blockIdx.y * bandRows;
  if (j >= n)
    return;
  double sum = 0;
#pragma unroll 8
  for (int i = first; i < min(first + bandRows, n); i++)
    sum += a[i * n + j] * t[i];
  atomicAdd(&y[j], sum);
}

static void benchmark(int n, int steps) {
  DeviceArray<double> da(a, n * n), dx(x, n), dt(n), dy(n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++) {
      alongRows<<<n, blockSize>>>(n, da, dx, dt, dy);
      downColumns<<<dim3(blocksFor(n), blocksFor(n, bandRows)), blockSize>>>(n, da, dt, dy);
    }
    dy.download(y);
  }
}
