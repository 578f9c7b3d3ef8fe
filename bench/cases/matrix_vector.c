#include "matrix_vector.h"

static void multiplyTwice(int n, const double *a, const double *x, double *t, double *y) {
#pragma omp parallel for
#pragma acc parallel loop present(a[0 : n * n], x[0 : n], t[0 : n])
  for (int i = 0; i < n; i++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
#pragma acc loop reduction(+ : sum)
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    t[i] = sum;
  }
#pragma omp parallel for
#pragma acc parallel loop present(a[0 : n * n], t[0 : n], y[0 : n])
  for (int j = 0; j < n; j++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
#pragma acc loop reduction(+ : sum)
    for (int i = 0; i < n; i++)
      sum += a[i * n + j] * t[i];
    y[j] = sum;
  }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(a[0 : n * n], x[0 : n]) create(t[0 : n], y[0 : n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      multiplyTwice(n, a, x, t, y);
#pragma acc update self(y[0 : n])
  }
}
