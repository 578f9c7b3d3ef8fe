// RUN: accord-cc %{object}
// RUN: accord inspect %t.o --ptx sweep_line100 > %t.ptx
// RUN: grep prefetch.global.L2 %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: accord inspect %t.o --ptx table_line200 | not grep prefetch

// A sweep asks for later rows, and loads all of this one before it stores any.
// CHECK-NOT: st.global
// CHECK: ld.global
// CHECK-NOT: st.global
// CHECK: ld.global
// CHECK-COUNT-2: st.global
void sweep(double *restrict a, double *restrict b, int n) {
#line 99
#pragma acc parallel loop
  for (int j = 0; j < n; j++) {
    double carried = 1;
#pragma nounroll
    for (int i = 0; i < n; i++) {
      a[i * n + j] *= carried;
      carried = b[i * n + j] += carried;
    }
  }
}

// Every thread reads the same table.
void table(double *restrict a, const double *restrict factors, int n) {
#line 199
#pragma acc parallel loop
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[j] = a[j] * a[j] + factors[i];
}
