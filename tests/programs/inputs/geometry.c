#include "geometry.h"

int geometryOffset;
#pragma acc declare create(geometryOffset)

extern inline int doubled(int x); // NOLINT(readability-redundant-declaration): makes the symbol

// The file that calls into this one has a different function of the same name.
static int adjust(int x) { return x + geometryOffset; }

#pragma acc routine seq
int perimeter(int width, int height) { return adjust(doubled(width + height)); }

#pragma acc routine vector
int rowTotal(const int *row, int n) {
  int total = 0;
#pragma acc loop vector reduction(+ : total)
  for (int j = 0; j < n; j++)
    total += row[j];
  return total;
}

void squareAll(int *values, int n) {
#pragma acc parallel loop copy(values[0 : n])
  for (int i = 0; i < n; i++)
    values[i] = values[i] * values[i] + geometryOffset;
}
