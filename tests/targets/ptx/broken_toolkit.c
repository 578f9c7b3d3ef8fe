// RUN: rm -rf %t && mkdir -p %t/bin %t/nvvm/libdevice
// RUN: printf '#!/bin/sh\necho out of order >&2\nexit 1\n' > %t/bin/ptxas && chmod +x %t/bin/ptxas
// RUN: not accord-cc --cuda-path=%t -gpu=cc80 %{object} 2>&1 | FileCheck %s
// RUN: echo rubbish > %t/nvvm/libdevice/libdevice.10.bc
// RUN: not accord-cc --cuda-path=%t %{object} 2>&1 | FileCheck %s --check-prefix=LIBRARY

// LIBRARY: error: cannot read `{{.*}}libdevice.10.bc`: {{.*}}[library-unreadable]

double exp(double);

void kernel(double *a) {
  // CHECK: broken_toolkit.c:[[@LINE+3]]:{{.*}} error: {{.*}} sm_80 [ptxas-failed]
  // CHECK: out of order
#pragma acc parallel loop
  for (int i = 0; i < 8; i++)
    a[i] = exp(a[i]);
}
