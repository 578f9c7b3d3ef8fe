// Conjugate gradients on the five-point matrix of an n x n grid, held in compressed rows. The
// number of steps is only a limit.

#pragma once

#include "../bench.h"

static const double squaredTolerance = 1e-12;
static int *rowStart, *columns, rows, entries;
static double *values, *b, *x;

static void addEntry(bool exists, int column, double value) {
  if (exists) {
    columns[entries] = column;
    values[entries++] = value;
  }
}

static void setUp(int n) {
  rows = n * n;
  entries = 0;
  rowStart = ALLOCATE(int, rows + 1);
  columns = ALLOCATE(int, 5 * (size_t)rows);
  values = ALLOCATE(double, 5 * (size_t)rows);
  for (int i = 0; i < rows; i++) {
    addEntry(i >= n, i - n, -1);
    addEntry(i % n > 0, i - 1, -1);
    addEntry(true, i, 4.005);
    addEntry(i % n < n - 1, i + 1, -1);
    addEntry(i < rows - n, i + n, -1);
    rowStart[i + 1] = entries;
  }
  b = randomDoubles(rows, -1, 1);
  x = ALLOCATE(double, rows);
}

static void check(int n, int steps) {
  for (int i = 0; i < rows; i++) {
    double sum = 0;
    for (int k = rowStart[i]; k < rowStart[i + 1]; k++)
      sum += values[k] * x[columns[k]];
    expectNear(sum, b[i], 1e-6);
  }
}
