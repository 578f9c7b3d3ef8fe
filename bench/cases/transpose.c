#include "transpose.h"

static void transpose(int n, const float *in, float *out) {
#pragma omp parallel for
#pragma acc parallel loop collapse(2) present(in[0 : n * n], out[0 : n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      out[j * n + i] = in[i * n + j];
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(in[0 : n * n]) create(out[0 : n * n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      transpose(n, in, out);
#pragma acc update self(out[0 : n * n])
  }
}
