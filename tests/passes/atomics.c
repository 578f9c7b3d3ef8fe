// RUN: accord-cc %{after}=atomics 2>&1 | FileCheck %s

int next(int);

// CHECK-LABEL: define {{.*}} @add(
// CHECK: atomicrmw add
// CHECK: atomicrmw fadd
// CHECK: atomicrmw or
// CHECK: atomicrmw f{{add|sub}} {{.*}} float
// CHECK-NOT: cmpxchg
void add(int *count, double *sum, unsigned *bits, float *rest, double x) {
#pragma acc atomic
  ++*count;
#pragma acc atomic update
  *sum = x + *sum;
#pragma acc atomic
  *bits |= 4;
#pragma acc atomic
  *rest -= (float)x;
}

// CHECK-LABEL: define {{.*}} @multiply(
// CHECK-NOT: atomicrmw
// CHECK: cmpxchg
void multiply(double *product, double x) {
#pragma acc atomic
  *product *= x;
}

// CHECK-LABEL: define {{.*}} @subtractFrom(
// CHECK-NOT: atomicrmw
// CHECK: cmpxchg
void subtractFrom(int *x, int y) {
#pragma acc atomic
  *x = y - *x;
}

// The call is not repeated when another thread gets in between.
// CHECK-LABEL: define {{.*}} @operandRunsOnce(
// CHECK: call {{.*}} @next(
// CHECK: load atomic
// CHECK-NOT: @next(
// CHECK: cmpxchg
// CHECK-NOT: @next(
void operandRunsOnce(int *x) {
#pragma acc atomic
  *x *= next(1);
}

// CHECK-LABEL: define {{.*}} @exchange(
// CHECK: load atomic
// CHECK: store atomic
// CHECK: atomicrmw xchg
// CHECK: atomicrmw add
// CHECK-NOT: cmpxchg
int exchange(int *x, int a, int b) {
#pragma acc atomic read
  a = *x;
#pragma acc atomic write
  *x = b;
#pragma acc atomic capture
  {
    b = *x;
    *x = a;
  }
#pragma acc atomic capture
  a = (*x)++;
  return a + b;
}
