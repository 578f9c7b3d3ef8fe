#include "../twin.cuh"
#include "matrix_product.h"

constexpr int tile = 32;

__global__ void multiply(int n, const float *__restrict__ a, const float *__restrict__ b,
                         float *__restrict__ c) {
  __shared__ float left[tile][tile], right[tile][tile];
  int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * tile + y, j = blockIdx.x * tile + x;
  float sum = 0;
  for (int first = 0; first < n; first += tile) {
    left[y][x] = i < n && first + x < n ? a[i * n + first + x] : 0;
    right[y][x] = j < n && first + y < n ? b[(first + y) * n + j] : 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < tile; k++)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (i < n && j < n)
    c[i * n + j] = sum;
}

static void benchmark(int n, int steps) {
  DeviceArray<float> da(a, n * n), db(b, n * n), dc(n * n);
  dim3 blocks(blocksFor(n, tile), blocksFor(n, tile));
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      multiply<<<blocks, dim3(tile, tile)>>>(n, da, db, dc);
    dc.download(c);
  }
}
