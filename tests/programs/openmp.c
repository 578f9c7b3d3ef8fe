// OpenACC and OpenMP in one file.
// FLAGS: -fopenmp

#include "check.h"

enum { Rows = 8, Columns = 3000 };

TEST(regionsInsideAnOpenMpLoop) {
  int *m = counting(Rows * Columns);
  long total = 0;
#pragma omp parallel for num_threads(4) reduction(+ : total)
  for (int r = 0; r < Rows; r++) {
    int *row = m + r * Columns;
    long sum = 0;
#pragma acc parallel loop copy(row[0 : Columns]) reduction(+ : sum)
    for (int c = 0; c < Columns; c++) {
      sum += row[c];
      row[c] = r;
    }
    total += sum;
  }
  CHECK_EQUAL(2 * total, 24000L * 23999);
  CHECK_EACH(k, Rows * Columns, m[k], k / Columns);
}

TEST(openMpLoopInsideADataRegion) {
  int *onDevice = ZEROS(int, Columns), *onHost = ZEROS(int, Columns);
#pragma acc data copyout(onDevice[0 : Columns])
  {
#pragma acc parallel loop async
    for (int c = 0; c < Columns; c++)
      onDevice[c] = c;
#pragma omp parallel for
    for (int c = 0; c < Columns; c++)
      onHost[c] = -c;
#pragma acc wait
  }
  CHECK_EACH(c, Columns, onDevice[c] - onHost[c], 2 * c);
}

TEST(directiveStraightUnderAnOpenMpOne) {
  int *a = counting(Columns), step = opaque(2);
#pragma omp parallel num_threads(3)
#pragma omp critical
#pragma acc parallel loop copy(a[0 : Columns])
  for (int c = 0; c < Columns; c++)
    a[c] += step;
  CHECK_EACH(c, Columns, a[c], c + 6);
}
