// An array with no clause is not copied in if the region overwrites all of it. One that keeps any
// of its old values must be.
// DEFINE: %{copies} = env ACC_DEVICE_TYPE=opencl NV_ACC_NOTIFY=2 %t/build/program
// RUN: %if opencl %{ %{copies} wholeRows 2>&1 | FileCheck %s %}
// RUN: %if opencl %{ %{copies} wholeVariableByColumns 2>&1 | FileCheck %s %}
// CHECK: acc_copyin: upload
// CHECK-NOT: upload
// CHECK: download

#include "check.h"

enum { Side = 12, Size = Side * Side };

/// 1, 2, 3..., which leaves rubbish in the device's free memory.
static int *oldValues(void) {
  int *values = ZEROS(int, Size);
  for (int i = 0; i < Size; i++)
    values[i] = -77;
  acc_copyin(values, sizeof(int[Size]));
  acc_delete(values, sizeof(int[Size]));
  for (int i = 0; i < Size; i++)
    values[i] = i + 1;
  return values;
}

static void clear(int *a, int rows, int columns, int pitch) {
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      a[i * pitch + j] = 0;
}

TEST(wholeRows) {
  int *a = oldValues();
  clear(a + Side, opaque(5), opaque(Side), opaque(Side));
  CHECK_EACH(i, Size, a[i], i >= Side && i < 6 * Side ? 0 : i + 1);
}

TEST(rowsWithGaps) {
  int *a = oldValues();
  clear(a, opaque(Side), opaque(Side - 1), opaque(Side));
  CHECK_EACH(i, Size, a[i], i % Side < Side - 1 ? 0 : i + 1);
}

static int grid[Side][Side];

TEST(wholeVariableByColumns) {
  oldValues();
#pragma acc kernels
  for (int j = 0; j < Side; j++)
    for (int i = 0; i < Side; i++)
      grid[i][j] = i - j;
  CHECK_EACH(k, Size, grid[k / Side][k % Side], k / Side - k % Side);
}

TEST(partOfAVariable) {
  memcpy(grid, oldValues(), sizeof grid);
  const int rows = opaque(Side - 1);
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < Side; j++)
      grid[i][j] = 0;
  CHECK_EACH(k, Size, grid[k / Side][k % Side], k < Size - Side ? 0 : k + 1);
}

TEST(storesThatMayNotRun) {
  int *a = oldValues(), *b = oldValues(), *c = oldValues(), *d = oldValues();
  const int n = opaque(Size), none = opaque(0);
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if (i != 7)
      a[i] = 0;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    for (int t = 0; t < none; t++)
      b[i] = t;
    b[i / (n - 1) * (n - 1)] = 0;
  }
#pragma acc serial
  for (int i = 0; i < n; i++) {
    c[i] = 0;
    if (i * i > n)
      break;
  }
#pragma acc parallel loop
  for (int i = 0; i < n; i += 2)
    d[i] = 0;
  CHECK_EACH(i, Size, a[i], i == 7 ? 8 : 0);
  CHECK_EACH(i, Size, b[i], i == 0 || i == Size - 1 ? 0 : i + 1);
  CHECK_EACH(i, Size, c[i], i <= 13 ? 0 : i + 1);
  CHECK_EACH(i, Size, d[i], i % 2 == 0 ? 0 : i + 1);
}

static void twice(const int *from, int *to, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    to[i] = 2 * from[i];
}

TEST(readThroughAnotherName) {
  int *a = oldValues();
  twice(a, a, opaque(Size));
  CHECK_EACH(i, Size, a[i], 2 * (i + 1));
}

TEST(anotherStoreReachesFurther) {
  int *a = oldValues();
  const int n = opaque(Side);
#pragma acc kernels
  {
    for (int i = 0; i < n; i++)
      a[i] = 0;
    a[n + 3] = 0;
  }
  CHECK_EACH(i, Size, a[i], i < Side || i == Side + 3 ? 0 : i + 1);
}

TEST(unsignedLoopThatStartsBeyondItsEnd) {
  int *a = oldValues() + 1;
  const size_t none = opaque(0), n = opaque(Side);
#pragma acc parallel loop
  for (size_t i = none - 1; i < n; i++)
    a[i] = 0;
#pragma acc parallel loop
  for (unsigned i = (unsigned)none - 1; i < (unsigned)n; i++)
    a[i] = 0;
  CHECK_EACH(i, Size, a[i - 1], i + 1);
}
