#include "../twin.cuh"
#include "transpose.h"

constexpr int tile = 32, rowsAtOnce = 8;

// The extra column spreads a column of the tile over the banks of shared memory.
__global__ void transpose(int n, const float *__restrict__ in, float *__restrict__ out) {
  __shared__ float held[tile][tile + 1];
  int x = threadIdx.x, top = blockIdx.y * tile, left = blockIdx.x * tile;
#pragma unroll
  for (int pass = 0; pass < tile; pass += rowsAtOnce)
    if (int y = pass + threadIdx.y; top + y < n && left + x < n)
      held[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
#pragma unroll
  for (int pass = 0; pass < tile; pass += rowsAtOnce)
    if (int y = pass + threadIdx.y; left + y < n && top + x < n)
      out[(left + y) * n + top + x] = held[x][y];
}

static void benchmark(int n, int steps) {
  DeviceArray<float> from(in, n * n), to(n * n);
  dim3 blocks(blocksFor(n, tile), blocksFor(n, tile));
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      transpose<<<blocks, dim3(tile, rowsAtOnce)>>>(n, from, to);
    to.download(out);
  }
}
