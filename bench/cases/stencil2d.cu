#include "../twin.cuh"
#include "stencil2d.h"

// Each thread walks down a strip of `Rows` rows, keeping its column's values in registers.
template <int Rows>
__global__ void sweep(int n, const double *__restrict__ u, double *__restrict__ next,
                      double *largest) {
  int j = threadNumber(), first = 1 + blockIdx.y * Rows;
  double change = 0;
  if (j >= 1 && j < n - 1) {
    double above = u[(first - 1) * n + j], here = u[first * n + j];
#pragma unroll
    for (int i = first; i < first + Rows; i++)
      if (i < n - 1) {
        double below = u[(i + 1) * n + j];
        double value = 0.25 * (above + below + u[i * n + j - 1] + u[i * n + j + 1]);
        next[i * n + j] = value;
        change = fmax(change, fabs(value - here));
        above = here;
        here = below;
      }
  }
  change = reduceBlock(change, Larger());
  // Doubles that are not negative sort as their bits do.
  if (threadIdx.x == 0)
    atomicMax(reinterpret_cast<long long *>(largest), __double_as_longlong(change));
}

static void benchmark(int n, int steps) {
  double tolerance = toleranceFor(n, steps);
  DeviceArray<double> start(initial, n * n), u(n * n), next(n * n), change(1);
  while (anotherRun()) {
    u.copyFrom(start);
    require(cudaDeviceSynchronize());
    restartClock();
    sweeps = 0;
    do {
      change.clear();
      if (n > 1024)
        sweep<8><<<dim3(blocksFor(n), blocksFor(n - 2, 8)), blockSize>>>(n, u, next, change);
      else
        sweep<2><<<dim3(blocksFor(n), blocksFor(n - 2, 2)), blockSize>>>(n, u, next, change);
      u.swap(next);
      sweeps++;
    } while (change.read() > tolerance);
    u.download(grid);
  }
}
