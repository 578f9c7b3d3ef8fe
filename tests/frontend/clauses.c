// What each clause becomes in the table.
// RUN: accord-cc %{table} %s | FileCheck %s

#define COUNT (2 * n)
#define ON_DEVICE(clause) _Pragma(#clause)
struct cell { float *values; };
extern double unsized[];
double table[8];
#pragma acc declare create(table, unsized)
// CHECK:      declare (:[[@LINE-1]])
// CHECK-NEXT:   create table at
// CHECK-NEXT: #1

void sections(int n, float *a, float **rows, struct cell *cells, float grid[4][5], int copy, int async) {
  float fixed[10][20];
#pragma acc enter data pcopyin(readonly: a[:COUNT]), present_or_create(zero: fixed[2:][:]) copyin(copy) async(async)
  // CHECK-SAME: enter data async=%0
  // CHECK-NEXT:   copyin a[:(2*n)] at %{{[0-9]+}}[{{[^]]*}}] pointer=
  // CHECK-NEXT:   create fixed[2:][:] zero at %{{[0-9]+}}[{{[^]p]*}}][{{[^]p]*}}]{{$}}
  // CHECK-NEXT:   copyin copy at %{{[0-9]+}} bytes=
  ON_DEVICE(acc update self(rows[0:n][0:n], cells[n].values[n > 0 ? 1 : 2:n], a[3], grid) if_present)
  // CHECK-NEXT: update if-present
  // CHECK-NEXT:   host rows[0:n][0:n] at %1[%3:%4 by %5 pointers][%6:%7 by %8] pointer=%0
  // CHECK-NEXT:   host cells[n].values[n>0?1:2:n] at {{.*}} pointer=
  // CHECK-NEXT:   host a[3] at %{{[0-9]+}}[
  // CHECK-NEXT:   host grid at %{{[0-9]+}}[
#pragma acc exit data detach(cells->values, rows[n]) finalize
  // CHECK-NEXT: exit data finalize
  // CHECK-NEXT:   detach cells->values at %0 bytes=%1 pointer=%0
  // CHECK-NEXT:   detach rows[n] at %2 bytes=%3 pointer=%2
#pragma acc declare present(a)
  // CHECK-NEXT: data handle=
  // CHECK-NEXT:   present a at %1[%4:%3 by %3] pointer=%0
#pragma acc host_data use_device(a, fixed)
  // CHECK-NEXT: host_data handle=
  // CHECK-NEXT:   a pointer at %1
  // CHECK-NEXT:   fixed aggregate
  {}
}

void queues(int n) {
#pragma acc wait
  // CHECK-NEXT: wait wait-all
#pragma acc wait(devnum: 0 : queues: 1, n) async if(n)
  // CHECK-NEXT: wait if=%0 async=%4 wait=%2 wait=%3 device=%1
#pragma acc set device_type(nvidia) device_num(1) default_async(2)
  // CHECK-NEXT: set device=%0 default-async=%1 device-types=16
#pragma acc parallel loop num_gangs(2, n) self default(present) seq device_type(host) async device_type(nvidia) gang(static:*) vector(length:32)
  // CHECK-NEXT: parallel if=%0 gangs=%1 default-present
  // CHECK:      loop independent gang vector
  for (int i = 0; i < n; i++)
#pragma acc cache(readonly: table[i:1])
    table[i] = 0;
}
