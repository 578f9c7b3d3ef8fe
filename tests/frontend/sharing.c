// The class that each variable gets without a clause of its own, and the mode of each loop.
// RUN: accord-cc %{table} %s | FileCheck %s

#include <stdio.h>
static const int weights[2] = {1, 2};
int declared;
#pragma acc declare create(declared)
struct point { int x; };

void classes(int n, float *restrict a, float *onDevice, float *moved, int mapped, int counter, struct point p) {
  float scratch[4];
  int i;
#pragma acc data copy(mapped, a[0:n]) deviceptr(onDevice)
#pragma acc parallel loop private(scratch)
  for (i = 0; i < n; i++) {
    int local = weights[i % 2] + declared + mapped + p.x + sizeof moved;
    scratch[0] = a[i] = onDevice[local];
#pragma acc atomic
    counter++;
    fprintf(stderr, "step\n");
  }
  // CHECK-LABEL: parallel (classes
  // CHECK-NEXT:   {{ }}private scratch aggregate
  // CHECK-NEXT:   {{ }}private i integer
  // CHECK-NEXT:   firstprivate n integer at
  // CHECK-NEXT:   shared declared integer in-clause
  // CHECK-NEXT:   shared mapped integer in-clause
  // CHECK-NEXT:   shared p aggregate at
  // CHECK-NEXT:   firstprivate a pointer in-clause restrict
  // CHECK-NEXT:   firstprivate onDevice pointer deviceptr
  // CHECK-NEXT:   shared counter integer at
  // CHECK-NEXT: loop independent
  // CHECK-NEXT:   private i
  // CHECK-NEXT:   private scratch
  // CHECK-NEXT: atomic

#pragma acc kernels
  for (int k = 0; k < n; k++) {
    *moved++ = a[k];
#pragma acc loop gang
    for (int j = 0; j < n; j++) {}
#pragma acc loop independent
    for (int j = 0; j < n; j++) {}
  }
  // CHECK-NEXT: kernels
  // CHECK-NEXT:   shared n integer
  // CHECK-NEXT:   shared moved pointer
  // CHECK-NEXT:   firstprivate a pointer restrict
  // CHECK-NEXT: loop unmarked
  // CHECK-NEXT: loop auto gang
  // CHECK-NEXT: loop independent

#pragma acc serial loop gang
  for (int k = 0; k < n; k++) {}
  // CHECK: loop sequential gang
}

void collapsed(int n, float *a, float row, float cell) {
#pragma acc parallel loop collapse(2) private(row, cell)
  for (int i = 0; i < n; i++) {
    row = a[i];
    for (int j = 0; j < n; j++) a[j] = cell = row;
  }
  // CHECK:      loop independent (collapsed
  // CHECK-NEXT:   private row
  // CHECK-NEXT: loop independent
  // CHECK-NEXT:   private cell
}

void orphan(int n, float *a) {
  for (int i = 0; i < n; i++)
#pragma acc loop vector
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) a[j] = k;
  // CHECK-NEXT: loop independent vector (orphan
  // CHECK-NEXT: loop unmarked
  // CHECK-NOT:  loop
}
