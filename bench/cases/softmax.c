#include "softmax.h"

static void softmax(int n, const float *scores, float *shares) {
#pragma omp parallel for
#pragma acc parallel loop present(scores[0 : n * n], shares[0 : n * n])
  for (int i = 0; i < n; i++) {
    float largest = -INFINITY, sum = 0;
#pragma omp simd reduction(max : largest)
#pragma acc loop reduction(max : largest)
    for (int j = 0; j < n; j++)
      largest = fmaxf(largest, scores[i * n + j]);
#pragma omp simd reduction(+ : sum)
#pragma acc loop reduction(+ : sum)
    for (int j = 0; j < n; j++) {
      shares[i * n + j] = expf(scores[i * n + j] - largest);
      sum += shares[i * n + j];
    }
    float scale = 1 / sum;
#pragma acc loop
    for (int j = 0; j < n; j++)
      shares[i * n + j] *= scale;
  }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(scores[0 : n * n]) create(shares[0 : n * n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      softmax(n, scores, shares);
#pragma acc update self(shares[0 : n * n])
  }
}
