// Indices whose arithmetic is not plain: the compiler must still find what a loop touches, and which
// of its steps depend on each other.

#include "check.h"

TEST(negativeOffsetOnAnUnsignedIndex) {
  unsigned n = opaque(1000);
  int offset = opaque(-1), *a = counting(n), *b = ZEROS(int, n);
#pragma acc kernels
  for (unsigned i = 1; i < n; i++)
    b[i] = a[i + offset];
  CHECK_EACH(i, n, b[i], i > 0 ? i - 1 : 0);
}

TEST(negativeOffsetHidesADependence) {
  unsigned n = opaque(100000);
  int offset = opaque(-1), *a = ZEROS(int, n);
#pragma acc kernels copy(a[0 : n])
  for (unsigned i = 1; i < n; i++)
    a[i] = a[i + offset] + 1;
  CHECK_EACH(i, n, a[i], i);
}

TEST(wrappingRound) {
  unsigned n = opaque(1024);
  int *a = counting(n), *b = counting(n), *table = counting(256), *sum = ZEROS(int, n);
#pragma acc parallel loop
  for (unsigned i = 0; i < n; i++)
    sum[i] = a[(i - 1) & (n - 1)] + b[(i - 1) % n] + table[(i * 2654435761U) >> 24];
  CHECK_EACH(i, n, sum[i], 2 * ((i + 1023) % 1024) + ((i * 2654435761U) >> 24));
}

TEST(negativeRemaindersAndQuotients) {
  int n = opaque(10), *a = counting(2 * n) + n, *b = counting(2 * n) + n, *sum = ZEROS(int, n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    sum[i] = a[(i - 5) % n] + b[(i - 8) / 2];
  CHECK_EACH(i, n, sum[i], 2 * n + (i - 5) % n + (i - 8) / 2);
}

TEST(rowsThatOverlap) {
  int n = opaque(100), width = opaque(150), size = n * n + width;
  int *a = ZEROS(int, size), *expected = ZEROS(int, size);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < width; j++)
      expected[i * n + j] = 3 * expected[i * n + j] + i;
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < width; j++)
      a[i * n + j] = 3 * a[i * n + j] + i;
  CHECK_EACH(i, size, a[i], expected[i]);
}

TEST(negativeDivisors) {
  int n = opaque(10000), by = opaque(-2), modulus = opaque(-2000), *sum = ZEROS(int, n);
  int *a = counting(2 * n) + n, *b = counting(2 * n) + n;
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    sum[i] = a[i / by] + b[(i - 3000) % modulus];
  CHECK_EACH(i, n, sum[i], 2 * n + i / by + (i - 3000) % modulus);
}

TEST(indexInTheLowHalfOfAKey) {
  int n = opaque(1000), *sum = ZEROS(int, n);
  int *a = counting(2 * n), *b = counting(2 * n), *c = counting(2 * n);
  long key = ((long)opaque(7) << 32) + 5;
#pragma acc parallel loop
  for (long i = 0; i < n; i++)
    sum[i] = a[(key & 0xffffffff) + i] + b[(int)key + i] + c[(unsigned)(key + i)];
  CHECK_EACH(i, n, sum[i], 3 * (i + 5));
}

TEST(limitThatIsNeverReached) {
  size_t n = opaque(1000), none = opaque(-1);
  unsigned shortNone = opaque(-1);
  int *a = counting(n), *b = counting(n), *c = counting(n), *d = counting(n), *sum = ZEROS(int, n);
#pragma acc parallel loop
  for (size_t i = 0; i < n; i++)
    if (i < none)
      sum[i] = a[i];
#pragma acc parallel loop
  for (unsigned i = 0; i < n; i++)
    if (i < shortNone)
      sum[i] += b[i];
#pragma acc kernels
  for (size_t i = 0; i < n && i < none; i++)
    sum[i] += c[i];
#pragma acc serial
  for (size_t i = 0; i < none; i++) {
    if (d[i] == 50)
      break;
    d[i] = -1;
  }
  CHECK_EACH(i, n, sum[i], 3 * i);
  CHECK_EACH(i, n, d[i], i < 50 ? -1 : i);
}

TEST(topBitsOfAHash) {
  const unsigned long golden = 0x9E3779B97F4A7C15;
  int n = opaque(1000), *table = counting(1 << 21), *found = ZEROS(int, n);
#pragma acc parallel loop
  for (long i = 0; i < n; i++)
    found[i] = table[(i * golden) >> 43];
  CHECK_EACH(i, n, found[i], (i * golden) >> 43);
}

TEST(unsignedMinimumClampsAtBothEnds) {
  unsigned n = opaque(1024);
  size_t last = n - 1;
  int *a = counting(n), *b = counting(n), *sum = ZEROS(int, n);
#pragma acc parallel loop
  for (unsigned i = 0; i < n; i++)
    sum[i] = a[i - 1 < n - 1 ? i - 1 : n - 1] + b[i + 1UL < last ? i + 1UL : last];
  CHECK_EACH(i, n, sum[i], (i + 1023) % 1024 + (i < 1023 ? i + 1 : i));
}

TEST(maskThatRoundsDown) {
  int n = opaque(1000), *a = counting(n), *b = counting(2 * n) + n, *sum = ZEROS(int, n);
  long mask = opaque(~7);
#pragma acc parallel loop
  for (long i = 0; i < n; i++)
    sum[i] = a[i & mask] + b[(i - 500) & mask];
  CHECK_EACH(i, n, sum[i], (i & mask) + n + ((i - 500) & mask));
}

TEST(byteThatWrapsRound) {
  int n = opaque(256 * 100), *ring = ZEROS(int, 256);
#pragma acc kernels
  {
    unsigned char at = 200;
    for (int i = 0; i < n; i++)
      ring[at++] += 1;
  }
  CHECK_EACH(i, 256, ring[i], 100);
}
