// An OpenCL device on the CPU runs a kernel whatever its address spaces, so they are checked here.
//
// RUN: accord-cc -c %s -o %t.o -fplugin-arg-accord-print-after=spirv 2>&1 | FileCheck %s

// CHECK-LABEL: define spir_kernel void @pointersFromMemoryAreGlobal
// CHECK-NOT: addrspace(4)
// CHECK: store float {{.*}}, ptr addrspace(1)
// CHECK-NOT: addrspace(4)
void pointersFromMemoryAreGlobal(float **rows, int n) {
#pragma acc parallel loop copy(rows[0 : n][0 : 4])
  for (int i = 0; i < n; i++)
    rows[i][i % 4] = 1;
}

// CHECK-LABEL: addrspace(3) global
// CHECK-NEXT: {{^$}}
// CHECK: define spir_kernel void @reductionsUseLocalMemory
// CHECK-NOT: addrspace(4)
// CHECK: store {{.*}}, ptr addrspace(3)
// CHECK-NOT: addrspace(4)
int reductionsUseLocalMemory(int n) {
  int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += i;
  return sum;
}

// CHECK-LABEL: define spir_kernel void @escapedVariableMakesLoadedPointersGeneric
// CHECK: addrspacecast ptr %{{.*}} to ptr addrspace(4)
// CHECK: inttoptr i64 %{{.*}} to ptr addrspace(4)
// CHECK: load i32, ptr addrspace(4)
// CHECK: store i32 {{.*}}, ptr addrspace(1)
void escapedVariableMakesLoadedPointersGeneric(int *out, int n) {
#pragma acc parallel loop copy(out[0 : n])
  for (int i = 0; i < n; i++) {
    int own = i;
    int *places[3] = {&own, &out[i], &own};
    out[i] = *places[out[i] % 3];
  }
}
