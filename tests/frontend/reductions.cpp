// Which accumulations become reductions, and how written ones reach inner loops.
// RUN: accord-c++ %{table} %s | FileCheck %s --implicit-check-not='{{  reduction }}'

#include <algorithm>
#include <cmath>
#include <complex>
#define MAX(x, y) ((x) > (y) ? (x) : (y))

void found(int n, double *a, double sum, double chain, long count, float product, unsigned bits, bool all,
           double high, double low, double macro, int guarded, std::complex<double> z) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    sum += a[i];
    sum -= 1;
    chain = a[i] + chain - 2;
    if (a[i] > 0) count++;
    product *= a[i];
    bits = bits | 1U << i;
    all = all && a[i] > 0;
    high = std::fmax(high, a[i]);
    low = std::min(a[i], low);
    macro = MAX(macro, std::fabs(a[i]));
    if (i < guarded) { guarded = i; }
    z = z + a[i];
  }
  // CHECK-LABEL: loop independent (found
  // CHECK-NEXT: {{  }}reduction + sum float8
  // CHECK-NEXT: {{  }}reduction + chain
  // CHECK-NEXT: {{  }}reduction + count signed8
  // CHECK-NEXT: {{  }}reduction * product float4
  // CHECK-NEXT: {{  }}reduction | bits unsigned4
  // CHECK-NEXT: {{  }}reduction && all bool1
  // CHECK-NEXT: {{  }}reduction max high
  // CHECK-NEXT: {{  }}reduction min low
  // CHECK-NEXT: {{  }}reduction max macro
  // CHECK-NEXT: {{  }}reduction min guarded
  // CHECK-NEXT: {{  }}reduction + z complex16
}

void refused(int n, double *a, int truncated, double read, double mixed, double negated, int slot, int atomic,
             short narrow, double scaled, double best, int where) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    truncated += 0.5;
    read += 1, a[i] = read;
    mixed += 1, mixed *= 2;
    negated = a[i] - negated;
    a[slot++] = 0;
#pragma acc atomic
    atomic++;
    narrow = MAX(narrow, i);
    scaled = 2 * scaled + 1;
    if (a[i] > best) best = a[i], where = i;
  }
  // CHECK-LABEL: loop independent (refused
}

struct Pair { int count; float sums[2]; };

void inherited(int n, double *a, double total, double row, int *bins, Pair pair) {
#pragma acc parallel reduction(+:total, bins[0:8], pair)
#pragma acc loop
  for (int i = 0; i < n; i++) {
    row = 0;
    for (int j = 0; j < n; j++) row += a[j], bins[j % 8]++;
    total += row;
  }
  // CHECK-LABEL: parallel (inherited
  // CHECK:      shared total
  // CHECK:      firstprivate row
  // CHECK:      {{  }}reduction + total
  // CHECK-NEXT: {{  }}reduction + bins[0:8] signed4
  // CHECK-NEXT: {{  }}reduction + pair signed4@0 float4@4 float4@8
  // CHECK-NEXT: loop independent
  // CHECK-NEXT: {{  }}reduction + total
  // CHECK-NEXT: {{  }}reduction + bins[0:8]
  // CHECK-NEXT: loop unmarked
  // CHECK-NEXT: {{  }}reduction + bins[0:8]
  // CHECK-NEXT: {{  }}reduction + row
}

struct Tally {
  long total;
  void add(int n) {
#pragma acc kernels
    for (int i = 0; i < n; i++) total += i;
  }
  // CHECK-LABEL: kernels (Tally::add
  // CHECK:      shared *this
  // CHECK:      {{  }}reduction + total
};
