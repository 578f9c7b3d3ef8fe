// Which loops get a kernel that runs many time steps at once.
// RUN: accord-cc %{object} -Minfo=accel 2>&1 | FileCheck %s --implicit-check-not='are-tiled'
// RUN: accord-cc %{object} -Minfo=accel -acc=multicore 2>&1 | not grep are-tiled

#include <math.h>

#define INNER for (int i = 1; i < n - 1; i++)
#define LOOP _Pragma("acc parallel loop default(present)") INNER
#define PLANE _Pragma("acc parallel loop collapse(2) default(present)") INNER for (int j = 1; j < n - 1; j++)

// clang-format off
// CHECK-DAG: :[[@LINE+4]]:{{.*}}are-tiled]
void inRegion(int n, int steps, float *a, float *b, const float *table) {
#pragma acc kernels default(present)
  for (int step = 0; step < steps; step++) {
    INNER b[i] += a[i - 1] + table[i % 3];
    INNER a[i] += b[i + 1];
  }
}

// The caller may swap the arrays.
// CHECK-DAG: :[[@LINE+2]]:{{.*}}are-tiled]
void oneSweep(int n, const double *a, double *b) {
  PLANE b[i * n + j] = a[(i - 1) * n + j] + a[i * n + j + 1];
}

void noNeighbours(int n, float *a, const float *b) { LOOP a[i] += b[i]; }
void cannotSwap(int n, double *a, const float *b) { LOOP a[i] = b[i + 1]; }
void tooFar(int n, float *a, const float *b) { LOOP a[i] = b[i - 9] + b[i + 9]; }
void leavesGaps(int n, float *a, const float *b) { LOOP a[2 * i] = b[2 * i + 1]; }
void writesNeighbour(int n, float *a, float *b, const float *c) { LOOP a[i] = b[i + 1] = c[i - 1]; }
void callsMaths(int n, float *a, const float *b) { LOOP a[i] = expf(b[i + 1]); }
void computesMuch(int n, double *a, const double *b) { PLANE a[i * n + j] = sqrt(b[i * n + j + 1]) / (1 + 1 / b[i * n + j]); }

float reduces(int n, float *a, const float *b) {
  float sum = 0;
#pragma acc parallel loop default(present) reduction(+ : sum)
  INNER sum += a[i] = b[i + 1];
  return sum;
}

void readsAfarWhatItWrites(int n, int steps, float *a, float *b) {
#pragma acc kernels default(present)
  for (int step = 0; step < steps; step++) {
    INNER b[i] += a[i - 1];
    INNER a[i] += b[i + 1] + b[0];
  }
}
