#include "convolution.h"

static void filter(int n, int pitch, const float *restrict in, const float *restrict weights,
                   float *restrict out) {
#pragma omp parallel for
#pragma acc kernels present(in[0 : pitch * pitch], weights[0 : Width * Width], out[0 : n * n])
#pragma acc loop independent collapse(2)
  for (int i = 0; i < n; i++)
#pragma omp simd
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int y = 0; y < Width; y++)
        for (int x = 0; x < Width; x++)
          sum += weights[y * Width + x] * in[(i + y) * pitch + j + x];
      out[i * n + j] = sum;
    }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(in[0 : padded * padded], weights[0 : Width * Width]) create(out[0 : n * n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      filter(n, padded, in, weights, out);
#pragma acc update self(out[0 : n * n])
  }
}
