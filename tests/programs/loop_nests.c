// collapse and tile, and nests whose shape is awkward for a grid.

#include "check.h"

TEST(collapseOfEveryAspect) {
  const int shapes[][2] = {{1, 1}, {3, 1000}, {1000, 3}, {70000, 2}, {37, 41}, {0, 9}, {-2, -2}};
  for (int s = 0; s < 7; s++) {
    int rows = shapes[s][0], columns = shapes[s][1], used = rows > 0 ? rows * columns : 0;
    int *out = ZEROS(int, used + 4);
#pragma acc parallel loop collapse(2) copy(out[0 : used + 4])
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < columns; j++)
        out[i * columns + j] += i * columns + j + 1;
    CHECK_EACH(k, used + 4, out[k], k < used ? k + 1 : 0);
  }
}

TEST(collapseWithMixedStepsAndTypes) {
  long sum = 0, want = 0, top = opaque(40);
#pragma acc parallel loop collapse(3) reduction(+ : sum)
  for (long i = top; i > -7; i -= 5)
    for (unsigned j = 2; j <= 20; j += 3)
      for (short k = -4; k < 9; k++)
        sum += i * 10000 + (long)j * j * 100 + k * i;
  for (long i = top; i > -7; i -= 5)
    for (long j = 2; j <= 20; j += 3)
      for (long k = -4; k < 9; k++)
        want += i * 10000 + j * j * 100 + k * i;
  CHECK_EQUAL(sum, want);
}

TEST(collapseOfMoreLoopsThanAGridHasAxes) {
  int *out = ZEROS(int, 3 * 4 * 5 * 6 * 7), n = opaque(5);
#pragma acc parallel loop collapse(5) copy(out[0 : 2520])
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 4; b++)
      for (int c = 0; c < n; c++)
        for (int d = 0; d < 6; d++)
          for (int e = 0; e < 7; e++) {
            int at = (((a * 4 + b) * n + c) * 6 + d) * 7 + e;
            out[at] += at;
          }
  CHECK_EACH(i, 2520, out[i], i);
}

TEST(countersDeclaredOutside) {
  int out[30][50], i, j;
#pragma acc parallel loop collapse(2) copyout(out)
  for (i = 0; i < 30; i++)
    for (j = 0; j < 50; j++)
      out[i][j] = i - j;
  CHECK_EACH(k, 1500, out[k / 50][k % 50], k / 50 - k % 50);
}

TEST(innerCounterDeclaredOutsideWithNoDirective) {
  int out[500], i, j, sum;
#pragma acc parallel loop copyout(out)
  for (i = 0; i < 500; i++) {
    sum = 0;
    for (j = 0; j <= i; j++)
      sum += j;
    out[i] = sum;
  }
  CHECK_EACH(k, 500, 2 * out[k], k * (k + 1));
}

TEST(statementBetweenCollapsedLoops) {
  int out[23][45], *weight = counting(23);
#pragma acc parallel loop collapse(force : 2) copyin(weight[0 : 23]) copyout(out)
  for (int i = 0; i < 23; i++) {
    int scale = weight[i] + 2;
    for (int j = 0; j < 45; j++)
      out[i][j] = scale * j;
  }
  CHECK_EACH(k, 23 * 45, out[k / 45][k % 45], (k / 45 + 2) * (k % 45));
}

TEST(tilesThatOverhang) {
  int n = opaque(67), *out = ZEROS(int, n *n), sum = 0;
#pragma acc parallel loop tile(16, 8) copy(out[0 : n * n])
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      out[i * n + j]++;
  CHECK_EACH(k, n * n, out[k], k / n > 0 && k % n < n - 1);
#pragma acc parallel loop gang vector tile(*, *) reduction(+ : sum) copyin(out[0 : n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sum += out[j * n + i];
  CHECK_EQUAL(sum, 66 * 66);
}

TEST(triangularNest) {
  int n = opaque(90), *out = ZEROS(int, n *n);
#pragma acc parallel loop copy(out[0 : n * n])
  for (int i = 0; i < n; i++)
#pragma acc loop
    for (int j = i; j < n; j++)
      out[i * n + j]++;
  CHECK_EACH(k, n * n, out[k], k % n >= k / n);
}

TEST(innerBoundsReadFromMemory) {
  int start[41] = {0}, sums[40];
  for (int row = 0; row < 40; row++)
    start[row + 1] = start[row] + (row % 4 ? row * row : 0);
  int count = start[40], *values = counting(count);
#pragma acc parallel loop copyin(start, values[0 : count]) copyout(sums)
  for (int row = 0; row < 40; row++) {
    int sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int k = start[row]; k < start[row + 1]; k++)
      sum += values[k];
    sums[row] = sum;
  }
  CHECK_EACH(r, 40, 2 * sums[r], (start[r + 1] - start[r]) * (start[r + 1] + start[r] - 1));
}

TEST(sequentialLoopBetweenParallelOnes) {
  int out[9][20][70] = {{{0}}};
#pragma acc parallel loop gang
  for (int i = 0; i < 9; i++)
#pragma acc loop seq
    for (int t = 1; t < 20; t++)
#pragma acc loop vector
      for (int j = 0; j < 70; j++)
        out[i][t][j] = out[i][t - 1][69 - j] + i;
  CHECK_EACH(k, 9 * 70, out[k / 70][19][k % 70], 19 * (k / 70));
}

TEST(gangsInSeveralDimensions) {
  int out[6][7][33] = {{{0}}};
#pragma acc parallel num_gangs(4, 3)
#pragma acc loop gang(dim : 2)
  for (int i = 0; i < 6; i++)
#pragma acc loop gang(dim : 1)
    for (int j = 0; j < 7; j++)
#pragma acc loop vector
      for (int k = 0; k < 33; k++)
        out[i][j][k] += i + j + k;
  CHECK_EACH(n, 42, out[n / 7][n % 7][32], n / 7 + n % 7 + 32);
}

TEST(cacheDirective) {
  int n = opaque(300), *in = counting(n), *out = ZEROS(int, n);
#pragma acc parallel loop copyin(in[0 : n]) copy(out[0 : n])
  for (int i = 1; i < n - 1; i++) {
#pragma acc cache(readonly : in[i - 1 : 3])
    out[i] = in[i - 1] + in[i] + in[i + 1];
  }
  CHECK_EACH(i, n - 1, out[i], 3 * i);
}
