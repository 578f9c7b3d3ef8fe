#include "conjugate_gradients.h"

static void solve(int n, const int *rowStart, const int *columns, const double *values,
                  const double *b, double *x, double *r, double *p, double *q, int limit) {
  double rr = 0;
#pragma omp parallel for simd reduction(+ : rr)
#pragma acc parallel loop default(present) reduction(+ : rr)
  for (int i = 0; i < n; i++) {
    x[i] = 0;
    p[i] = r[i] = b[i];
    rr += b[i] * b[i];
  }
  for (int step = 0; step < limit && rr > squaredTolerance; step++) {
#pragma omp parallel for
#pragma acc parallel loop default(present)
    for (int i = 0; i < n; i++) {
      double sum = 0;
      for (int k = rowStart[i]; k < rowStart[i + 1]; k++)
        sum += values[k] * p[columns[k]];
      q[i] = sum;
    }
    double pq = 0;
#pragma omp parallel for simd reduction(+ : pq)
#pragma acc parallel loop default(present) reduction(+ : pq)
    for (int i = 0; i < n; i++)
      pq += p[i] * q[i];
    double alpha = rr / pq, previous = rr;
    rr = 0;
#pragma omp parallel for simd reduction(+ : rr)
#pragma acc parallel loop default(present) reduction(+ : rr)
    for (int i = 0; i < n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      rr += r[i] * r[i];
    }
    double beta = rr / previous;
#pragma omp parallel for
#pragma acc parallel loop default(present)
    for (int i = 0; i < n; i++)
      p[i] = r[i] + beta * p[i];
  }
}

static void benchmark(int n, int steps) {
  double *r = ALLOCATE(double, rows), *p = ALLOCATE(double, rows), *q = ALLOCATE(double, rows);
#pragma acc data copyin(rowStart[0 : rows + 1], columns[0 : entries], values[0 : entries],         \
                        b[0 : rows]) create(x[0 : rows], r[0 : rows], p[0 : rows], q[0 : rows])
  while (anotherRun()) {
    solve(rows, rowStart, columns, values, b, x, r, p, q, steps);
#pragma acc update self(x[0 : rows])
  }
}
