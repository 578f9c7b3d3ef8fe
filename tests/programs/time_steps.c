// A GPU runs many steps of a stencil in one launch. Each test runs its steps on the device and then
// on the host, and the two must leave the same bytes. The arithmetic never forgets a wrong cell.

#include "check.h"

// Also where they would not pay: on small arrays, and on an OpenCL device that is a CPU.
__attribute__((constructor)) static void askForTiles(void) { setenv("ACCORD_TILE_STEPS", "1", 0); }

typedef unsigned Cell;
typedef void Steps(bool there, int rows, int n, int steps, Cell *a, Cell *b, Cell *c);

static void compareOn(Steps *run, int rows, int n, int steps) {
  const int cells = rows * n;
  Cell *results[2];
  for (int there = 0; there < 2; there++) {
    Cell *a = results[there] = ZEROS(Cell, 3 * (size_t)cells), *b = a + cells, *c = b + cells;
    for (int i = 0; i < 3 * cells; i++)
      a[i] = (Cell)i * 2654435761U >> 7;
    // The second row of steps is put off from its start.
#pragma acc data copy(a[0 : cells], b[0 : cells], c[0 : cells]) if (there)
    for (int round = 0; round < 2; round++) {
      run(there, rows, n, steps + round, a, b, c);
#pragma acc update self(a[0 : 1]) if (there)
    }
  }
  CHECK_EACH(i, 3 * cells, results[1][i], results[0][i]);
}

static void compareLines(Steps *run) {
  compareOn(run, 1, 40, 13);
  compareOn(run, 1, 3001, 150);
  compareOn(run, 1, 300007, 37);
}

static void comparePlanes(Steps *run) {
  compareOn(run, 9, 21, 13);
  compareOn(run, 131, 200, 60);
  compareOn(run, 800, 1001, 17);
}

#define STEPS(name)                                                                                \
  static void name(bool there, __attribute__((unused)) int rows, int n, int steps, Cell *a,        \
                   Cell *b, __attribute__((unused)) Cell *c)
#define EACH_STEP for (int step = 0; step < steps; step++)
#define SWAP(x, y)                                                                                 \
  do {                                                                                             \
    Cell *was = (x);                                                                               \
    (x) = (y);                                                                                     \
    (y) = was;                                                                                     \
  } while (0)

STEPS(staggered) {
#pragma acc kernels if (there) present(a[0 : n], b[0 : n], c[0 : n])
  EACH_STEP {
    for (int i = 0; i < n - 1; i++)
      a[i] += 3 * b[i + 1] - b[i] + c[i % 7];
    for (int i = 2; i < n; i++)
      b[i] += 5 * a[i - 2] + a[i] + i;
  }
}
TEST(loopsInOneRegion) { compareLines(staggered); }

STEPS(swappedInside) {
#pragma acc kernels if (there) present(a[0 : n], b[0 : n])
  EACH_STEP {
#pragma acc loop independent
    for (int i = 0; i < n; i++)
      b[i] = (i > 0 ? a[i - 1] : 1) + 3 * a[i] + (i < n - 3 ? 5 * a[i + 3] : 2);
    SWAP(a, b);
  }
}
TEST(arraysSwapInRegion) { compareLines(swappedInside); }

static void wave(bool there, int rows, int n, const Cell *before, const Cell *now, Cell *next) {
#pragma acc parallel loop collapse(2) if (there) default(present)
  for (int i = 1; i < rows - 1; i++)
    for (int j = 1; j < n - 1; j++)
      next[i * n + j] = 3 * now[i * n + j] - before[i * n + j] + now[(i - 1) * n + j] +
                        5 * now[(i + 1) * n + j + 1] + 7 * now[i * n + j - 1];
}
STEPS(rotated) {
  EACH_STEP {
    wave(there, rows, n, a, b, c);
    SWAP(a, b);
    SWAP(b, c);
  }
}
TEST(threeArraysRotateOnHost) { comparePlanes(rotated); }

STEPS(copiedBack) {
  EACH_STEP {
#pragma acc parallel loop if (there) default(present)
    for (int i = 1; i < rows - 1; i++)
#pragma acc loop
      for (int j = 1; j < n - 2; j++)
        b[i * n + j] = c[i * n + j] * a[(i + 1) * n + j] + a[(i - 1) * n + j] +
                       3 * a[i * n + j + 2] + a[i * n + j - 1] + c[j] + i;
#pragma acc parallel loop collapse(2) if (there) default(present)
    for (int j = 3; j < n; j++)
      for (int i = 0; i < rows - 2; i++)
        a[i * n + j] ^= b[i * n + j];
  }
}
TEST(constructsWithDifferentBoxes) { comparePlanes(copiedBack); }

STEPS(wrapping) {
  EACH_STEP {
#pragma acc parallel loop collapse(2) if (there) default(present)
    for (int i = 1; i < rows - 1; i++)
      for (int j = 0; j < n; j++)
        b[i * n + j] = a[i * n + j - 1] + 3 * a[i * n + j + 1] + a[(i + 1) * n + j];
    SWAP(a, b);
  }
}
TEST(rowsRunIntoEachOther) { comparePlanes(wrapping); }

