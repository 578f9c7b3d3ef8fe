// Loops that were asked to be parallel and would race, which get a warning and the serial answer.
// FLAGS: -Wno-error

#include "check.h"

TEST(innerLoopAddsToTheElementOfItsRow) {
  int *matrix = counting(40 * 500), *sums = ZEROS(int, 40);
#pragma acc parallel loop copyin(matrix[0 : 40 * 500]) copy(sums[0 : 40])
  for (int i = 0; i < 40; i++)
#pragma acc loop
    for (int j = 0; j < 500; j++)
      sums[i] += matrix[i * 500 + j];
  CHECK_EACH(i, 40, sums[i], i * 250000 + 499 * 250);
}

TEST(outermostLoopAddsThroughAPointer) {
  int *values = counting(30000), *total = ZEROS(int, 1);
#pragma acc parallel loop copyin(values[0 : 30000]) copy(total[0 : 1])
  for (int i = 0; i < 30000; i++)
    total[0] += values[i];
  CHECK_EQUAL(total[0], 29999 * 15000);
}

TEST(oneLaneWritesAScalarOfItsGang) {
  int found[60];
#pragma acc parallel loop gang copyout(found)
  for (int i = 0; i < 60; i++) {
    int where = -1;
#pragma acc loop vector
    for (int j = 0; j < 400; j++)
      if (j == 7 * i)
        where = j;
    found[i] = where;
  }
  CHECK_EACH(i, 60, found[i], 7 * i < 400 ? 7 * i : -1);
}

TEST(arrayOfTheRegionIsUpdatedThroughAnIndex) {
  int *order = counting(64), *result = ZEROS(int, 64);
#pragma acc kernels copyin(order[0 : 64]) copyout(result[0 : 64])
  {
    int own[64];
    for (int i = 0; i < 64; i++)
      own[i] = i;
#pragma acc loop independent
    for (int i = 0; i < 64; i++)
      own[order[i]] += 5;
    for (int i = 0; i < 64; i++)
      result[i] = own[i];
  }
  CHECK_EACH(i, 64, result[i], i + 5);
}

TEST(scratchArraysBehindATableOfPointers) {
  int n = opaque(20000), one = opaque(1), *result = ZEROS(int, n), first[4], second[4];
#pragma acc parallel private(first, second) copyout(result[0 : n])
#pragma acc loop
  for (int i = 0; i < n; i++) {
    int *both[2] = {first, second};
    for (int j = 0; j < 4; j++)
      both[one][j] = i + j;
    result[i] = both[one * one][i % 4];
  }
  CHECK_EACH(i, n, result[i], i + i % 4);
}

TEST(scratchArrayChosenBeforeTheLoop) {
  int n = opaque(20000), one = opaque(1), *result = ZEROS(int, n), first[4], second[4];
#pragma acc parallel private(first, second) copyout(result[0 : n])
  {
    int *chosen = one ? first : second;
#pragma acc loop
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < 4; j++)
        chosen[j] = i + j;
      result[i] = chosen[i * one % 4];
    }
  }
  CHECK_EACH(i, n, result[i], i + i % 4);
}
