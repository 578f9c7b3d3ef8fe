// Loops with enough iterations for a GPU to choose its tiled variants, at sizes that leave a ragged
// edge. Whole numbers keep every sum exact.

#include "check.h"

#define PRODUCT(Type, rows, columns, depth)                                                        \
  do {                                                                                             \
    int m = opaque(rows), n = opaque(columns), l = opaque(depth);                                  \
    __typeof__(Type) *a = ZEROS(Type, m * l), *b = ZEROS(Type, l * n), *c = ZEROS(Type, m * n);    \
    for (int i = 0; i < m * l; i++)                                                                \
      a[i] = (Type)(i % 7 - 3);                                                                    \
    for (int i = 0; i < l * n; i++)                                                                \
      b[i] = (Type)(i % 5 - 1);                                                                    \
    for (int i = 0; i < m * n; i++)                                                                \
      c[i] = (Type)(i % 3);                                                                        \
    _Pragma("acc parallel loop collapse(2)") for (int i = 0; i < m; i++) {                         \
      for (int j = 0; j < n; j++) {                                                                \
        Type sum = 0;                                                                              \
        for (int k = 0; k < l; k++)                                                                \
          sum += a[i * l + k] * b[k * n + j];                                                      \
        c[i * n + j] += sum;                                                                       \
      }                                                                                            \
    }                                                                                              \
    int wrong = 0;                                                                                 \
    for (int i = 0; i < m * n; i++) {                                                              \
      int sum = i % 3;                                                                             \
      for (int k = 0; k < l; k++)                                                                  \
        sum += ((i / n * l + k) % 7 - 3) * ((k * n + i % n) % 5 - 1);                              \
      wrong += c[i] != (Type)sum;                                                                  \
    }                                                                                              \
    CHECK_EQUAL(wrong, 0);                                                                         \
  } while (0)

TEST(smallProduct) { PRODUCT(float, 101, 93, 37); }
TEST(deepProduct) { PRODUCT(float, 131, 150, 139); }
TEST(alignedProduct) { PRODUCT(float, 131, 152, 139); }
TEST(alignedProductOfDoubles) { PRODUCT(double, 140, 150, 70); }
TEST(middlingProduct) { PRODUCT(double, 700, 650, 17); }
TEST(largeProduct) { PRODUCT(float, 1900, 1950, 19); }
TEST(productOfNothing) { PRODUCT(int, 130, 130, 0); }

TEST(productInPlaceWithBothByRow) {
  int n = opaque(203), l = opaque(48);
  int *a = counting(n * l), *b = counting(n * l), *c = ZEROS(int, n *n);
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < l; k++)
        c[i * n + j] += a[i * l + k] - b[j * l + k];
  CHECK_EACH(i, n * n, c[i], (i / n - i % n) * l * l);
}

