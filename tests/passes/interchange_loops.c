// Which parallel loops move outside the sequential loop around them.
// RUN: accord-cc %{object} -Minfo=accel 2>&1 | FileCheck %s --implicit-check-not=moves-outwards

// CHECK: :[[@LINE+4]]:{{.*}}[loop-moves-outwards]
void columnSums(int n, const double *a, double *sums) {
#pragma acc kernels copyin(a[0 : n * n]) copy(sums[0 : n])
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      sums[j] += a[k * n + j];
}

// CHECK: :[[@LINE+5]]:{{.*}}[loop-moves-outwards]
// CHECK: :[[@LINE+5]]:{{.*}}[loop-moves-outwards]
void outerProducts(int n, const float *a, const float *b, float *c) {
#pragma acc kernels default(present)
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

void placesDrift(int n, double *a) {
#pragma acc kernels default(present)
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      a[j + k] *= 2;
}

void stepReadsWhatTheLastWrote(int n, double *a) {
#pragma acc kernels default(present)
  for (int k = 0; k < n; k++) {
    double pivot = a[k];
    for (int j = 0; j < n; j++)
      a[j] -= pivot;
  }
}

void lengthChanges(int n, double *a) {
#pragma acc kernels default(present)
  for (int k = 0; k < n; k++)
    for (int j = 0; j < k; j++)
      a[j] *= 2;
}

void iterationsTakeTurnsAtOnePlace(int n, double *a) {
#pragma acc kernels default(present)
  for (int k = 0; k < n; k++)
#pragma acc loop independent
    for (int j = 0; j < n; j++)
      if (j == k)
        a[0] = 2 * a[0] + j;
}

void stepWritesToo(int n, double *a, int *steps) {
#pragma acc kernels default(present)
  for (int k = 0; k < n; k++) {
    steps[0]++;
    for (int j = 0; j < n; j++)
      a[j] *= 2;
  }
}
