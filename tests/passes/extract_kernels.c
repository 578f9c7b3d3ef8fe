// Each outermost parallel loop is a kernel, and so is other code that touches the device's memory.
// RUN: accord-cc -acc=multicore %{object}
// RUN: accord inspect %t.o | FileCheck %s --implicit-check-not=extract_kernels.c:

void twoLoops(double *restrict a, int n) {
#pragma acc parallel
  {
    // CHECK: extract_kernels.c:[[@LINE+2]], in twoLoops
#pragma acc loop
    for (int i = 0; i < n; i++)
      a[i] = i;
    // Arithmetic between loops needs no kernel.
    const int half = n / 2;
    // CHECK: extract_kernels.c:[[@LINE+2]], in twoLoops
#pragma acc loop
    for (int i = 0; i < half; i++)
      a[i] += a[n - 1 - i];
  }
}

void steps(double *restrict a, int n) {
#pragma acc parallel
  for (int step = 0; step < 100; step++) {
    // CHECK: extract_kernels.c:[[@LINE+2]], in steps
#pragma acc loop
    for (int i = 1; i < n; i++)
      a[i] += step;
    // CHECK: extract_kernels.c:[[@LINE+1]], in steps
    a[0] = a[n - 1];
  }
}

void serial(double *restrict a, int n) {
  // CHECK: extract_kernels.c:{{[0-9]+}}, in serial
#pragma acc serial
  {
    for (int i = 0; i < n; i++)
      a[i] = i;
    for (int i = 0; i < n; i++)
      a[i] += a[n - 1 - i];
  }
}

void empty(void) {
#pragma acc parallel
  ;
}