TEST(productsWithTheSumOutside) {
  int n = opaque(203), l = opaque(70);
  int *a = counting(n * l), *b = counting(l * n), *c = ZEROS(int, n *n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int k = 0; k < l; k++) {
      int left = a[i * l + k];
#pragma acc loop
      for (int j = 0; j < n; j++)
        c[i * n + j] += left - b[k * n + j];
    }
#pragma acc kernels
  for (int k = 0; k < l; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += k * (n - 1);
  CHECK_EACH(i, n * n, c[i], (i / n * l - i % n) * l);
}

TEST(sparseRowsOfEachLength) {
  enum { Longest = 40 };
  int rows = opaque(70000), *start = ZEROS(int, rows + 1), *sums = ZEROS(int, rows),
      *most = ZEROS(int, rows);
  for (int i = 0; i < rows; i++)
    start[i + 1] = start[i] + (i < 5000 ? i % Longest : i % 7);
  int entries = start[rows], *columns = ZEROS(int, entries), *x = counting(Longest);
  for (int i = 0; i < rows; i++)
    for (int k = start[i]; k < start[i + 1]; k++)
      columns[k] = k - start[i];
#pragma acc parallel loop copyin(columns[0 : entries], x[0 : Longest])
  for (int i = 0; i < rows; i++) {
    int sum = 0, largest = -1;
#pragma acc loop reduction(+ : sum) reduction(max : largest)
    for (int k = start[i]; k < start[i + 1]; k++) {
      int value = x[columns[k]];
      sum += 2 * value;
      largest = value > largest ? value : largest;
    }
    sums[i] = sum;
    most[i] = largest;
  }
  CHECK_EACH(i, rows, most[i], start[i + 1] - start[i] - 1);
  CHECK_EACH(i, rows, sums[i], most[i] * (most[i] + 1));
}

TEST(eachElementChangesOnce) {
  int n = opaque(1200007), *a = counting(n + 1);
#pragma acc parallel loop copy(a[0 : n + 1])
  for (int i = n - 1; i >= 0; i--)
    a[i] += i;
  CHECK_EACH(i, n + 1, a[i], i < n ? 2 * i : i);
}

TEST(stencilWithReductions) {
  int n = opaque(1001), *u = counting(n * n), *v = ZEROS(int, n *n), largest = -1;
  long sum = 7;
#pragma acc parallel loop collapse(2) reduction(+ : sum) reduction(max : largest)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      int at = i * n + j;
      v[at] += u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - 3 * u[at];
      sum += 1;
      largest = v[at] > largest ? v[at] : largest;
    }
  CHECK_EQUAL(sum, 7 + (n - 2) * (n - 2));
  CHECK_EQUAL(largest, n * n - n - 2);
  CHECK_EACH(i, n * n, v[i], i / n % (n - 1) != 0 && i % n % (n - 1) != 0 ? i : 0);
}

TEST(threeAxes) {
  int n = opaque(70), *a = ZEROS(int, n * n * n);
#pragma acc parallel loop collapse(3)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        a[(i * n + j) * n + k] += i + 100 * j + 10000 * k;
  CHECK_EACH(i, n * n * n, a[i], i / n / n + 100 * (i / n % n) + 10000 * (i % n));
}

TEST(transpose) {
  int rows = opaque(413), columns = opaque(517);
  int *in = counting(rows * columns), *out = ZEROS(int, rows *columns);
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      out[j * rows + i] = in[i * columns + j];
  CHECK_EACH(i, rows * columns, out[i], i % rows * columns + i / rows);
}

TEST(talliesNearAndFar) {
  enum { Bins = 20000 };
  int n = opaque(200000), *keys = counting(n), *wide = ZEROS(int, Bins), few[3] = {1, 1, 1};
  long all = 5;
#pragma acc parallel loop copy(wide[0 : Bins], all)
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    wide[keys[i] % Bins] += 2;
#pragma acc atomic
    few[keys[i] & 1]++;
#pragma acc atomic
    all += i;
  }
  CHECK_EACH(i, Bins, wide[i], 20);
  CHECK_EACH(i, 3, few[i], i < 2 ? 1 + n / 2 : 1);
  CHECK_EQUAL(all, 5 + (long)n * (n - 1) / 2);
}

TEST(talliesOfFractions) {
  enum { Bins = 10000 };
  int n = opaque(200000), *keys = counting(n);
  float *wide = ZEROS(float, Bins);
  double few[2] = {1, 1};
#pragma acc parallel loop copy(wide[0 : Bins])
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    wide[keys[i] % Bins] += 0.25F;
#pragma acc atomic
    few[keys[i] & 1] -= 0.5;
  }
  CHECK_EACH(i, Bins, wide[i], 5);
  CHECK_EACH(i, 2, few[i], 1 - 0.25 * n);
}

TEST(talliesBetweenTheCountersOfTheirArray) {
  int n = opaque(100000), *keys = counting(n);
  long *store = ZEROS(long, 10);
  char *bytes = (char *)store + opaque(4);
#pragma acc parallel loop copy(bytes[0 : 68])
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    ((long *)(bytes + 4))[keys[i] & 7] += 1;
  }
  CHECK_EACH(i, 10, store[i], i >= 1 && i <= 8 ? n / 8 : 0);
}

