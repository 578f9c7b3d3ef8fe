// DEFINE: %{ptx} = %{object} && accord inspect %t.o --ptx kernel_line100 > %t.ptx
// RUN: accord-cc %{ptx}
// RUN: FileCheck %s --implicit-check-not={.loc,.maxnreg,approx} < %t.ptx
// RUN: accord-cc -ffp-contract=off %{ptx}
// RUN: FileCheck %s --check-prefix=EXACT --implicit-check-not=fma < %t.ptx
// RUN: accord-cc -gpu=fastmath %{ptx}
// RUN: FileCheck %s --check-prefix=FAST < %t.ptx
// RUN: accord-cc -gpu=lineinfo,maxregcount:40 %{ptx}
// RUN: FileCheck %s --check-prefix=TUNED < %t.ptx

// CHECK: fma.rn.f32
// CHECK: div.rn.f32

// Without `.rn`, the assembler could still fuse the two.
// EXACT: mul.rn.f32
// EXACT: add.rn.f32

// FAST: div.{{approx|full}}

// TUNED: .maxnreg 40
// TUNED: .loc {{[0-9]+}} 101
// TUNED: .file {{.*}}flags.c

void kernel(float *a, float x, int n) {
#line 99
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] = x / (a[i] * x + 1);
}
