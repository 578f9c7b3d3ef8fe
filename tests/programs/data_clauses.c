// What each data clause moves, and when. Where memory is shared, both sides see every write.

#include "check.h"

static void addOnDevice(int *a, int n, int amount) {
#pragma acc parallel loop present(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] += amount;
}

static void fillOnDevice(int *a, int n, int value) {
#pragma acc parallel loop default(present)
  for (int i = 0; i < n; i++)
    a[i] = value;
}

TEST(copyMovesBothWays) {
  int *a = counting(100);
#pragma acc data copy(a[ : 100])
  {
    addOnDevice(a, 100, 5);
    CHECK_EQUAL(a[1], separateMemory() ? 1 : 6);
  }
  CHECK_EACH(i, 100, a[i], i + 5);
}

TEST(copyinAndCreateDoNotComeBack) {
  int *in = counting(50), *work = counting(50), *out = ZEROS(int, 50);
#pragma acc parallel loop copyin(in[0 : 50]) create(work[0 : 50]) copyout(out[0 : 50])
  for (int i = 0; i < 50; i++) {
    work[i] = ++in[i];
    out[i] = work[i] * 2;
  }
  CHECK_EACH(i, 50, out[i], 2 * i + 2);
  CHECK_EACH(i, 50, in[i], separateMemory() ? i : i + 1);
  CHECK_EACH(i, 50, work[i], separateMemory() ? i : i + 1);
}

TEST(zeroModifier) {
  int *a = counting(300), *b = counting(300);
#pragma acc data copyout(zero : a[0 : 300]) create(zero : b[0 : 300])
  {
    addOnDevice(a, 300, 1);
#pragma acc update self(b[0 : 300])
  }
  CHECK_EACH(i, 300, a[i], 1);
  CHECK_EACH(i, 300, b[i], 0);
}

TEST(zeroModifierOnRowsAndParts) {
  int *rows[2] = {counting(9), counting(9)};
  int grid[3][4] = {{7, 7, 7, 7}, {7, 7, 7, 7}, {7, 7, 7, 7}};
#pragma acc parallel loop copyout(zero : rows[0 : 2][1 : 8], grid[0 : 3][1 : 2])
  for (int i = 0; i < 2; i++) {
    rows[i][8] += 5;
    grid[i][1] += 5;
  }
  CHECK_EACH(k, 18, rows[k / 9][k % 9], k % 9 == 8 ? 5 : 0);
  CHECK_EACH(k, 12, grid[k / 4][k % 4], k % 4 == 0 || k % 4 == 3 ? 7 : k == 1 || k == 5 ? 5 : 0);
}

TEST(zeroModifierLeavesOtherDataAlone) {
  int *present = counting(50), *copied = counting(50), *skipped = counting(50);
#pragma acc data copy(present[0 : 50])
#pragma acc data create(zero : present[0 : 50])
  addOnDevice(present, 50, 1);
#pragma acc data copyin(copied[0 : 50]) copyout(zero : copied[0 : 50])
  addOnDevice(copied, 50, 1);
#pragma acc enter data create(zero : skipped[0 : 50]) if (opaque(0))
  CHECK_EACH(i, 50, present[i], i + 1);
  CHECK_EACH(i, 50, copied[i], i + 1);
  CHECK_EACH(i, 50, skipped[i], i);
}

TEST(olderSpellings) {
  int a[4] = {1, 2, 3, 4}, b[4], c[4], d[4] = {0};
#pragma acc data pcopyin(a) present_or_create(b)
#pragma acc parallel loop present_or_copyin(a) pcreate(b) pcopyout(c) pcopy(d)
  for (int i = 0; i < 4; i++)
    d[i] += c[i] = b[i] = a[i];
  CHECK_EACH(i, 4, c[i] + d[i], 2 * i + 2);
}

TEST(sectionThatDoesNotStartAtZero) {
  int *a = counting(1000), first = opaque(600);
#pragma acc data copy(a[first : 100])
#pragma acc parallel loop
  for (int i = first; i < first + 100; i++)
    a[i] = -i;
  CHECK_EACH(i, 1000, a[i], i >= 600 && i < 700 ? -i : i);
}

TEST(partsOfFixedArrays) {
  int line[40] = {0}, grid[10][8] = {{0}};
#pragma acc parallel loop copy(line[30 : ], grid[2 : 5][ : ])
  for (int i = 0; i < 5; i++)
    line[30 + i] = grid[2 + i][7] = 1;
  CHECK_EACH(i, 40, line[i], i >= 30 && i < 35);
  CHECK_EACH(i, 10, grid[i][7], i >= 2 && i < 7);
}

TEST(pointerToVariableLengthRows) {
  int n = opaque(9), *flat = ZEROS(int, n * n * 4), (*block)[n][n] = (int (*)[n][n])flat;
#pragma acc parallel loop collapse(3) copy(block[0 : 4][0 : n][0 : n])
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        block[i][j][k] = (i * n + j) * n + k;
  CHECK_EACH(i, n * n * 4, flat[i], i);
}

TEST(emptySectionsAndNullPointers) {
  int *nothing = NULL, *a = counting(4), none = opaque(0);
#pragma acc parallel loop copy(nothing[0 : none], a[0 : 4])
  for (int i = 0; i < 4; i++)
    a[i] = nothing ? nothing[i] : -1;
#pragma acc enter data copyin(a[0 : none])
#pragma acc exit data copyout(a[0 : none])
  CHECK_EACH(i, 4, a[i], -1);
}