TEST(binsAsAReduction) {
  int n = opaque(200000), bins = opaque(5000), *keys = counting(n), few[4] = {1, 1, 1, 1};
  long *many = ZEROS(long, bins + 2);
#pragma acc parallel loop reduction(+ : few, many[0 : bins])
  for (int i = 0; i < n; i++) {
    few[keys[i] & 3]++;
    if (i % 2 == 0)
      many[keys[i] % bins] += 3;
  }
  CHECK_EACH(i, 4, few[i], 1 + n / 4);
  CHECK_EACH(i, bins + 2, many[i], i < bins && i % 2 == 0 ? 120 : 0);
}

TEST(branchesAtTheEdges) {
  int n = opaque(1003), *u = counting(n * n), *v = ZEROS(int, n *n), lowest = 9, odd = 0;
#pragma acc parallel loop collapse(2) copyin(u[0 : n * n]) copy(v[0 : n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int at = i * n + j;
      if (i > 0 && j < n - 1)
        v[at] += u[at + 1] - u[at - n];
      else if (i == 0)
        v[at] = j > 0 ? u[at] - u[at - 1] : -1;
    }
  CHECK_EACH(i, n * n, v[i], i == 0 ? -1 : i < n ? 1 : i % n < n - 1 ? n + 1 : 0);
  int length = opaque(5000011), *w = counting(length);
#pragma acc parallel loop reduction(min : lowest) reduction(+ : odd)
  for (int i = 0; i < length; i++)
    if (w[i] % 2 != 0) {
      odd++;
      if (w[i] < lowest)
        lowest = w[i];
      w[i] = 0;
    }
  CHECK_EQUAL(lowest, 1);
  CHECK_EQUAL(odd, length / 2);
  CHECK_EACH(i, length, w[i], i % 2 != 0 ? 0 : i);
}

struct Point {
  int x, y, z, weight;
};

static void weigh(int n, const struct Point *points, int *total) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int j = 0; j < n; j++)
      sum += points[j].x + points[j].y + points[j].z * points[j].weight;
    total[i] = sum + i;
  }
}

TEST(recordsAtAnyAddress) {
  int n = opaque(100), *numbers = ZEROS(int, 4 * n + 4), *total = ZEROS(int, n);
  for (int i = 0; i < 4 * n + 4; i++)
    numbers[i] = 2;
  for (int shift = 0; shift < 2; shift++) {
    weigh(n, (const struct Point *)(numbers + shift), total);
    CHECK_EACH(i, n, total[i], 8 * n + i);
  }
}

static void advance(int n, const int *from, int *to, int amount) {
#pragma acc parallel loop present(from[0 : n], to[0 : n])
  for (int i = 0; i < n; i++)
    to[i] = from[n - 1 - i] + amount;
}

// The same launches come round often enough to be replayed, and then one of them differs.
TEST(repeatedLaunches) {
  int n = opaque(5000), *a = counting(n), *b = ZEROS(int, n), added = 0;
#pragma acc data copy(a[0 : n]) create(b[0 : n])
  for (int round = 0; round < 6; round++) {
    for (int step = 0; step < 77; step++) {
      int amount = round == 4 && step == 40 ? 1000 : 1;
      advance(n, a, b, amount);
      advance(n, b, a, 2);
      added += amount + 2;
    }
#pragma acc update self(a[0 : 1])
    CHECK_EQUAL(a[0], added);
  }
  CHECK_EACH(i, n, a[i], i + added);
}

TEST(allPairs) {
  int n = opaque(40001), m = opaque(150), *others = counting(m), *total = ZEROS(int, n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int j = 0; j < m; j++)
      sum += others[j] ^ i;
    total[i] = sum;
  }
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      total[i] -= j ^ i;
  CHECK_EACH(i, n, total[i], 0);
}

TEST(sumsDownColumns) {
  int rows = opaque(301), columns = opaque(2003), *a = counting(rows * columns);
  int *total = counting(columns);
#pragma acc parallel loop
  for (int j = 0; j < columns; j++) {
    int sum = 1, largest = -1;
    for (int i = 0; i < rows; i++) {
      sum += a[i * columns + j] - j;
      largest = a[i * columns + j] > largest ? a[i * columns + j] : largest;
    }
    total[j] += sum - largest;
  }
  CHECK_EACH(j, columns, total[j], 1 + columns * (rows * (rows - 1) / 2 - (rows - 1)));
}
