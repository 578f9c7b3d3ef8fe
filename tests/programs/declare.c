// Globals on the device, with `declare` and without.

#include "check.h"

static int weights[4] = {1, 10, 100, 1000};
#pragma acc declare copyin(weights)

static int offset;
static int *samples;
#pragma acc declare create(offset, samples)

static int scratch[64];
#pragma acc declare device_resident(scratch)

static int linked[16];
#pragma acc declare link(linked)

static int undeclaredScale = 2;
static int undeclaredTable[3] = {7, 8, 9};

#pragma acc routine seq
static int weigh(int i) { return weights[i % 4] + offset; }

#pragma acc routine seq
static int sampleAt(int i) { return samples[i]; }

#pragma acc routine seq
static void bumpLinked(int i) { linked[i]++; }

static int useUndeclared(int i) { return undeclaredScale * undeclaredTable[i % 3]; }

static void weighAll(int *out) {
#pragma acc parallel loop copyout(out[0 : 8])
  for (int i = 0; i < 8; i++)
    out[i] = weigh(i);
}

TEST(routinesSeeTheDeviceCopy) {
  int out[8];
  offset = 5;
#pragma acc update device(offset)
  weighAll(out);
  CHECK_EACH(i, 8, out[i], weights[i % 4] + 5);
  offset = 6;
  weighAll(out);
  CHECK_EQUAL(out[0], separateMemory() ? 6 : 7);
}

TEST(declaredScalarKeepsWhatAKernelWrote) {
#pragma acc serial
  offset = 77;
#pragma acc update self(offset)
  CHECK_EQUAL(offset, 77);
}

TEST(declaredPointerIsAttached) {
  int out[40];
  samples = counting(40);
#pragma acc enter data copyin(samples[0 : 40])
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 40; i++)
    out[i] = sampleAt(39 - i);
#pragma acc exit data delete(samples[0 : 40])
  CHECK_EACH(i, 40, out[i], 39 - i);
}

TEST(residentDataLastsBetweenRegions) {
  int sum = 0;
#pragma acc parallel loop present(scratch)
  for (int i = 0; i < 64; i++)
    scratch[i] = i;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < 64; i++)
    sum += scratch[i];
  CHECK_EQUAL(sum, 2016);
}

TEST(linkedDataFollowsEachDataClause) {
  for (int round = 0; round < 2; round++) {
    linked[3] += 10;
#pragma acc parallel loop copy(linked)
    for (int i = 0; i < 16; i++)
      bumpLinked(i);
  }
  CHECK_EACH(i, 16, linked[i], i == 3 ? 22 : 2);
}

TEST(undeclaredGlobalsInACalledFunction) {
  for (undeclaredScale = 2; undeclaredScale < 4; undeclaredScale++) {
    int out[9];
    undeclaredTable[1]++;
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < 9; i++)
      out[i] = useUndeclared(i);
    CHECK_EACH(i, 9, out[i], useUndeclared(i));
  }
}

static int doubleAndMaybeSum(int *a, int n, bool wantSum) {
  int work[32], sum = 0;
#pragma acc declare copy(a[0 : n]) create(work)
#pragma acc parallel loop present(a[0 : n], work)
  for (int i = 0; i < n; i++)
    work[i] = a[i] *= 2;
  if (!wantSum)
    return 0;
#pragma acc parallel loop present(work) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += work[i];
  return sum;
}

TEST(declareInAFunctionEndsAtEachReturn) {
  int *a = counting(32);
  CHECK_EQUAL(doubleAndMaybeSum(a, 32, false), 0);
  CHECK_EACH(i, 32, a[i], 2 * i);
  CHECK_EQUAL(doubleAndMaybeSum(a, 32, true), 4 * 496);
  CHECK_EACH(i, 32, a[i], 4 * i);
}
