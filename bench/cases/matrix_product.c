#include "matrix_product.h"

static void multiply(int n, const float *a, const float *b, float *c) {
#pragma omp parallel for
#pragma acc parallel loop collapse(2) present(a[0 : n * n], b[0 : n * n], c[0 : n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(a[0 : n * n], b[0 : n * n]) create(c[0 : n * n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      multiply(n, a, b, c);
#pragma acc update self(c[0 : n * n])
  }
}
