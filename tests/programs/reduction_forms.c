// What can be reduced, and where the clause can stand.

#include "check.h"
#include <complex.h>
#include <math.h>

struct Moments {
  int count;
  double sum;
  float parts[2];
};

static long globalTotal;

TEST(manyBlocksAndManyLaunches) {
  long sum = 0, n = opaque(1000003);
  for (int round = 0; round < 5; round++) {
#pragma acc parallel loop reduction(+ : sum)
    for (long i = 0; i < n; i++)
      sum += i;
  }
  CHECK_EQUAL(2 * sum, 5 * n * (n - 1));
}

TEST(minusAndAGlobal) {
  double left = 1e6;
  globalTotal = 1;
#pragma acc parallel loop reduction(- : left) reduction(+ : globalTotal)
  for (int i = 0; i < 1000; i++) {
    left -= i;
    globalTotal += 2;
  }
  CHECK_EQUAL(left, 500500);
  CHECK_EQUAL(globalTotal, 2001);
}

TEST(clauseOnTheRegionCoversItsLoops) {
  int sum = 1;
#pragma acc parallel reduction(+ : sum)
  {
#pragma acc loop
    for (int i = 0; i < 600; i++)
      sum += 1;
#pragma acc loop reduction(+ : sum)
    for (int i = 0; i < 600; i++)
      sum += 10;
  }
  CHECK_EQUAL(sum, 6601);
}

TEST(eachGangAddsItsShare) {
  int gangs = 0;
#pragma acc parallel num_gangs(6) reduction(+ : gangs)
  gangs += 1;
  CHECK_EQUAL(gangs, 6);
}

TEST(clauseOnlyOnTheLoop) {
  int sum = 1, inSerial = 1;
#pragma acc parallel copy(sum)
#pragma acc loop gang reduction(+ : sum)
  for (int i = 0; i < 600; i++)
    sum += i;
#pragma acc serial loop reduction(* : inSerial)
  for (int i = 1; i <= 10; i++)
    inSerial *= i;
  CHECK_EQUAL(sum, 1 + 599 * 300);
  CHECK_EQUAL(inSerial, 3628800);
}

TEST(innerLoopInheritsTheClause) {
  int sum = 0;
#pragma acc parallel loop gang reduction(+ : sum)
  for (int i = 0; i < 50; i++) {
    sum += 1000;
#pragma acc loop vector
    for (int j = 0; j < 170; j++)
      sum += 1;
  }
  CHECK_EQUAL(sum, 50 * 1170);
}

TEST(resultStaysOnTheDeviceWhenPresent) {
  int sum = 7;
#pragma acc data copy(sum)
  {
    for (int round = 0; round < 2; round++) {
#pragma acc parallel loop reduction(+ : sum)
      for (int i = 0; i < 500; i++)
        sum++;
    }
    CHECK_EQUAL(sum, separateMemory() ? 7 : 1007);
  }
  CHECK_EQUAL(sum, 1007);
}

TEST(wholeArrays) {
  int bins[10] = {5};
  double peaks[3][2] = {{0}};
#pragma acc parallel loop reduction(+ : bins) reduction(max : peaks)
  for (int i = 0; i < 6000; i++) {
    bins[i % 10]++;
    peaks[i % 3][i % 2] = fmax(peaks[i % 3][i % 2], i);
  }
  CHECK_EACH(k, 10, bins[k], k ? 600 : 605);
  CHECK_EACH(k, 6, peaks[k % 3][k % 2], 5994 + k);
}

TEST(clauseCopiesEvenUnderDefaultPresent) {
  int whole[4] = {0}, *section = counting(4);
  struct {
    int count, sum;
  } totals = {0, 0};
#pragma acc parallel loop default(present) reduction(+ : whole, section[1 : 2], totals)
  for (int i = 0; i < 8; i++) {
    whole[i % 4]++;
    section[1 + (i % 2)]++;
    totals.sum += i;
  }
  CHECK_EACH(i, 4, whole[i], 2);
  CHECK_EACH(i, 4, section[i], i == 1 || i == 2 ? i + 4 : i);
  CHECK_EQUAL(totals.sum, 28);
}

TEST(sectionsSizedAtRunTime) {
  for (int length = 1; length < 6000; length *= 17) {
    int *bins = counting(length + 6);
#pragma acc parallel loop reduction(+ : bins[3 : length])
    for (int i = 0; i < 4 * length; i++)
      bins[3 + i % length] += 2;
    CHECK_EACH(k, length + 6, bins[k], k >= 3 && k < length + 3 ? k + 8 : k);
  }
}

TEST(arrayReducedInsideAGang) {
  int out[15][4];
#pragma acc parallel loop gang copyout(out)
  for (int g = 0; g < 15; g++) {
    int bins[4] = {g, g, g, g};
#pragma acc loop vector reduction(+ : bins)
    for (int v = 0; v < 400; v++)
      bins[v % 4] += v % 4;
    for (int k = 0; k < 4; k++)
      out[g][k] = bins[k];
  }
  CHECK_EACH(k, 60, out[k / 4][k % 4], k / 4 + 100 * (k % 4));
}

