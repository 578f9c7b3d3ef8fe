// Which neighbouring loops become one, and which constructs are joined so that theirs can.
// RUN: accord-cc %{object} -Minfo=accel 2>&1 | FileCheck %s --implicit-check-not='is-fused' \
// RUN:   --implicit-check-not='are-joined'

#define EACH for (int i = 0; i < n; i++)
#define LOOP _Pragma("acc parallel loop default(present)") EACH

// CHECK: :[[@LINE+4]]:{{.*}} the 3 compute constructs {{.*}}are-joined]
double joined(int n, double *a, double *b, double *c) {
  double sum = 0;
  // clang-format off
  LOOP b[i] = a[i];
  const double factor = n * 2;
  LOOP c[i] = factor * b[i];
#pragma acc parallel loop default(present) reduction(+ : sum)
  EACH sum += c[i];
  return sum;
}

// Nothing is fused here, but the host need not wait for the sum.
// CHECK: :[[@LINE+3]]:{{.*}} the 2 compute constructs {{.*}}are-joined]
void resultStays(int n, double *a) {
  double sum = 0;
#pragma acc parallel loop default(present) reduction(+ : sum)
  EACH sum += a[i];
  const double scale = 1 / sum;
  LOOP a[i] *= scale;
}

// The host needs it too, but can start the second loop first.
// CHECK: :[[@LINE+3]]:{{.*}} the 2 compute constructs {{.*}}are-joined]
double hostNeedsResult(int n, double *a) {
  double sum = 0;
#pragma acc parallel loop default(present) reduction(+ : sum)
  EACH sum += a[i];
  LOOP a[i] /= sum;
  return sum;
}

void tick(void);
void notJoined(int n, double *a, double *b) {
  LOOP b[i] = a[i];
  tick();
  LOOP a[i] = b[i];
  a[0] = 1;
  LOOP b[i] = a[i];
  LOOP a[i] = b[n - i];
}

// CHECK: :[[@LINE+5]]:{{.*}} with the loop at line [[@LINE+4]] [loop-is-fused]
void nests(int n, float *a, float *b) {
#pragma acc kernels default(present)
  {
    EACH for (int j = 0; j < n; j++) b[i * n + j] = a[i * n + j];
    EACH for (int j = 0; j < n; j++) a[i * n + j] *= b[i * n + j];
    EACH for (int j = 0; j < n; j++) b[i * n + j] = a[j * n + i];
  }
}

void notFused(int n, int *a, int *b, int *flag) {
#pragma acc parallel default(present)
  {
#pragma acc loop
    EACH *flag = 1;
#pragma acc loop
    EACH a[i] = *flag;
#pragma acc loop
    for (int i = 0; i <= n; i++) b[i] = a[i];
  }
}
