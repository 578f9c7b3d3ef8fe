#include "../twin.cuh"
#include "conjugate_gradients.h"

// The dot products stay on the device. The host reads one in each step, to test for convergence.

__global__ void begin(int n, const double *__restrict__ b, double *__restrict__ x,
                      double *__restrict__ r, double *__restrict__ p, double *rr) {
  double sum = 0;
  for (int i = threadNumber(); i < n; i += threadCount()) {
    x[i] = 0;
    p[i] = r[i] = b[i];
    sum += b[i] * b[i];
  }
  addBlockTo(rr, sum);
}

__global__ void multiply(int n, const int *__restrict__ rowStart, const int *__restrict__ columns,
                         const double *__restrict__ values, const double *__restrict__ p,
                         double *__restrict__ q, double *pq, double *nextRr) {
  int i = threadNumber();
  if (i == 0)
    *pq = *nextRr = 0;
  if (i >= n)
    return;
  double sum = 0;
  for (int k = rowStart[i], end = rowStart[i + 1]; k < end; k++)
    sum += values[k] * p[columns[k]];
  q[i] = sum;
}

__global__ void dot(int n, const double *__restrict__ p, const double *__restrict__ q, double *pq) {
  double sum = 0;
#pragma unroll 4
  for (int i = threadNumber(); i < n; i += threadCount())
    sum += p[i] * q[i];
  addBlockTo(pq, sum);
}

__global__ void advance(int n, const double *__restrict__ p, const double *__restrict__ q,
                        double *__restrict__ x, double *__restrict__ r, const double *rr,
                        const double *pq, double *nextRr) {
  double alpha = *rr / *pq, sum = 0;
  for (int i = threadNumber(); i < n; i += threadCount()) {
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    sum += r[i] * r[i];
  }
  addBlockTo(nextRr, sum);
}

__global__ void turn(int n, const double *__restrict__ r, double *__restrict__ p,
                     const double *__restrict__ rr, const double *__restrict__ nextRr) {
  int i = threadNumber();
  if (i < n)
    p[i] = r[i] + *nextRr / *rr * p[i];
}

static void benchmark(int n, int steps) {
  DeviceArray<int> starts(rowStart, rows + 1), indices(columns, entries);
  DeviceArray<double> matrix(values, entries), db(b, rows), dx(rows), r(rows), p(rows), q(rows);
  DeviceArray<double> rr(1), nextRr(1), pq(1);
  unsigned all = blocksFor(rows), resident = residentBlocksFor(rows);
  while (anotherRun()) {
    rr.clear();
    begin<<<resident, blockSize>>>(rows, db, dx, r, p, rr);
    for (int step = 0; step < steps && rr.read() > squaredTolerance; step++) {
      multiply<<<all, blockSize>>>(rows, starts, indices, matrix, p, q, pq, nextRr);
      dot<<<resident, blockSize>>>(rows, p, q, pq);
      advance<<<resident, blockSize>>>(rows, p, q, dx, r, rr, pq, nextRr);
      turn<<<all, blockSize>>>(rows, r, p, rr, nextRr);
      rr.swap(nextRr);
    }
    dx.download(x);
  }
}
