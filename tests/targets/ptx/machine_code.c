// REQUIRES: ptxas
// RUN: accord-cc -gpu=cc80,cc90 -gpu=lineinfo %{object}
// RUN: accord inspect %t.o | FileCheck %s

// CHECK: PTX {{.*}} sm_70
// CHECK: PTX {{.*}} sm_80
// CHECK-NEXT: machine code for sm_80: {{.*}} registers
// CHECK: PTX {{.*}} sm_90
// CHECK-NEXT: machine code for sm_90: {{.*}} registers

double sum(const double *a, int n) {
  double total = 0;
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < n; i++)
    total += a[i];
  return total;
}