TEST(oneElementAndOneMember) {
  int totals[3] = {1, 2, 3};
  struct Moments moments = {1, 2, {3, 4}};
#pragma acc parallel loop reduction(+ : totals[1], moments.sum)
  for (int i = 0; i < 900; i++) {
    totals[1] += 1;
    moments.sum += 2;
  }
  CHECK_EACH(k, 3, totals[k], k == 1 ? 902 : k + 1);
  CHECK_EQUAL(moments.sum, 1802);
  CHECK_EQUAL(moments.count, 1);
}

TEST(wholeStruct) {
  struct Moments moments = {1, 2, {3, 4}};
#pragma acc parallel loop reduction(+ : moments)
  for (int i = 0; i < 2000; i++) {
    moments.count++;
    moments.sum += i;
    moments.parts[i % 2] += 0.5F;
  }
  CHECK_EQUAL(moments.count, 2001);
  CHECK_EQUAL(moments.sum, 2 + 1999 * 1000);
  CHECK_EACH(k, 2, moments.parts[k], 503 + k);
}

TEST(complexNumbers) {
  double complex sum = 1;
  float complex turned = 2;
#pragma acc parallel loop reduction(+ : sum) reduction(* : turned)
  for (int i = 0; i < 1001; i++) {
    sum += 2 + i * I;
    turned *= I;
  }
  CHECK_EQUAL(creal(sum), 2003);
  CHECK_EQUAL(cimag(sum), 500500);
  CHECK_EQUAL(crealf(turned), 0);
  CHECK_EQUAL(cimagf(turned), 2);
}

TEST(accumulatorsWithNoClause) {
  int count = 0, least = 1000;
  unsigned bits = 0;
  double sum = 0.5, most = 0;
#pragma acc parallel loop
  for (int i = 0; i < 30000; i++) {
    if (i % 3 == 0)
      count++;
    sum = sum + i;
    most = fmax(most, i % 777);
    bits |= 1U << i % 20;
    if (i % 500 + 4 < least)
      least = i % 500 + 4;
  }
  CHECK_EQUAL(count, 10000);
  CHECK_EQUAL(sum, 0.5 + 29999.0 * 15000);
  CHECK_EQUAL(most, 776);
  CHECK_EQUAL(bits, 0xFFFFF);
  CHECK_EQUAL(least, 4);
}

TEST(innerAccumulatorWithNoClause) {
  int out[25];
#pragma acc parallel loop gang copyout(out)
  for (int i = 0; i < 25; i++) {
    int sum = i;
#pragma acc loop vector
    for (int j = 0; j < 500; j++)
      sum += j;
    out[i] = sum;
  }
  CHECK_EACH(i, 25, out[i], i + 499 * 250);
}

TEST(extremesPassOverNaNs) {
  int n = opaque(50001);
  double *a = ZEROS(double, n), largest = -1, smallest = 5;
  for (int i = 0; i < n; i++)
    a[i] = i % 3 != 0 ? (double)NAN : i;
#pragma acc parallel loop reduction(max : largest) reduction(min : smallest)
  for (int i = 0; i < n; i++) {
    largest = fmax(largest, a[i]);
    if (a[i] < smallest)
      smallest = a[i];
  }
  CHECK_EQUAL(largest, 49998);
  CHECK_EQUAL(smallest, 0);
}

TEST(updatesUnderConditions) {
  int n = opaque(1003), every = 1, some = 0, none = 0;
  double *x = ZEROS(double, n), least = 5, most = -1, positives = 0;
  float halves = 0, *doubled = ZEROS(float, n);
  for (int i = 0; i < n; i++)
    x[i] = i % 7 == 0 ? NAN : i - 500;
#pragma acc parallel loop reduction(min : least) reduction(max : most)                             \
    reduction(+ : positives, halves) reduction(&& : every) reduction(|| : some, none)
  for (int i = 0; i < n; i++) {
    if (x[i] < least)
      least = x[i];
    if (i % 2 != 0 && x[i] >= most)
      most = x[i];
    if (x[i] > 498)
      positives += x[i];
    halves += 0.5 * i;
    every = every && x[i] != 1;
    some = some || x[i] == 2;
    none = none || x[i] == 4;
    doubled[i] = 2.0F * (float)i;
  }
  CHECK_EQUAL(least, -499);
  CHECK_EQUAL(most, 499);
  CHECK_EQUAL(positives, 499 + 500 + 502);
  CHECK_EQUAL(halves, 0.25 * n * (n - 1));
  CHECK(!every && some && !none);
  CHECK_EACH(i, n, doubled[i], 2 * i);
}

// With one thread, the running value is the serial program's.
TEST(placeOfTheLargestOnOneThread) {
  int n = opaque(100), place[1] = {-1}, *x = counting(n);
  double most = -1;
  x[40] = 1000;
#pragma acc parallel loop reduction(max : most) if (n < 0)
  for (int i = 0; i < n; i++)
    if (x[i] > most) {
      most = x[i];
      place[0] = i;
    }
  CHECK_EQUAL(most, 1000);
  CHECK_EQUAL(place[0], 40);
}
