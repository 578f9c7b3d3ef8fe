#include "../twin.cuh"
#include "softmax.h"

// A block for each row, which it holds in shared memory, so memory is read once and written once.
__global__ void softmax(int n, const float *__restrict__ scores, float *__restrict__ shares) {
  extern __shared__ float row[];
  __shared__ float rowLargest, rowScale;
  float largest = -INFINITY, sum = 0;
#pragma unroll 4
  for (int j = threadIdx.x; j < n; j += blockSize) {
    row[j] = scores[blockIdx.x * n + j];
    largest = fmaxf(largest, row[j]);
  }
  largest = reduceBlock(largest, Larger());
  if (threadIdx.x == 0)
    rowLargest = largest;
  __syncthreads();
  for (int j = threadIdx.x; j < n; j += blockSize) {
    row[j] = expf(row[j] - rowLargest);
    sum += row[j];
  }
  sum = sumBlock(sum);
  if (threadIdx.x == 0)
    rowScale = 1 / sum;
  __syncthreads();
  for (int j = threadIdx.x; j < n; j += blockSize)
    shares[blockIdx.x * n + j] = row[j] * rowScale;
}

static void benchmark(int n, int steps) {
  DeviceArray<float> in(scores, n * n), out(n * n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      softmax<<<n, blockSize, n * sizeof(float)>>>(n, in, out);
    out.download(shares);
  }
}
