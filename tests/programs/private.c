// private and firstprivate, and the variables that are private without saying so.

#include "check.h"

struct Pair {
  short low;
  double high;
};

static int globalScale = 3;
static int globalScratch;

TEST(scalarsOfEveryWidthArriveIntact) {
  bool flag = opaque(1);
  signed char byte = opaque(-5);
  unsigned short half = opaque(65000);
  float single = opaque(3) * 0.5F;
  long wide = (long)opaque(-7) * (1L << 40);
  double out[6];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 6; i++) {
    double all[] = {flag, byte, half, single, (double)wide, globalScale};
    out[i] = all[i];
  }
  double want[] = {1, -5, 65000, 1.5, -7.0 * (1L << 40), 3};
  CHECK_EACH(i, 6, out[i], want[i]);
}

TEST(scalarsWithNoClauseAreCopies) {
  int local = 1, out[1];
#pragma acc serial copyout(out)
  {
    local += 10;
    globalScale += 10;
    out[0] = local + globalScale;
  }
  CHECK_EQUAL(out[0], 24);
  CHECK_EQUAL(local, 1);
  CHECK_EQUAL(globalScale, 3);
}

TEST(scalarsInKernelsComeBack) {
  int local = 1;
#pragma acc kernels
  local += 10;
  CHECK_EQUAL(local, 11);
}

TEST(innerCounterThatADataClauseNames) {
  int i, j, *cells = counting(300 * 400);
#pragma acc data create(i, j) copy(cells[0 : 300 * 400])
#pragma acc parallel loop
  for (i = 0; i < 300; i++)
    for (j = 0; j < 400; j++)
      cells[i * 400 + j] += j;
  CHECK_EACH(k, 300 * 400, cells[k], k + k % 400);
}

TEST(privateScalarsLeaveTheOriginalAlone) {
  int t = -1, out[3000];
  globalScratch = -2;
#pragma acc parallel loop private(t, globalScratch) copyout(out)
  for (int i = 0; i < 3000; i++) {
    t = i * 2;
    globalScratch = t + 1;
    out[i] = t + globalScratch;
  }
  CHECK_EACH(i, 3000, out[i], 4 * i + 1);
  CHECK_EQUAL(t, -1);
  CHECK_EQUAL(globalScratch, -2);
}

static int sumOf(const int *values, int count) {
  int sum = 0;
  for (int k = 0; k < count; k++)
    sum += values[k];
  return sum;
}

TEST(privateArrayAndStruct) {
  int digits[8] = {-1}, out[5000];
  struct Pair pair = {-1, -1};
#pragma acc parallel loop private(digits, pair) copyout(out)
  for (int i = 0; i < 5000; i++) {
    for (int k = 0; k < 8; k++)
      digits[(k + i) % 8] = i + k;
    pair.low = 2;
    pair.high = sumOf(digits, 8);
    out[i] = pair.low + (int)pair.high;
  }
  CHECK_EACH(i, 5000, out[i], 8 * i + 30);
  CHECK_EQUAL(digits[0], -1);
  CHECK_EQUAL(pair.high, -1);
}

TEST(privateSectionThatDoesNotStartAtZero) {
  int length = opaque(11), *work = counting(40), out[4000];
#pragma acc parallel loop private(work[20 : length]) copyout(out)
  for (int i = 0; i < 4000; i++) {
    for (int k = 0; k < length; k++)
      work[20 + k] = i;
    out[i] = sumOf(work + 20, length);
  }
  CHECK_EACH(i, 4000, out[i], 11 * i);
  CHECK_EACH(k, 40, work[k], k);
}

TEST(privateVariableLengthArrays) {
  int n = opaque(5), line[n], square[n][n], out[700];
#pragma acc parallel loop private(line, square) copyout(out)
  for (int i = 0; i < 700; i++) {
    for (int k = 0; k < n * n; k++)
      square[k / n][k % n] = i + k / n;
    for (int k = 0; k < n; k++)
      line[k] = sumOf(square[k], n);
    out[i] = sumOf(line, n);
  }
  CHECK_EACH(i, 700, out[i], 25 * i + 50);
}

TEST(variableLengthArrayDeclaredInTheLoop) {
  int n = opaque(9), out[700];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 700; i++) {
    int line[n];
    for (int k = 0; k < n; k++)
      line[k] = i;
    out[i] = sumOf(line, n);
  }
  CHECK_EACH(i, 700, out[i], 9 * i);
}

TEST(largeArrayPrivateToAGang) {
  int n = opaque(30000), *work = ZEROS(int, n), out[24];
#pragma acc parallel loop gang private(work[0 : n]) copyout(out)
  for (int g = 0; g < 24; g++) {
    int sum = 0;
#pragma acc loop vector
    for (int k = 0; k < n; k++)
      work[k] = g;
#pragma acc loop vector reduction(+ : sum)
    for (int k = 0; k < n; k++)
      sum += work[n - 1 - k];
    out[g] = sum;
  }
  CHECK_EACH(g, 24, out[g], g * n);
}

