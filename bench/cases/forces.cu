#include "../twin.cuh"
#include "forces.h"

constexpr int tile = 128;

// A thread for each body. The others pass through shared memory, padded with bodies of no mass.
__global__ void attract(int n, const float4 *__restrict__ bodies, float *__restrict__ forces,
                        float softening) {
  __shared__ float4 others[tile];
  int i = threadNumber();
  float4 self = bodies[min(i, n - 1)];
  float fx = 0, fy = 0, fz = 0;
  for (int first = 0; first < n; first += tile) {
    others[threadIdx.x] = first + threadIdx.x < n ? bodies[first + threadIdx.x] : float4{};
    __syncthreads();
#pragma unroll 16
    for (float4 other : others) {
      float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
      float pull = other.w * inverse * inverse * inverse;
      fx += pull * dx;
      fy += pull * dy;
      fz += pull * dz;
    }
    __syncthreads();
  }
  if (i < n) {
    forces[3 * i] = fx;
    forces[3 * i + 1] = fy;
    forces[3 * i + 2] = fz;
  }
}

static void benchmark(int n, int steps) {
  DeviceArray<float4> all(reinterpret_cast<float4 *>(bodies), n);
  DeviceArray<float> result(3 * n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      attract<<<blocksFor(n, tile), tile>>>(n, all, result, softening);
    result.download(forces);
  }
}
