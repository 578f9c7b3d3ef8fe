#include "stencil2d.h"

static void copyGrid(int n, const double *from, double *to) {
#pragma omp parallel for
#pragma acc parallel loop present(from[0 : n * n], to[0 : n * n])
  for (int k = 0; k < n * n; k++)
    to[k] = from[k];
}

static int relax(int n, double *u, double *next, double tolerance) {
  int count = 0;
  double change;
  do {
    change = 0;
#pragma omp parallel for reduction(max : change)
#pragma acc parallel loop present(u[0 : n * n], next[0 : n * n]) reduction(max : change)
    for (int i = 1; i < n - 1; i++) {
#pragma omp simd reduction(max : change)
#pragma acc loop reduction(max : change)
      for (int j = 1; j < n - 1; j++) {
        next[i * n + j] =
            0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
        change = fmax(change, fabs(next[i * n + j] - u[i * n + j]));
      }
    }
    double *old = u;
    u = next;
    next = old;
    count++;
  } while (change > tolerance);
  return count;
}

static void benchmark(int n, int steps) {
  double tolerance = toleranceFor(n, steps);
#pragma acc data copyin(initial[0 : n * n], spare[0 : n * n]) create(grid[0 : n * n])
  while (anotherRun()) {
    copyGrid(n, initial, grid);
    restartClock();
    sweeps = relax(n, grid, spare, tolerance);
#pragma acc update self(grid[0 : n * n])
  }
}