TEST(arrayPrivateToALane) {
  int pair[2], out[12][130];
#pragma acc parallel loop gang copyout(out)
  for (int g = 0; g < 12; g++)
#pragma acc loop vector private(pair)
    for (int v = 0; v < 130; v++) {
      pair[v % 2] = g;
      pair[1 - v % 2] = v;
      out[g][v] = sumOf(pair, 2);
    }
  CHECK_EACH(k, 12 * 130, out[k / 130][k % 130], k / 130 + k % 130);
}

TEST(firstprivateAggregatesAreRead) {
  int n = opaque(6), table[4] = {5, 6, 7, 8}, *section = counting(20), sized[n], out[800];
  struct Pair pair = {100, 1000};
  for (int k = 0; k < n; k++)
    sized[k] = 10000 * k;
#pragma acc parallel loop firstprivate(table, section[10 : 5], sized, pair) copyout(out)
  for (int i = 0; i < 800; i++)
    out[i] = table[i % 4] + section[10 + i % 5] + sized[i % n] + pair.low + (int)pair.high;
  CHECK_EACH(i, 800, out[i], 5 + i % 4 + 10 + i % 5 + 10000 * (i % 6) + 1100);
}

TEST(writesToFirstprivateAggregatesStayInTheRegion) {
  int table[4] = {1, 2, 3, 4}, *section = counting(10), out[300];
#pragma acc parallel firstprivate(table, section[0 : 10]) copyout(out)
  {
    table[2] = 30;
    section[9] += 100;
#pragma acc loop
    for (int i = 0; i < 300; i++)
      out[i] = sumOf(table, 4) + section[9];
  }
  CHECK_EACH(i, 300, out[i], 146);
  CHECK_EQUAL(table[2], 3);
  CHECK_EQUAL(section[9], 9);
}

TEST(privateOnTheRegion) {
  int row[100], out[35][100];
#pragma acc parallel private(row) copyout(out) num_gangs(8)
#pragma acc loop gang
  for (int g = 0; g < 35; g++) {
#pragma acc loop vector
    for (int k = 0; k < 100; k++)
      row[k] = g + k;
#pragma acc loop vector
    for (int k = 0; k < 100; k++)
      out[g][k] = row[99 - k];
  }
  CHECK_EACH(k, 3500, out[k / 100][k % 100], k / 100 + 99 - k % 100);
}

TEST(membersBehindAComputedIndex) {
  struct {
    int scratch[4], total;
  } cells[3] = {0};
  int k = opaque(1), out[4];
#pragma acc parallel loop private(cells[k + 1].scratch) reduction(+ : cells[k].total) copyout(out)
  for (int i = 0; i < 4; i++) {
    cells[k + 1].scratch[i] = i + 1;
    out[i] = cells[k + 1].scratch[i];
    cells[k].total += i;
  }
  CHECK_EACH(i, 4, out[i], i + 1);
  CHECK_EACH(i, 4, cells[2].scratch[i], 0);
  CHECK_EQUAL(cells[1].total, 6);
}

TEST(arraysOfSerialCodeReachALoopThroughPointers) {
  int *at = counting(4), *result = ZEROS(int, 100);
#pragma acc parallel copy(at[0 : 4], result[0 : 100])
  {
    int a[4], b[4], c[4], d[4];
    a[at[1]] = 1, b[at[1]] = 2, c[at[1]] = 30, d[at[1]] = 40;
    int *chosen = at[2] ? a : b, *table[2] = {c, d};
    chosen[at[0]] = 5;
#pragma acc loop
    for (int i = 0; i < 100; i++)
      result[i] = chosen[i % 2] + table[i % 2][at[1]];
  }
  CHECK_EACH(i, 100, result[i], i % 2 ? 41 : 35);
}

TEST(arrayOfVariableLengthBetweenSerialCodeAndALoop) {
  int *at = counting(4), *result = ZEROS(int, 100), length = opaque(64);
#pragma acc parallel copy(at[0 : 4], result[0 : 100])
  {
    at[3] = 0;
    int own[length];
    own[at[0]] = 5, own[at[1]] = 3;
#pragma acc loop
    for (int i = 0; i < 100; i++) {
      int large[2000];
      large[at[i % 2]] = 1;
      result[i] = large[i % 2];
    }
#pragma acc loop
    for (int i = 0; i < 100; i++)
      result[i] += own[i % 2];
  }
  CHECK_EACH(i, 100, result[i], i % 2 ? 4 : 6);
}
