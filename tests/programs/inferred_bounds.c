// Pointers with no data clause. Each array lies against a page that cannot be touched, so a copy
// that is wider than the loop's accesses crashes.

#include "check.h"
#include <sys/mman.h>

enum { Page = 4096, N = Page / sizeof(int) };

/// One page of 0, 1, 2... between two that fault.
static int *fenced(void) {
  char *pages = mmap(NULL, 3 * Page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + Page, Page, PROT_READ | PROT_WRITE);
  return memcpy(pages + Page, counting(N), Page);
}

TEST(wholeArrays) {
  int n = opaque(N), *x = fenced(), *y = fenced();
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    y[i] += 2 * x[i];
  CHECK_EACH(i, N, y[i], 3 * i);
}

TEST(neighboursOnBothSides) {
  int n = opaque(N), *x = fenced(), *y = fenced();
#pragma acc parallel loop
  for (int i = 2; i < n - 1; i++)
    y[i] = x[i - 2] + x[i + 1];
  CHECK_EACH(i, N, y[i], i < 2 || i == N - 1 ? i : 2 * i - 1);
}

TEST(neighboursGuardedByConditions) {
  int n = opaque(N), *x = fenced(), *y = fenced();
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    y[i] = (i > 0 ? x[i - 1] : 0) + (i < n - 1 ? x[i + 1] : 0);
  CHECK_EACH(i, N, y[i], i == 0 ? 1 : i == N - 1 ? N - 2 : 2 * i);
}

TEST(stridedWritesKeepTheGaps) {
  int stride = opaque(3), *y = fenced();
#pragma acc parallel loop
  for (int i = 0; i < 342; i++)
    y[i * stride] = -1;
  CHECK_EACH(i, N, y[i], i % 3 ? i : -1);
}

TEST(conditionalWritesKeepTheRest) {
  int *y = fenced();
#pragma acc kernels
  for (int i = 0; i < N; i++)
    if (i % 5 == 0)
      y[i] = 0;
  CHECK_EACH(i, N, y[i], i % 5 ? i : 0);
}

TEST(backwardsFromTheEnd) {
  int n = opaque(N), *end = fenced() + N, *y = fenced();
#pragma acc parallel loop
  for (int i = n; i > 0; i--)
    y[i - 1] = end[-i];
  CHECK_EACH(i, N, y[i], N - 1 - i);
}

TEST(unsignedCountersAtTheTopOfTheirRange) {
  int *a = fenced(), *b = fenced();
  unsigned first = opaque(-N - 1), end = first + N;
#pragma acc parallel loop
  for (unsigned i = first; i < end; i++)
    a[i - first] *= 2;
#pragma acc parallel loop
  for (unsigned i = end; i > first; i--)
    b[end - i] *= 3;
  CHECK_EACH(i, N, a[i], 2 * i);
  CHECK_EACH(i, N, b[i], 3 * i);
}

TEST(unsignedBoundIsASumAtTheTopOfItsRange) {
  int *a = fenced();
  unsigned first = opaque(-100);
#pragma acc parallel loop
  for (int row = 0; row < N / 8; row++)
    for (unsigned i = first; i < first + row % 8 + 1; i++)
      a[row * 8 + (i - first)] = -1;
  CHECK_EACH(i, N, a[i], i % 8 <= i / 8 % 8 ? -1 : i);
}

TEST(notEqualAcrossTheMiddleOfAnUnsigned) {
  int *a = fenced();
  unsigned first = (unsigned)opaque(-100) + 0x80000000U, end = first + opaque(N);
#pragma acc parallel loop
  for (unsigned i = first; i != end; i++)
    a[i - first] *= 2;
  CHECK_EACH(i, N, a[i], 2 * i);
}

TEST(notEqualOnASmallCounter) {
  int *a = fenced();
  unsigned char first = opaque(100), end = opaque(200);
#pragma acc serial
  for (unsigned char i = first; i != end; i++)
    a[i] = -1;
  CHECK_EACH(i, N, a[i], i >= 100 && i < 200 ? -1 : i);
}

