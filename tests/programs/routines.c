// Calls from device code: routines of each level, unmarked functions, and function pointers.

#include "check.h"

struct Point {
  double x, y, z;
};

#pragma acc routine seq
static int cube(int x) { return x * x * x; }

static int namedLater(int x);
#pragma acc routine(namedLater) seq
static int namedLater(int x) { return cube(x) + 1; }

static struct Point scaled(struct Point p, double factor) {
  struct Point result = {p.x * factor, p.y * factor, p.z * factor};
  return result;
}

__attribute__((noinline)) static void divide(int x, int by, int *quotient, int *remainder) {
  *quotient = x / by;
  *remainder = x % by;
}

TEST(sequentialRoutinesAndUnmarkedFunctions) {
  int cubes[100], quotients[100], remainders[100];
  struct Point points[100], unit = {1, 2, 3};
#pragma acc parallel loop copyout(cubes, quotients, remainders, points)
  for (int i = 0; i < 100; i++) {
    int remainder;
    cubes[i] = namedLater(i);
    points[i] = scaled(unit, i);
    divide(i, 7, &quotients[i], &remainder);
    remainders[i] = remainder;
  }
  CHECK_EACH(i, 100, cubes[i], i * i * i + 1);
  CHECK_EACH(i, 100, points[i].x + points[i].y + points[i].z, 6 * i);
  CHECK_EACH(i, 100, quotients[i] * 7 + remainders[i], i);
}

#pragma acc routine vector
static int rowSum(const int *row, int n) {
  int sum = 0;
#pragma acc loop vector reduction(+ : sum)
  for (int j = 0; j < n; j++)
    sum += row[j];
  return sum;
}

#pragma acc routine worker
static void sumRows(const int *m, int *sums, int rows, int columns) {
#pragma acc loop worker
  for (int i = 0; i < rows; i++)
    sums[i] += rowSum(m + i * columns, columns);
}

#pragma acc routine gang
static void sumBlocks(const int *m, int *sums, int blocks, int rows, int columns) {
#pragma acc loop gang
  for (int b = 0; b < blocks; b++)
    sumRows(m + b * rows * columns, sums + b * rows, rows, columns);
}

TEST(routinesOfEachLevel) {
  int *m = counting(6 * 5 * 200), sums[30] = {0};
#pragma acc data copyin(m[0 : 6000]) copy(sums)
  {
#pragma acc parallel loop gang
    for (int i = 0; i < 30; i++)
      sums[i] += rowSum(m + i * 200, 200);
#pragma acc parallel loop gang
    for (int b = 0; b < 6; b++)
      sumRows(m + b * 1000, sums + b * 5, 5, 200);
#pragma acc parallel num_gangs(4)
    sumBlocks(m, sums, 6, 5, 200);
  }
  sumBlocks(m, sums, 6, 5, 200);
  CHECK_EACH(i, 30, sums[i], 4 * (40000 * i + 19900));
}

#pragma acc routine seq nohost
int deviceSide(int x) { return x + 1000; }

#pragma acc routine seq bind(deviceSide)
static int boundByName(int x) { return x; }

#pragma acc routine seq bind("deviceSide")
static int boundByString(int x) { return x; }

TEST(bindChoosesAnotherFunctionOnTheDevice) {
  int out[10];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 10; i++)
    out[i] = boundByName(i) + boundByString(i);
  if (separateMemory())
    CHECK_EACH(i, 10, out[i], 2 * i + 2000);
  CHECK_EQUAL(boundByName(1) + boundByString(1), 2);
}

static int negated(int x) { return -x; }
static int halved(int x) { return x / 2; }
static int applyTwice(int (*function)(int), int x) { return function(function(x)); }

static int (*const operations[])(int) = {cube, negated, halved};

struct Rule {
  int (*apply)(int);
  int offset;
};

TEST(functionChosenOnTheHost) {
  for (int k = 0; k < 3; k++) {
    int out[10], (*chosen)(int) = operations[opaque(k)];
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < 10; i++)
      out[i] = applyTwice(chosen, i);
    CHECK_EACH(i, 10, out[i], chosen(chosen(i)));
  }
}

TEST(functionsInTablesAndStructs) {
  struct Rule rules[2] = {{halved, 5}, {negated, 9}};
  int out[300], isHalved[300];
#pragma acc parallel loop copyin(rules) copyout(out, isHalved)
  for (int i = 0; i < 300; i++) {
    out[i] = rules[i % 2].apply(operations[i % 3](i)) + rules[i % 2].offset;
    isHalved[i] = rules[i % 2].apply == halved;
  }
  CHECK_EACH(i, 300, out[i], rules[i % 2].apply(operations[i % 3](i)) + rules[i % 2].offset);
  CHECK_EACH(i, 300, isHalved[i], i % 2 == 0);
}

TEST(functionChosenOnTheDeviceWorksOnTheHost) {
  int (*chosen[2])(int);
#pragma acc parallel loop copyout(chosen)
  for (int i = 0; i < 2; i++)
    chosen[i] = i ? negated : halved;
  CHECK_EQUAL(chosen[0](8), 4);
  CHECK_EQUAL(chosen[1](8), -8);
}

static const char *const weekdays[] = {"Monday", "Tuesday", "Wednesday"};

static int lookUp(int i) {
  static const short squares[] = {0, 1, 4, 9, 16};
  return squares[i % 5] + weekdays[i % 3][3];
}

TEST(constantTablesInsideAFunction) {
  int out[45];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 45; i++)
    out[i] = lookUp(i);
  CHECK_EACH(i, 45, out[i], lookUp(i));
}
