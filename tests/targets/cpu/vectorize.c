// The innermost parallel loop of a kernel fills vector lanes, in a copy for each kind of processor.
// RUN: accord-cc -O2 -acc=multicore -S -emit-llvm %s -o %t.ll
// DEFINE: %{show} = llvm-extract %t.ll -S -o - --rfunc
// RUN: %{show} '^stencil_line[0-9]+$' | grep 'fsub <4 x float>'
// RUN: %{show} '^stencil_line.*x86-64-v3' | grep 'fsub <8 x float>'
// RUN: %{show} '^sum_line[0-9]+$' | grep 'fadd reassoc <2 x double>'
// RUN: %{show} '^sum_line.*x86-64-v3' | grep 'fadd reassoc <4 x double>'
// RUN: %{show} '^maths_line.*x86-64-v3' | grep 'call <4 x double> @_ZGVdN4v_exp'
// RUN: %{show} '^stencil_line.*x86-64-v4' | grep 'fsub <16 x float>'
// RUN: %{show} '^maths_line.*x86-64-v4' | grep 'call <8 x double> @_ZGVeN8v_exp'

// A vector function's arguments would not arrive without the registers that it expects.
// RUN: accord-cc -O2 -acc=multicore -mno-avx512f -S -emit-llvm %s -o - | not grep -E '64-v4|_ZGVe'
// RUN: accord-cc -O2 -acc=multicore -mno-avx -S -emit-llvm %s -o - | not grep _ZGV

// Clear of the edges, a stencil's loads are plain and its indices are not extended.
// RUN: %{show} '^periodic_line.*x86-64-v3' | grep 'load <8 x float>'
// RUN: %{show} '^clamped_line.*x86-64-v3' | grep 'load <8 x float>'
// RUN: %{show} '^flattened_line.*x86-64-v3' | grep 'store <8 x float>'
// RUN: %{show} '^stencil_line.*x86-64-v3' | not grep 'add nsw i32'

// Reductions are vectorised however they are written.
// RUN: %{show} '^extremes_line.*x86-64-v3' | grep 'minnum.v4f64'
// RUN: %{show} '^someSum_line.*x86-64-v3' | grep 'fadd reassoc <8 x float>'
// RUN: %{show} '^every_line.*x86-64-v3' | grep 'icmp .* <8 x i32>'

// A sum in a `serial` region keeps its order.
// RUN: %{show} '^inOrder_line' | grep fadd | FileCheck %s --implicit-check-not=reassoc
// CHECK: fadd float

#include <math.h>

void stencil(float *a, const float *b, int n) {
#pragma acc parallel loop
  for (int i = 1; i < n - 1; i++)
#pragma acc loop
    for (int j = 1; j < n - 1; j++)
      a[i * n + j] = b[i * n + j - 1] - b[(i + 1) * n + j];
}

void periodic(float *a, const float *b, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] = b[(i + 1) % n] - b[(i + n - 1) % n];
}

void clamped(float *a, const float *b, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] = b[i < n - 1 ? i + 1 : i] - b[i > 0 ? i - 1 : 0];
}

void flattened(float *a, const float *b, int n) {
#pragma acc parallel loop
  for (int k = 0; k < n * n; k++)
    if (k % n > 0)
      a[k] = b[k - 1] + b[k / n];
}

double sum(const double *a, int n) {
  double total = 0;
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < n; i++)
    total += a[i];
  return total;
}

double extremes(const double *a, int n) {
  double least = 0, most = 0;
#pragma acc parallel loop reduction(min : least) reduction(max : most)
  for (int i = 0; i < n; i++) {
    if (a[i] < least)
      least = a[i];
    if (a[i] > most)
      most = a[i];
  }
  return most - least;
}

float someSum(const float *a, int n) {
  float total = 0;
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      total += 0.1 * a[i];
  return total;
}

int every(const int *a, int n) {
  int holds = 1;
#pragma acc parallel loop reduction(&& : holds)
  for (int i = 0; i < n; i++)
    holds = holds && a[i] > 0;
  return holds;
}

void maths(double *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] = exp(a[i]);
}

void inOrder(const float *a, float *total, int n) {
#pragma acc serial
  {
    float sum = 0;
    for (int i = 0; i < n; i++)
      sum += a[i];
    *total = sum;
  }
}
