// The same calls across files, however the other file is linked.

#pragma once

#include "../check.h"
#include "geometry.h"

static inline int adjust(int x) { return -x; }

TEST(routineAndGlobalFromAnotherFile) {
  int out[100];
  geometryOffset = 1000;
#pragma acc update device(geometryOffset)
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 100; i++)
    out[i] = adjust(perimeter(i, 3)) + doubled(i);
  CHECK_EACH(i, 100, out[i], -1006);
}

TEST(vectorRoutineFromAnotherFile) {
  int *m = counting(10 * 300), totals[10];
#pragma acc parallel loop gang copyin(m[0 : 3000]) copyout(totals)
  for (int i = 0; i < 10; i++)
    totals[i] = rowTotal(m + 300 * i, 300);
  CHECK_EACH(i, 10, totals[i], 90000 * i + 299 * 150);
}

TEST(regionInAnotherFileSeesThisFilesData) {
  int *a = counting(50);
#pragma acc data copy(a[0 : 50])
  {
#pragma acc serial
    geometryOffset = a[7];
    squareAll(a, 50);
    CHECK_EQUAL(a[2], separateMemory() ? 2 : 11);
  }
  CHECK_EACH(i, 50, a[i], i * i + 7);
}
