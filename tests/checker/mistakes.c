// Each case has one mistake, on the line whose comment names it and its variable.
//
// RUN: accord-cc -fsanitize=openacc %s -o %t
// RUN: %S/inputs/expect_findings %s %t
// RUN: accord-cc -fsanitize=openacc -O2 -g %s -o %t
// RUN: %S/inputs/expect_findings %s %t

#include "../programs/check.h"

static const int n = 64;

static volatile long sink;

struct Grid {
  int size;
  int *cells;
};

//===--- Stale data ---------------------------------------------------------------------------===//

CASE(hostChangesWithNoUpdate) {
  int *a = counting(n), *b = ZEROS(int, n);
#pragma acc data copyin(a[0 : n]) copyout(b[0 : n])
  {
    a[17] = -1;
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
      b[i] = a[i]; // FINDS: stale-on-device a; it is element 17, ; host wrote it at .*:@-3$
  }
}

CASE(libraryChangesWithNoUpdate) {
  int *a = counting(n), sum = 0;
#pragma acc enter data copyin(a[0 : n])
  sscanf("99", "%d", &a[3]);
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += a[i]; // FINDS: stale-on-device a; last copied at .*:@-4$
}

CASE(updateTooShort) {
  int *a = counting(n);
#pragma acc data copy(a[0 : n])
  {
    for (int i = 0; i < n; i++)
      a[i] += 100;
#pragma acc update device(a[0 : n - 1])
#pragma acc kernels
    for (int i = 0; i < n; i++)
      a[i] *= 2; // FINDS: stale-on-device a; it is element 63,
  }
}

CASE(loopBoundChangesOnHost) {
  struct Grid grid = {n / 2, counting(n)};
#pragma acc data copyin(grid) copy(grid.cells[0 : n])
  {
    grid.size = n;
#pragma acc parallel loop
    for (int i = 0; i < grid.size; i++) // FINDS: stale-on-device grid
      grid.cells[i] = 0;
  }
}

CASE(pointersSwappedOnHost) {
  struct Grid grid = {n, counting(n)};
  int *other = counting(n);
#pragma acc enter data copyin(grid, grid.cells[0 : n], other[0 : n])
  grid.cells = other;
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    grid.cells[i] = 0; // FINDS: stale-on-device grid
}

CASE(sumResetOnHost) {
  int *a = counting(n), sum = 0;
#pragma acc data copyin(a[0 : n]) copy(sum)
  for (int round = 0; round < 2; round++) {
    sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n; i++) // FINDS: stale-on-device sum
      sum += a[i];
  }
}

static double scale = 1;
#pragma acc declare copyin(scale)

#pragma acc routine seq
static double scaled(double x) {
  return scale * x; // FINDS IN globalChangesOnHost: stale-on-device scale
}

CASE(globalChangesOnHost) {
  double *a = ZEROS(double, n);
  for (int round = 0; round < 2; round++, scale *= 2) {
#pragma acc parallel loop copy(a[0 : n])
    for (int i = 0; i < n; i++)
      a[i] = scaled(i);
  }
}

CASE(hostReadsWithNoUpdate) {
  double *a = ZEROS(double, n);
#pragma acc data copy(a[0 : n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
      a[i] = i;
    printf("%g\n", a[5]); // FINDS: stale-on-host a; device wrote it at .*:@-1$ ; self\(a\[0:n\]\)
  }
}

CASE(hostSavesWithNoUpdate) {
  char *text = ZEROS(char, n);
#pragma acc enter data copyin(text[0 : n])
#pragma acc parallel loop
  for (int i = 9; i < n; i++)
    text[i] = 'x';
  fwrite(text, 1, n, stdout); // FINDS: stale-on-host text; it is element 9,
}

CASE(innerCopyDoesNothing) {
  int *a = counting(n);
#pragma acc enter data copyin(a[0 : n])
#pragma acc parallel loop copy(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = -i;
  sink = a[1]; // FINDS: stale-on-host a
}

CASE(copyinForCopy) {
  int *a = counting(n);
#pragma acc parallel loop copyin(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = -i;
  sink = a[1]; // FINDS: device-write-lost a; wrote it at .*:@-1$ ; lost at .*:@-3$
}

CASE(lostBetweenRegions) {
  int *a = counting(n), *b = ZEROS(int, n);
#pragma acc parallel loop copyin(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = -i;
#pragma acc parallel loop copyin(a[0 : n]) copyout(b[0 : n])
  for (int i = 0; i < n; i++)
    b[i] = a[i]; // FINDS: device-write-lost a
}

