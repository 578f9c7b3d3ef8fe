// A region has a second version only when its plan rests on something that each launch must check.
// RUN: accord-cc %{after}=extract 2>&1 | FileCheck %s

// CHECK-LABEL: define {{.*}} @apart.region(
// CHECK-NOT: @accord_independent
// CHECK-NOT: fallback
void apart(float *restrict a, const float *restrict b, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    a[i] = b[i + 1];
}

// CHECK-LABEL: define {{.*}} @vouchedFor.region(
// CHECK-NOT: fallback
void vouchedFor(double *a, const double *b, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] = b[i + 1];
}

// CHECK-LABEL: define {{.*}} @mayOverlap.region(
// CHECK-NOT: @accord_independent
// CHECK: @accord_bind
// CHECK: call {{.*}}fallback
void mayOverlap(float *a, const float *b, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    a[i] = b[i + 1];
}

// CHECK-LABEL: define {{.*}} @rowsMayBeShort.region(
// CHECK: @accord_bind
// CHECK: call {{.*}}fallback
void rowsMayBeShort(float *restrict a, int rows, int columns, int pitch) {
#pragma acc kernels
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      a[i * pitch + j] += 1;
}

// CHECK-LABEL: define {{.*}} @columnsMayMeet.region(
// CHECK: @accord_independent
// CHECK: call {{.*}}fallback
void columnsMayMeet(float *restrict a, int rows, int columns, int pitch) {
#pragma acc kernels
  for (int j = 0; j < columns; j++)
    for (int i = 0; i < rows; i++)
      a[i * pitch + j] += 1;
}

// CHECK-LABEL: define {{.*}} @shiftMayBeSmall.region(
// CHECK: call {{.*}}fallback
void shiftMayBeSmall(float *restrict a, int n, int shift) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    a[i] = a[i + shift] + 1;
}