TEST(flattenedMatrices) {
  int rows = opaque(16), columns = opaque(64), *a = fenced(), *t = fenced();
#pragma acc kernels
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      t[j * rows + i] = a[i * columns + j];
  CHECK_EACH(k, N, t[k], k % 16 * 64 + k / 16);
}

TEST(readOnlyMemoryIsNotCopiedBack) {
  int *x = fenced(), sum = 0;
  mprotect(x, Page, PROT_READ);
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    sum += x[i];
  CHECK_EQUAL(2 * sum, N * (N - 1));
}

TEST(constantTableIsNotCopiedBack) {
  static const int primes[] = {2, 3, 5, 7};
  int *y = fenced();
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    y[i] = primes[i % 4];
  CHECK_EACH(i, N, y[i], primes[i % 4]);
}

TEST(emptyLoopTouchesNothing) {
  int none = opaque(0), *y = fenced(), *beyond = y + N;
#pragma acc parallel loop
  for (int i = 0; i < none; i++)
    beyond[i + 1] = beyond[0];
  CHECK_EACH(i, N, y[i], i);
}

TEST(nullPointerBehindACondition) {
  int *optional = opaque(0) ? fenced() : NULL, *y = fenced();
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    y[i] = optional ? optional[i] : 4;
  CHECK_EACH(i, N, y[i], 4);
}

TEST(twoPointersIntoOneArray) {
  int *even = fenced(), *odd = even + opaque(1);
#pragma acc parallel loop
  for (int i = 0; i < N; i += 2) {
    even[i] = 1;
    odd[i] = 2;
  }
  CHECK_EACH(i, N, even[i], 1 + i % 2);
}

static int pairSum(const int *values, int at) { return values[2 * at] + values[2 * at + 1]; }

TEST(accessesInsideACalledFunction) {
  int *x = fenced(), *y = fenced();
#pragma acc parallel loop
  for (int i = 0; i < N / 2; i++)
    y[i] = pairSum(x, i);
  CHECK_EACH(i, N / 2, y[i], 4 * i + 1);
}

TEST(loopOfOneStep) {
  int *y = fenced(), n = opaque(9);
#pragma acc parallel loop
  for (int i = 0; i <= 0; i++) {
    int sum = i * i;
#pragma acc loop reduction(+ : sum)
    for (int j = 0; j < n; j++)
      sum += i % 3 != 0 ? 1 : j;
    y[257L * i] += sum;
  }
  CHECK_EACH(i, N, y[i], i == 0 ? 36 : i);
  long stride = opaque(5);
  unsigned long largest = 0;
#pragma acc parallel copy(largest)
  for (int turn = 0; turn < n; turn++) {
#pragma acc loop reduction(max : largest)
    for (long i = 0; i <= 0; i++) {
      unsigned long value = y[i * stride] += i % 3 != 0 ? 7 : 1;
      largest = value > largest ? value : largest;
    }
  }
  CHECK_EQUAL(largest, 45);
  CHECK_EACH(i, N, y[i], i == 0 ? 45 : i);
}

struct View {
  int length;
  int *values;
};

TEST(pointerReadFromAStruct) {
  struct View view = {opaque(N), fenced()}, *v = &view;
#pragma acc parallel loop
  for (int i = 0; i < v->length; i++)
    v->values[i] *= 2;
  CHECK_EACH(i, N, view.values[i], 2 * i);
}

TEST(presentDataIsUsedInPlace) {
  int *y = fenced();
#pragma acc enter data copyin(y[0 : N])
#pragma acc parallel loop
  for (int i = 10; i < 20; i++)
    y[i] = 0;
  CHECK_EQUAL(y[15], separateMemory() ? 15 : 0);
#pragma acc exit data copyout(y[0 : N])
  CHECK_EACH(i, N, y[i], i / 10 == 1 ? 0 : i);
}
