#include "../twin.cuh"
#include "histogram.h"

static_assert(blockSize == Bins);

// Each block counts in shared memory, and each thread loads four bytes at a time.
__global__ void count(int n, const unsigned char *__restrict__ pixels, int *__restrict__ counts) {
  __shared__ int local[Bins];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = threadNumber(); i < n / 4; i += threadCount()) {
    uchar4 four = reinterpret_cast<const uchar4 *>(pixels)[i];
    atomicAdd(&local[four.x], 1);
    atomicAdd(&local[four.y], 1);
    atomicAdd(&local[four.z], 1);
    atomicAdd(&local[four.w], 1);
  }
  if (threadNumber() < n % 4)
    atomicAdd(&local[pixels[n - 1 - threadNumber()]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}

static void benchmark(int n, int steps) {
  DeviceArray<unsigned char> bytes(pixels, n);
  DeviceArray<int> bins(Bins);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++) {
      bins.clear();
      count<<<residentBlocksFor((n + 15) / 16), blockSize>>>(n, bytes, bins);
    }
    bins.download(counts);
  }
}
