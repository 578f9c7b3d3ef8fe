// A kernel that cannot have SPIR-V costs nothing until it is launched on an OpenCL device.
//
// REQUIRES: opencl
// RUN: accord-cc -Wall -Werror %s -o %t 2>&1 | count 0
// RUN: accord-cc -Minfo=accel -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: env ACC_DEVICE_TYPE=multicore %t
// RUN: env ACC_DEVICE_TYPE=opencl not %t 2>&1 | FileCheck %s

#include <stdio.h>

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(void) {
  long out[8];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 8; i++)
    out[i] = i;
  // CHECK: first 7
  fprintf(stderr, "first %ld\n", out[7]);

  // REMARK: :[[@LINE+4]]:{{.*}} remark: this code cannot run on an OpenCL device
  // REMARK: note: it calls a recursive function
  // CHECK: error: this loop cannot run on the OpenCL device {{.*}}: it calls a recursive function
#pragma acc parallel loop copy(out)
  for (int i = 0; i < 8; i++)
    out[i] = fibonacci((int)out[i]);

  // REMARK: :[[@LINE+3]]:{{.*}} remark: this code cannot run on an OpenCL device
  // REMARK: note: it computes with a type that OpenCL does not have, which LLVM calls `i256`
#pragma acc parallel loop copy(out)
  for (int i = 0; i < 8; i++)
    out[i] = (long)((_BitInt(256))out[i] << 200 >> (187 + out[i]));
  return out[7] != 13;
}