STEPS(redBlack) {
#pragma acc parallel if (there) default(present)
  EACH_STEP {
#pragma acc loop collapse(2)
    for (int i = 1; i < rows - 1; i++)
      for (int j = 1; j < n - 1; j++)
        if ((i + j) % 2 == 0)
          a[i * n + j] += a[i * n + j + 1] + 3 * a[(i - 1) * n + j] + c[a[i * n + j] % n];
#pragma acc loop collapse(2)
    for (int i = 1; i < rows - 1; i++)
      for (int j = 1; j < n - 1; j++)
        if ((i + j) % 2 == 1)
          a[i * n + j] += a[i * n + j - 1] + 5 * a[(i + 1) * n + j] + b[i * n + j];
  }
}
TEST(updatesInPlace) { comparePlanes(redBlack); }

STEPS(mixed) {
  unsigned char *bytes = (unsigned char *)c;
#pragma acc kernels if (there) present(a[0 : n], bytes[0 : n])
  EACH_STEP {
    for (int i = 1; i < n; i++)
      bytes[i] += (a[i - 1] >> 3) + b[0];
    for (int i = 0; i < n - 1; i++)
      a[i] = a[i] * 3 + bytes[i + 1];
  }
}
TEST(cellsOfTwoSizes) { compareLines(mixed); }

static void smooth(bool there, int n, const Cell *from, Cell *to, const Cell *table, Cell weight) {
#pragma acc parallel loop if (there) default(present)
  for (int i = 1; i < n - 1; i++)
    to[i] = from[i - 1] + weight * from[i + 1] + table[0];
}
STEPS(interrupted) {
  EACH_STEP {
    smooth(there, n, a, b, c, step < 20 ? 3 : 5);
    SWAP(a, b);
    if (step % 17 == 16)
      SWAP(b, c);
    if (step % 41 == 33) {
#pragma acc serial if (there) default(present)
      a[n / 2] += c[0]++;
    }
  }
}
TEST(otherWorkComesBetween) { compareLines(interrupted); }

STEPS(skipping) {
  for (int step = 1; step < 5 * steps; step++) {
#pragma acc parallel loop if (there) present(a[0 : n], b[0 : n])
    for (int i = 1; i < n - 1; i++)
      b[i] += a[i - 1] + 3 * a[i + 1];
    if (step % 23 != 0)
      SWAP(a, b);
  }
}
TEST(aSwapIsSkipped) { compareLines(skipping); }

static void addOften(int first, int n, Cell *a, Cell *b, const Cell *c) {
  for (int step = 0; step < 40; step++) {
#pragma acc parallel loop present(a[0 : n], b[0 : n]) deviceptr(c)
    for (int i = first; i < n; i++)
      b[i] = a[i] + c[i] + a[i - 1] / 1000000;
    SWAP(a, b);
  }
}
TEST(pointerToBeforeSection) {
  const int n = opaque(1000), first = 100;
  Cell *a = ZEROS(Cell, n), *b = ZEROS(Cell, n), *c = (Cell *)counting(n);
#pragma acc data copy(a[0 : n], b[0 : n]) copyin(c[first : n - first])
#pragma acc host_data use_device(c)
  addOften(first, n, a, b, c);
  CHECK_EACH(i, n, a[i], i < first ? 0 : 40 * i);
}

static void sweep(bool there, int rows, int n, int pitch, Cell from[rows][n],
                  Cell to[rows][pitch]) {
#pragma acc parallel loop collapse(2) if (there) default(present)
  for (int i = 1; i < rows - 1; i++)
    for (int j = 1; j < n - 2; j++)
      to[i][j] += from[i - 1][j] + 3 * from[i + 1][j + 1];
}
STEPS(ownPitches) {
  for (int pitch = n; pitch >= n - 1; pitch--)
    EACH_STEP {
      sweep(there, rows, n, pitch, (void *)a, (void *)b);
      SWAP(a, b);
    }
}
TEST(eachArrayHasItsOwnPitch) { comparePlanes(ownPitches); }

STEPS(overlapping) {
  Cell *one = a, *other = a + n / 2;
  EACH_STEP {
    smooth(there, n / 2, one, other, b, 3);
    SWAP(one, other);
  }
  // Now the table is the first cell of an array that changes.
  EACH_STEP {
    smooth(there, n, a, b, a + 1, 3);
    smooth(there, n, b, c, a + 1, 3);
    SWAP(b, c);
  }
  EACH_STEP {
    smooth(there, n, b, c, b, 3);
    SWAP(b, c);
  }
}
TEST(arraysThatShareMemory) { compareLines(overlapping); }

TEST(arraysWithoutClauses) {
  const int n = opaque(2000), steps = opaque(50);
  double *height = ZEROS(double, n), *speed = ZEROS(double, n);
  height[n / 2] = 1;
#pragma acc kernels
  EACH_STEP {
    for (int i = 1; i < n - 1; i++)
      speed[i] = height[i - 1];
    for (int i = 1; i < n - 1; i++)
      height[i] = 2 * speed[i];
  }
  CHECK_EACH(i, n, height[i], i == n / 2 + steps ? 0x1p50 : 0);
}
