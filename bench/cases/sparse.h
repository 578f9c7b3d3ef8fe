// The matrix of the two sparse products. Its entries lie in a band around the diagonal.

#pragma once

#include "../bench.h"

static int *rowStart, *columns, entries;
static double *values, *x, *y;

static void setUp(int n) {
  rowStart = ALLOCATE(int, n + 1);
  for (int i = 0; i < n; i++)
    rowStart[i + 1] = rowStart[i] + ShortestRow + randomBits() % (LongestRow - ShortestRow + 1);
  entries = rowStart[n];
  columns = ALLOCATE(int, entries);
  for (int i = 0; i < n; i++)
    for (int k = rowStart[i], column = i; k < rowStart[i + 1]; k++) {
      columns[k] = column % n;
      column += 1 + randomBits() % 8;
    }
  values = randomDoubles(entries, -1, 1);
  x = randomDoubles(n, -1, 1);
  y = ALLOCATE(double, n);
}

static void check(int n, int steps) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = rowStart[i]; k < rowStart[i + 1]; k++)
      sum += values[k] * x[columns[k]];
    expectNear(y[i], sum, 1e-12);
  }
}
