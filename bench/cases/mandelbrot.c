#include "mandelbrot.h"

static void draw(int n, unsigned char *picture) {
  double pitch = 2.5 / n;
#pragma omp parallel for schedule(dynamic)
#pragma acc parallel loop present(picture[0 : n * n])
  for (int row = 0; row < n; row++) {
#pragma acc loop
    for (int column = 0; column < n; column++)
      picture[row * n + column] = escapeTime(row, column, pitch);
  }
}

static void benchmark(int n, int steps) {
#pragma acc data create(picture[0 : n * n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      draw(n, picture);
#pragma acc update self(picture[0 : n * n])
  }
}