CASE(updateDeviceOverwrites) {
  int *a = counting(n);
#pragma acc data copy(a[0 : n])
  for (int round = 0; round < 2; round++) {
    a[0] = round;
#pragma acc update device(a[0 : n])
#pragma acc parallel loop
    for (int i = 1; i < n; i++)
      a[i] += 1; // FINDS: device-write-lost a
  }
}

CASE(copyOutOverwrites) {
  int *a = counting(n);
#pragma acc data copy(a[0 : n])
  a[2] = 99;
  sink = a[2]; // FINDS: host-write-lost a; host wrote it at .*:@-1$
}

//===--- Memory that was never written --------------------------------------------------------===//

CASE(createForCopyin) {
  int *a = counting(n), *b = ZEROS(int, n);
#pragma acc parallel loop create(a[0 : n]) copyout(b[0 : n])
  for (int i = 0; i < n; i++)
    b[i] = a[i]; // FINDS: never-written a; on the device at .*:@-2$
}

CASE(copyoutForCopy) {
  float *a = ZEROS(float, n);
#pragma acc parallel loop copyout(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] += 1; // FINDS: never-written a
}

CASE(edgeOfScratchUnset) {
  int *a = counting(n), *next = ZEROS(int, n);
#pragma acc kernels copy(a[0 : n]) create(next[0 : n])
  {
    for (int i = 1; i < n; i++)
      next[i] = a[i - 1];
    for (int i = 0; i < n; i++)
      a[i] = next[i]; // FINDS: never-written next; it is element 0,
  }
}

CASE(deviceMallocUnset) {
  int *counts = acc_malloc(n * sizeof(int));
#pragma acc parallel loop deviceptr(counts)
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    counts[i % 4]++; // FINDS: never-written counts
  }
}

CASE(sizeNeverCopied) {
  struct Grid grid = {n, counting(n)};
#pragma acc enter data create(grid) copyin(grid.cells[0 : n])
#pragma acc parallel loop
  for (int i = 0; i < grid.size; i++) // FINDS: never-written grid
    grid.cells[i] = 0;
}

CASE(copyoutOfHalfWritten) {
  int *a = counting(n);
#pragma acc parallel loop copyout(a[0 : n])
  for (int i = 0; i < n; i += 2)
    a[i] = 0;
  sink = a[2];
  sink = a[3]; // FINDS: copied-unwritten a; it is element 3,
}

//===--- Outside the data ---------------------------------------------------------------------===//

CASE(onePastTheEnd) {
  int *a = counting(n + 1);
#pragma acc parallel loop copy(a[0 : n])
  for (int i = 0; i <= n; i++)
    a[i] = 0; // FINDS: outside-device-data a; it is element 64, ; has elements 0 to 63
}

CASE(beforeTheSection) {
  double *a = ZEROS(double, n), *b = ZEROS(double, n);
#pragma acc parallel loop copyin(a[8 : 40]) copyout(b[8 : 40])
  for (int i = 8; i < 48; i++)
    b[i] = a[i - 1]; // FINDS: outside-device-data a; it is element 7, ; has elements 8 to 47
}

CASE(farIntoOtherData) {
  int *a = counting(n), *b = counting(n), *index = counting(n);
  index[9] = 130;
#pragma acc parallel loop copy(a[0 : n], b[0 : n], index[0 : n])
  for (int i = 0; i < n; i++)
    a[index[i]] = b[i]; // FINDS: outside-device-data a; it is element 130,
}

CASE(pastTheEndOfARow) {
  int *rows[2] = {counting(n), counting(n)};
#pragma acc parallel loop copy(rows[0 : 2][0 : n])
  for (int r = 0; r < 2; r++)
    rows[r][n] = 0; // FINDS: outside-device-data rows
}

CASE(rowsNotCopied) {
  // A few rows would be found and copied.
  int *rows[20];
  for (int r = 0; r < 20; r++)
    rows[r] = counting(n);
#pragma acc parallel loop copy(rows[0 : 20])
  for (int r = 0; r < 20; r++)
    rows[r][0] = 1; // FINDS: pointer-not-on-device
}

//===--- Races --------------------------------------------------------------------------------===//

