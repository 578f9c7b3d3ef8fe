#include "histogram.h"

static void count(int n, const unsigned char *pixels, int *counts) {
#pragma acc parallel loop present(counts[0 : Bins])
  for (int bin = 0; bin < Bins; bin++)
    counts[bin] = 0;
#pragma omp parallel for
#pragma acc parallel loop present(pixels[0 : n], counts[0 : Bins])
  for (int i = 0; i < n; i++) {
#pragma omp atomic
#pragma acc atomic
    counts[pixels[i]]++;
  }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(pixels[0 : n]) create(counts)
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      count(n, pixels, counts);
#pragma acc update self(counts)
  }
}
