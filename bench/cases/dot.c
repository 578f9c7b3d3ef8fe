#include "dot.h"

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
#pragma acc parallel loop present(x[0 : n], y[0 : n]) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(x[0 : n], y[0 : n])
  while (anotherRun()) {
    product = 0;
    for (int step = 0; step < steps; step++)
      product += dot(n, x, y);
  }
}
