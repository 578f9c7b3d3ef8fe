#include "stream.h"

static void triad(int n, double *restrict a, const double *restrict b, const double *restrict c) {
#pragma omp parallel for
#pragma acc parallel loop present(a[0 : n], b[0 : n], c[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = b[i] + scale * c[i];
}

static double sumOf(int n, const double *a) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
#pragma acc parallel loop present(a[0 : n]) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

static void benchmark(int n, int steps) {
#pragma acc data copyout(a[0 : n]) copyin(b[0 : n], c[0 : n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      triad(n, a, b, c);
    total = sumOf(n, a);
  }
}
