#include "stencil3d.h"

static void copyField(int size, const float *from, float *to) {
#pragma omp parallel for
#pragma acc parallel loop present(from[0 : size], to[0 : size])
  for (int k = 0; k < size; k++)
    to[k] = from[k];
}

static void diffuse(int n, const float *u, float *next) {
#pragma omp parallel for collapse(2)
#pragma acc parallel loop collapse(3) present(u[0 : n * n * n], next[0 : n * n * n])
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++) {
        int at = (i * n + j) * n + k;
        next[at] = 0.25F * u[at] + 0.125F * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] +
                                             u[at - n * n] + u[at + n * n]);
      }
}

static double energyOf(int size, const float *u) {
  double energy = 0;
#pragma omp parallel for simd reduction(+ : energy)
#pragma acc parallel loop present(u[0 : size]) reduction(+ : energy)
  for (int k = 0; k < size; k++)
    energy += u[k] * u[k];
  return energy;
}

static void benchmark(int n, int steps) {
  int size = n * n * n;
  double target = targetFor(n, steps);
#pragma acc data copyin(initial[0 : size], spare[0 : size]) create(field[0 : size])
  while (anotherRun()) {
    copyField(size, initial, field);
    restartClock();
    stepsTaken = 0;
    do {
      diffuse(n, field, spare);
      diffuse(n, spare, field);
      stepsTaken += 2;
    } while (stepsTaken % 10 != 0 || energyOf(size, field) > target);
#pragma acc update self(field[0 : size])
  }
}
