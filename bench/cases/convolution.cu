#include "../twin.cuh"
#include "convolution.h"

constexpr int tile = 32, rowsEach = 4, reach = tile + Width - 1;
__constant__ float constantWeights[Width * Width];

// A block holds its tile and the border in shared memory, and a thread makes four rows of a column.
__global__ void filter(int n, int pitch, const float *__restrict__ in, float *__restrict__ out) {
  __shared__ float held[reach][reach];
  int top = blockIdx.y * tile, left = blockIdx.x * tile;
  for (int k = threadIdx.y * tile + threadIdx.x; k < reach * reach; k += tile * tile / rowsEach)
    if (int y = k / reach, x = k % reach; top + y < pitch && left + x < pitch)
      held[y][x] = in[(top + y) * pitch + left + x];
  __syncthreads();
  int first = threadIdx.y * rowsEach;
  float sums[rowsEach] = {};
#pragma unroll
  for (int row = 0; row < rowsEach; row++)
#pragma unroll
    for (int k = 0; k < Width * Width; k++)
      sums[row] += constantWeights[k] * held[first + row + k / Width][threadIdx.x + k % Width];
#pragma unroll
  for (int row = 0; row < rowsEach; row++)
    if (top + first + row < n && left + threadIdx.x < n)
      out[(top + first + row) * n + left + threadIdx.x] = sums[row];
}

static void benchmark(int n, int steps) {
  DeviceArray<float> from(in, padded * padded), to(n * n);
  require(cudaMemcpyToSymbol(constantWeights, weights, sizeof constantWeights));
  dim3 blocks(blocksFor(n, tile), blocksFor(n, tile));
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      filter<<<blocks, dim3(tile, tile / rowsEach)>>>(n, padded, from, to);
    to.download(out);
  }
}
