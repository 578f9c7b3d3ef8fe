#include "../twin.cuh"
#include "stencil3d.h"

constexpr int planes = 4;

// Each thread walks through a few planes, keeping its column's values in registers.
__global__ void diffuse(int n, const float *__restrict__ u, float *__restrict__ next) {
  int k = threadNumber(), j = blockIdx.y * blockDim.y + threadIdx.y;
  int first = 1 + blockIdx.z * planes, at = (first * n + j) * n + k;
  if (k < 1 || k >= n - 1 || j < 1 || j >= n - 1)
    return;
  float behind = u[at - n * n], here = u[at];
#pragma unroll
  for (int i = first; i < first + planes; i++, at += n * n)
    if (i < n - 1) {
      float ahead = u[at + n * n];
      next[at] =
          0.25F * here + 0.125F * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + behind + ahead);
      behind = here;
      here = ahead;
    }
}

__global__ void energyOf(int size, const float *__restrict__ u, double *total) {
  double energy = 0;
#pragma unroll 4
  for (int k = threadNumber(); k < size; k += threadCount())
    energy += u[k] * u[k];
  addBlockTo(total, energy);
}

static void benchmark(int n, int steps) {
  int size = n * n * n;
  double target = targetFor(n, steps);
  DeviceArray<float> start(initial, size), u(size), next(size);
  DeviceArray<double> energy(1);
  dim3 block(64, 4), blocks(blocksFor(n, 64), blocksFor(n, 4), blocksFor(n - 2, planes));
  while (anotherRun()) {
    u.copyFrom(start);
    require(cudaDeviceSynchronize());
    restartClock();
    stepsTaken = 0;
    do {
      for (int step = 0; step < 10; step++, stepsTaken++) {
        diffuse<<<blocks, block>>>(n, u, next);
        u.swap(next);
      }
      energy.clear();
      energyOf<<<residentBlocksFor(size), blockSize>>>(size, u, energy);
    } while (energy.read() > target);
    u.download(field);
  }
}
