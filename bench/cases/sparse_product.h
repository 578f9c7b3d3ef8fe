// The OpenACC code of both sparse products, so that only the data tells the compiler which it is.

#pragma once

static void multiply(int n, const int *rowStart, const int *columns, const double *values,
                     const double *x, double *y) {
#pragma omp parallel for
#pragma acc parallel loop present(rowStart[0 : n + 1], columns[0 : entries], values[0 : entries])  \
    present(x[0 : n], y[0 : n])
  for (int i = 0; i < n; i++) {
    double sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int k = rowStart[i]; k < rowStart[i + 1]; k++)
      sum += values[k] * x[columns[k]];
    y[i] = sum;
  }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(rowStart[0 : n + 1], columns[0 : entries], values[0 : entries], x[0 : n])  \
    create(y[0 : n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      multiply(n, rowStart, columns, values, x, y);
#pragma acc update self(y[0 : n])
  }
}