CASE(runningSum) {
  int *a = counting(n);
#pragma acc parallel loop copy(a[0 : n])
  for (int i = 1; i < n; i++)
    a[i] += a[i - 1]; // FINDS: steps-race a; loop at .*:@-1 wrote it at .*:@-0$
}

CASE(shiftInPlace) {
  int *a = counting(n);
#pragma acc parallel loop copy(a[0 : n])
  for (int i = 0; i < n - 1; i++) {
    int next = a[i + 1];
    a[i] = next; // FINDS: steps-race a; read it at .*:@-1$
  }
}

CASE(histogramWithNoAtomic) {
  int *a = counting(n), bins[4] = {0};
#pragma acc parallel loop copyin(a[0 : n]) copy(bins)
  for (int i = 0; i < n; i++)
    bins[a[i] % 4]++; // FINDS: steps-race bins
}

CASE(sharedScratch) {
  int *a = counting(n), *scratch = ZEROS(int, 32);
#pragma acc parallel loop copy(a[0 : n]) create(scratch[0 : 32])
  for (int i = 0; i < n; i++) {
#pragma acc loop seq
    for (int k = 0; k < 32; k++)
      scratch[k] = a[i] + k; // FINDS: steps-race scratch
    a[i] = scratch[i % 32];
  }
}

CASE(innerLoopDepends) {
  int *a = counting(n * n);
#pragma acc parallel loop gang copy(a[0 : n * n])
  for (int i = 0; i < n; i++) {
#pragma acc loop vector
    for (int j = 1; j < n; j++)
      a[i * n + j] += a[i * n + j - 1]; // FINDS: steps-race a; loop at .*:@-1 wrote
  }
}

CASE(argumentsOverlap) {
  int *in = counting(n + 1), *out = in + 1;
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    out[i] = 2 * in[i] + 7; // FINDS: steps-race (in|out)
}

CASE(lastWriterWins) {
  int *a = counting(n), where = -1;
#pragma acc parallel loop copyin(a[0 : n]) copy(where)
  for (int i = 0; i < n; i++)
    if (a[i] % 10 == 3)
      where = i; // FINDS: steps-race where
}

//===--- Results before their wait ------------------------------------------------------------===//

CASE(sumBeforeWait) {
  int *a = counting(n), sum = 0;
#pragma acc parallel loop reduction(+ : sum) async(1)
  for (int i = 0; i < n; i++)
    sum += a[i];
  sink = sum; // FINDS: missing-wait sum; queue 1 ; uses it at .*:@-3$
}

CASE(waitForTheWrongQueue) {
  int *a = counting(n);
#pragma acc parallel loop copy(a[0 : n]) async(1)
  for (int i = 0; i < n; i++)
    a[i] = -i;
#pragma acc wait(2)
  sink = a[1]; // FINDS: missing-wait a
}

CASE(twoQueuesWithNoWait) {
  int *a = counting(n), *b = ZEROS(int, n);
#pragma acc enter data copyin(a[0 : n], b[0 : n])
#pragma acc parallel loop async(1)
  for (int i = 0; i < n; i++)
    a[i] = -i;
#pragma acc parallel loop async(2)
  for (int i = 0; i < n; i++)
    b[i] = a[i]; // FINDS: missing-wait a; queue 1
}

CASE(overwritesWhatAQueueReads) {
  int *a = counting(n), *b = ZEROS(int, n);
#pragma acc enter data copyin(a[0 : n], b[0 : n])
#pragma acc parallel loop async(3)
  for (int i = 0; i < n; i++)
    b[i] = a[i];
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] = -1; // FINDS: missing-wait a; queue 3
}

CASE(updateBeforeWait) {
  int *a = counting(n);
#pragma acc enter data copyin(a[0 : n])
#pragma acc parallel loop async
  for (int i = 0; i < n; i++)
    a[i] = -i;
#pragma acc update self(a[0 : n]) // FINDS: missing-wait a
}

CASE(kernelBeforeItsData) {
  int *a = counting(n);
#pragma acc enter data copyin(a[0 : n]) async(1)
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i]++; // FINDS: missing-wait a
}

CASE(workAfterTheJoin) {
  int *a = counting(n);
#pragma acc enter data copyin(a[0 : n])
#pragma acc wait(1) async(2)
#pragma acc parallel loop async(1)
  for (int i = 0; i < n; i++)
    a[i] = -i;
#pragma acc update self(a[0 : n]) async(1)
#pragma acc wait(2)
  sink = a[1]; // FINDS: missing-wait a
}