TEST(innerClausesFindOuterData) {
  int *a = counting(100);
#pragma acc data copy(a[0 : 100])
  {
#pragma acc data copy(a[20 : 10])
    addOnDevice(a + 20, 10, 100);
    CHECK_EQUAL(a[20], separateMemory() ? 20 : 120);
  }
  CHECK_EACH(i, 100, a[i], i / 10 == 2 ? i + 100 : i);
}

TEST(oneArrayInTwoClauses) {
  int *in = counting(64), *out = in;
#pragma acc parallel loop copyin(in[0 : 64]) copyout(out[0 : 64])
  for (int i = 0; i < 64; i++)
    out[i] = in[i] * 3;
  CHECK_EACH(i, 64, out[i], 3 * i);
}

TEST(dynamicCountHoldsDataUntilTheLastExit) {
  int *a = ZEROS(int, 10);
#pragma acc enter data copyin(a[0 : 10])
#pragma acc enter data create(a[0 : 10])
  addOnDevice(a, 10, 1);
#pragma acc exit data copyout(a[0 : 10])
  CHECK_EQUAL(a[0], !separateMemory());
  addOnDevice(a, 10, 1);
#pragma acc exit data copyout(a[0 : 10])
  CHECK_EACH(i, 10, a[i], 2);
}

TEST(finalizeEndsEveryDynamicReference) {
  int *a = ZEROS(int, 10);
  for (int k = 0; k < 3; k++) {
#pragma acc enter data copyin(a[0 : 10])
  }
  addOnDevice(a, 10, 4);
#pragma acc exit data copyout(a[0 : 10]) finalize
  CHECK_EACH(i, 10, a[i], 4);
  a[0] = 9;
#pragma acc exit data delete(a[0 : 10])
#pragma acc data copy(a[0 : 10])
  addOnDevice(a, 10, 1);
  CHECK_EQUAL(a[0], 10);
}

TEST(structuredCountOutlastsExitData) {
  int *a = ZEROS(int, 10);
#pragma acc data copy(a[0 : 10])
  {
#pragma acc exit data delete(a[0 : 10]) finalize
    addOnDevice(a, 10, 3);
  }
  CHECK_EACH(i, 10, a[i], 3);
}

TEST(dynamicCountOutlastsARegion) {
  int *a = ZEROS(int, 10);
#pragma acc data copy(a[0 : 10])
  {
#pragma acc enter data copyin(a[0 : 10])
    addOnDevice(a, 10, 3);
  }
  CHECK_EQUAL(a[0], separateMemory() ? 0 : 3);
#pragma acc exit data copyout(a[0 : 10])
  CHECK_EACH(i, 10, a[i], 3);
}

TEST(updateMovesOnlyItsSection) {
  if (!separateMemory())
    return;
  int *a = counting(30);
#pragma acc data create(a[0 : 30])
  {
    fillOnDevice(a, 30, -1);
#pragma acc update device(a[5 : 5])
#pragma acc update device(a[10 : 5]) if (opaque(0))
#pragma acc update host(a[0 : 20])
  }
  CHECK_EACH(i, 30, a[i], (i >= 5 && i < 10) || i >= 20 ? i : -1);
}

TEST(updateOfABlockOfAMatrix) {
  int grid[6][8] = {{0}};
#pragma acc data copyin(grid)
  {
    fillOnDevice(&grid[0][0], 48, 1);
#pragma acc update self(grid[1 : 3][2 : 4])
  }
  CHECK_EACH(k, 48, grid[k / 8][k % 8],
             !separateMemory() || (k / 8 >= 1 && k / 8 < 4 && k % 8 >= 2 && k % 8 < 6));
}

TEST(clausesThatTolerateAbsentData) {
  int *absent = counting(8), *there = ZEROS(int, 8), no = opaque(0);
#pragma acc update self(absent[0 : 8]) if_present
#pragma acc data copy(there[0 : 8])
#pragma acc data copyout(absent[0 : 8]) if (no)
#pragma acc parallel loop no_create(absent[0 : 8], there[0 : 8])
  for (int i = 0; i < 8; i++)
    there[i] = no ? absent[i] : 6;
  CHECK_EACH(i, 8, absent[i], i);
  CHECK_EACH(i, 8, there[i], 6);
}

TEST(scalarInADataClauseIsShared) {
  int flag = 0, seen[1];
#pragma acc data copy(flag)
  {
#pragma acc parallel loop
    for (int i = 0; i < 1000; i++)
      if (i == 871)
        flag = i;
#pragma acc serial copyout(seen)
    seen[0] = flag;
  }
  CHECK_EQUAL(flag, 871);
  CHECK_EQUAL(seen[0], 871);
}

TEST(loopBoundIsReadFromTheDevice) {
  int n = 3, a[10] = {0};
#pragma acc data copyin(n)
  {
    n = 8;
#pragma acc parallel loop default(none) present(n) copy(a)
    for (int i = 0; i < n; i++)
      a[i] = 1;
  }
  CHECK_EACH(i, 10, a[i], i < (separateMemory() ? 3 : 8));
}

TEST(pointersSwappedInsideADataRegion) {
  int *first = ZEROS(int, 20), *second = ZEROS(int, 20), *a = first, *b = second;
#pragma acc data copy(a[0 : 20], b[0 : 20])
  for (int step = 1; step <= 3; step++) {
    addOnDevice(a, 20, step);
    int *old = a;
    a = b;
    b = old;
  }
  CHECK_EACH(i, 20, first[i], 4);
  CHECK_EACH(i, 20, second[i], 2);
}

TEST(largeTransfersOfOddSize) {
  int n = 9 * 1000 * 1000 + 1, *a = counting(n + 1);
#pragma acc data copy(a[1 : n])
  addOnDevice(a + 1, n, 1);
  CHECK_EACH(i, n + 1, a[i], i ? i + 1 : 0);
}
