// A kernel asks of its device only what it uses.
//
// REQUIRES: spirv-val
// RUN: accord-cc -c %s -o %t.o
// RUN: accord inspect %t.o --spirv floats_line13 | spirv-dis | FileCheck %s --check-prefix=FLOAT \
// RUN:   --implicit-check-not={Float64,Int64Atomics,GenericPointer,OpExtension}
// RUN: accord inspect %t.o --spirv doubles_line22 | spirv-dis | FileCheck %s --check-prefix=DOUBLE \
// RUN:   --implicit-check-not={GenericPointer,OpExtension}

// FLOAT: OpAtomicCompareExchange
void floats(float *sums, int n) {
#pragma acc parallel loop copy(sums[0 : 4])
  for (int i = 0; i < n; i++)
#pragma acc atomic
    sums[i % 4] += 1;
}

// DOUBLE-DAG: OpCapability Float64
// DOUBLE-DAG: OpCapability Int64Atomics
void doubles(double *sums, int n) {
#pragma acc parallel loop copy(sums[0 : 4])
  for (int i = 0; i < n; i++)
#pragma acc atomic
    sums[i % 4] += 1;
}
