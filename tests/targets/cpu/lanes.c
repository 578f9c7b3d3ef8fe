// An outer loop fills the vector lanes when the loops inside it cannot.
// RUN: accord-cc -O2 -acc=multicore -S -emit-llvm %s -o %t.ll
// RUN: grep ^define %t.ll | FileCheck %s --implicit-check-not=.lanes
// DEFINE: %{show} = llvm-extract %t.ll -S -o - --rfunc
// RUN: %{show} '^columns_line.*v3.lanes' | grep 'masked.load.v32f32'
// RUN: %{show} '^columns_line.*v4.lanes' | grep 'masked.load.v64f32'
// RUN: %{show} '^search_line.*v3.lanes' | grep '@_ZGVdN4v_cos'
// RUN: %{show} '^search_line.*v4.lanes' | grep '@_ZGVeN8v_cos'

// CHECK-COUNT-2: @columns_line{{[0-9]+.x86-64-v[34]}}.lanes
// CHECK-COUNT-2: @search_line{{[0-9]+.x86-64-v[34]}}.lanes
// CHECK-COUNT-2: @inOrder_line{{[0-9]+.x86-64-v[34]}}.lanes
// CHECK-COUNT-2: @divisors_line{{[0-9]+.x86-64-v[34]}}.lanes
// CHECK-COUNT-2: @escapes_line{{[0-9]+.x86-64-v[34]}}.lanes

#include <complex.h>
#include <math.h>

void columns(const float *restrict a, float *restrict sums, int n) {
#pragma acc parallel loop
  for (int j = 0; j < n; j++) {
    float sum = 0;
    for (int i = 0; i < n; i++)
      sum += a[i * n + j];
    sums[j] = sum;
  }
}

// Neighbouring iterations read far apart.
void rows(const float *restrict a, float *restrict sums, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    float sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int j = 0; j < n; j++)
      sum += a[i * n + j];
    sums[i] = sum;
  }
}

void search(double *x, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    double guess = x[i];
    while (fabs(guess - cos(guess)) > 1e-9)
      guess = cos(guess);
    x[i] = guess;
  }
}

// Each iteration has an array of its own.
void scratch(int *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int seen[16] = {0};
    for (int k = 0; k < n; k++)
      seen[(a[i] + k * k) & 15]++;
    a[i] = seen[3];
  }
}

// Its loops change places for a GPU, and change back to stream through the rows here.
// RUN: %{show} '^rowByRow_line.*v3' | grep 'store <8 x float>'
void rowByRow(const float *restrict a, float *restrict sums, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sums[j] += a[i * n + j];
}

// Lanes are considered for a kernel with many inner loops too, and do not pay here.
void manyPasses(float (*rows)[100], int n, int m) {
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
#define PASS(k) _Pragma("acc loop vector") for (int j = 0; j < m; j++) rows[i][j] += (k);
    PASS(1) PASS(2) PASS(3) PASS(4) PASS(5) PASS(6) PASS(7) PASS(8)
  }
}

// Few lanes walk rows of their own, which may all share one set of the cache.
// RUN: %{show} '^inOrder_line.*v4.lanes' | grep 'masked.gather.v4f32'
void inOrder(const float *restrict a, const float *restrict x, float *restrict y, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[i] += a[i * n + j] * x[j];
}

// RUN: %{show} '^divisors_line.*v3.lanes' | grep 'fdiv <.* x double>'
void divisors(int *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int d = 1; d < n; d++)
      a[i] += i % d == 0;
}

// Most lanes would wait for the few that hold a prime.
void primes(int *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int d = 2;
    while (d * d <= i && i % d != 0)
      d++;
    a[i] = d;
  }
}

// RUN: %{show} '^escapes_line.*v3.lanes' | grep '@_ZGVdN8vv_hypotf'
void escapes(int *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    float complex z = 0;
    for (a[i] = 0; a[i] < n && cabsf(z) < 2; a[i]++)
      z = z * z + I / (float)i;
  }
}
