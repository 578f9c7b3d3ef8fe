// With no toolkit, maths comes from libclc, and nothing is left for the driver to find.
// RUN: env CUDA_HOME=none accord-cc %{object}
// RUN: accord inspect %t.o --ptx kernel_line100 --gpu sm_80 > %t.ptx
// RUN: FileCheck %s --implicit-check-not={.extern,__nv_} < %t.ptx
// RUN: %if ptxas %{ ptxas -arch=sm_80 %t.ptx -o %t.cubin %}

// CHECK: .entry kernel_line100(
// CHECK: sqrt.rn.f64

#include <math.h>

void kernel(double *a, float *b, int n) {
#line 99
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    a[i] = sqrt(a[i]) + exp(a[i]) + sin(a[i]) + erfc(a[i]);
    b[i] = logf(b[i]) + powf(b[i], 2.5F) + tanhf(b[i]);
  }
}
