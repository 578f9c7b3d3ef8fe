// RUN: accord-cc %{object}
// RUN: accord inspect %t.o | grep '^[a-z]' | FileCheck %s --match-full-lines
// RUN: accord inspect %t.o --ptx multiply_line100_tile64x64 | FileCheck %s --check-prefix=TILE
// RUN: accord inspect %t.o --ptx histogram_line200_tallies | FileCheck %s --check-prefix=TALLY

#include <stdio.h>

// CHECK: multiply_line100
// CHECK-NEXT: histogram_line200
// CHECK-NEXT: report_line300
// CHECK-NEXT: count_line400
// CHECK-NEXT: clip_line500
// CHECK-NEXT: clear_line600
// CHECK-NEXT: follow_line700
// CHECK-NEXT: scramble_line800
// CHECK-NEXT: multiply_line100_tile64x32
// CHECK-NEXT: multiply_line100_tile64x64
// CHECK-NEXT: histogram_line200_tallies
// CHECK-NEXT: count_line400_tallies
// CHECK-NEXT: clip_line500_tile1024x1
// CHECK-NEXT: scramble_line800_threads
// CHECK-NEXT: scramble_line800_columns
// CHECK-NEXT: scramble_line800_tile128x1
// CHECK-NOT: {{.+}}

// TILE-NOT: .local
// TILE: st.shared
// TILE: bar{{.*}}.sync
// TILE: ld.shared
void multiply(const double *restrict a, const double *restrict b, double *restrict c, int n) {
#line 99
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

// TALLY: {{atom|red}}{{.*}}.shared.add
void histogram(const unsigned char *restrict bytes, int *restrict bins, int n) {
#line 199
#pragma acc parallel loop copy(bins[0 : 256])
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    bins[bytes[i]]++;
  }
}

void report(int n) {
#line 299
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    printf("%d\n", i);
}

void count(const int *restrict keys, int *restrict bins, int n, int binCount) {
#line 399
#pragma acc parallel loop reduction(+ : bins[0 : binCount])
  for (int i = 0; i < n; i++)
    bins[keys[i]]++;
}

void clip(float *a, int n) {
#line 499
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if (a[i] < 0)
      a[i] = 0;
}

// A thread that stores this much gains nothing from a tile, which would take long to compile.
void clear(double (*restrict planes)[64][64], int n) {
#line 599
#pragma acc parallel loop collapse(2) present(planes)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
#pragma acc loop seq
      for (int k = 0; k < 20; k++)
        planes[k][i][j] = 0;
}

// An edge tile would repeat an iteration, and might follow a counter that its owner has not set.
int follow(int *restrict counters, const int *restrict table, int n) {
  int sum = 0;
#line 699
#pragma acc parallel loop reduction(+ : sum) deviceptr(counters, table)
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    counters[i] += 1000000000;
    sum += table[counters[i]];
  }
  return sum;
}

// Its address uses each value twice, thirty times over.
void scramble(const float *restrict table, float *restrict x, int n) {
#line 799
#pragma acc parallel loop deviceptr(table, x)
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < n; k++) {
      unsigned hash = k;
#pragma unroll
      for (int round = 0; round < 15; round++) {
        hash ^= hash << 13;
        hash ^= hash >> 17;
      }
      sum += x[i] * table[hash & 1023];
    }
    x[i] = sum;
  }
}
