// Code that looks like a mistake to a simpler checker, and is none.
//
// RUN: accord-c++ -std=c++20 -fsanitize=openacc -O2 %s -o %t
// RUN: %t

#include "../programs/check.h"

#include <vector>

constexpr int n = 64;

TEST(staleDataThatNobodyReads) {
  int *a = counting(n);
#pragma acc data copy(a[0 : n])
  {
#pragma acc parallel loop
    for (int i = 1; i < n; i++)
      a[i] = -i;
    CHECK_EQUAL(a[0], 0);
#pragma acc update self(a[n - 1 : 1])
    CHECK_EQUAL(a[n - 1], 1 - n);
  }
}

TEST(resultThatStaysOnTheDevice) {
  double a[n] = {1, 3}, total = 0;
#pragma acc kernels copy(a)
  {
    double sum = 0;
    for (const double value : a)
      sum += value;
    for (double &value : a)
      value /= sum;
    total = sum;
  }
  CHECK_EQUAL(total, 4);
  CHECK_EQUAL(a[1], 0.75);
}

TEST(bothSidesWriteTheSameValues) {
  int *a = counting(n), sum = 0;
#pragma acc data copyin(a[0 : n])
  {
    for (int i = 0; i < n; i++)
      a[i] = i;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n; i++) {
      sum += a[i];
      a[i] = i;
    }
  }
  CHECK_EQUAL(sum + a[5], 2021);
}

TEST(librariesWriteOnEitherSide) {
  int *a = counting(n), *b = counting(n);
#pragma acc data create(a[0 : n]) copy(b[0 : n])
  {
#pragma acc host_data use_device(a)
    sscanf("41", "%d", a);
#pragma acc serial
    b[0] = b[1] = a[0] + 1;
    sscanf("7", "%d", b);
    CHECK_EQUAL(b[0], 7);
#pragma acc update device(b[0 : 1])
  }
  CHECK_EQUAL(b[0] + b[1], 49);
}

TEST(librariesStoreTheOldValuesAgain) {
  int *a = ZEROS(int, n);
#pragma acc parallel loop copyin(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = 1;
  sscanf("0", "%d", &a[4]);
  CHECK_EQUAL(a[4], 0);
}

TEST(sectionIsUsedAfterTheHostFreesIt) {
  constexpr int large = 1 << 24;
  auto *a = static_cast<int *>(calloc(large, sizeof(int)));
  const auto *copy = static_cast<int *>(acc_copyin(a + 1, large / 64));
  free(a);
  int sum = 1;
#pragma acc parallel loop deviceptr(copy) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += copy[i];
  CHECK_EQUAL(sum, 1);
}

TEST(memoryOfScratchDataIsUsedAgain) {
  for (int round = 0; round < 3; round++) {
    auto *scratch = static_cast<int *>(calloc(n, sizeof(int)));
    CHECK_EQUAL(scratch[n - 1], 0);
#pragma acc parallel loop create(scratch[0 : n])
    for (int i = 0; i < n; i++)
      scratch[i] = 1;
    free(scratch);
  }
}

TEST(hostFreesBeforeTheDeviceDoes) {
  constexpr int large = 1 << 18;
  auto *a = static_cast<int *>(calloc(large, sizeof(int)));
#pragma acc enter data copyin(a[0 : large])
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] = 1;
  free(a);
#pragma acc exit data delete (a[0 : large])
  CHECK(!acc_is_present(a, 1));
}

struct Padded {
  char tag;
  unsigned low : 3, high : 5;
  double values[5];
};

TEST(paddingAndBitFieldsStayUnwritten) {
  std::vector<Padded> firsts(n), seconds(n);
  Padded *first = firsts.data(), *second = seconds.data();
#pragma acc parallel loop create(first[0 : n]) copyout(second[0 : n])
  for (int i = 0; i < n; i++) {
    first[i].low = i % 8;
    first[i].values[i % 5] = i;
    second[i] = first[i];
  }
  const std::vector<Padded> copies = seconds;
  CHECK_EACH(i, n, copies[i].low + copies[i].values[i % 5], (i % 8) + i);
}

TEST(stepsShareWithoutRacing) {
  int *a = counting(n), found = 0, most = 0;
  char *marks = ZEROS(char, n);
#pragma acc parallel loop copyin(a[0 : n]) copy(found, most, marks[0 : n])
  for (int i = 0; i < n; i++) {
    marks[i] = static_cast<char>(a[0] + i);
    if (a[i] % 2 == 1)
      found = 1;
    if (a[i] >= most && i % 2 == 0) {
#pragma acc atomic
      most++;
    }
  }
  CHECK_EQUAL(found + most + marks[9], 42);
}

TEST(innerLoopsOfOneStepFollowEachOther) {
  int *a = ZEROS(int, n *n), *b = ZEROS(int, n *n);
#pragma acc parallel loop gang create(a[0 : n * n]) copyout(b[0 : n * n])
  for (int i = 0; i < n; i++) {
#pragma acc loop vector
    for (int j = 0; j < n; j++)
      a[(i * n) + j] = j;
#pragma acc loop vector
    for (int j = 0; j < n; j++)
      b[(i * n) + j] = a[(i * n) + n - 1 - j];
  }
  CHECK_EQUAL(b[n], n - 1);
}

TEST(waitsPassFromQueueToQueue) {
  int *a = counting(n), *b = counting(n);
#pragma acc enter data copyin(a[0 : n], b[0 : n]) async(1)
#pragma acc parallel loop wait(1) async(2)
  for (int i = 0; i < n; i++)
    a[i] += 1;
#pragma acc wait(2) async(3)
#pragma acc update self(a[0 : n]) async(2)
#pragma acc parallel loop async(3)
  for (int i = 0; i < n; i++)
    b[i] += a[i];
#pragma acc exit data copyout(b[0 : n]) async(3)
#pragma acc wait(3) async(4)
#pragma acc wait(4)
  CHECK_EQUAL(b[2], 5);
  while (!acc_async_test(2)) {
  }
  CHECK_EQUAL(a[2], 3);
#pragma acc exit data delete (a[0 : n])
}

__attribute__((disable_sanitizer_instrumentation)) static int peek(const int *a) { return a[1]; }

TEST(aFunctionCanOptOut) {
  int *a = counting(n);
#pragma acc parallel loop copyin(a[0 : n])
  for (int i = 0; i < n; i++)
    a[i] = 0;
  CHECK_EQUAL(peek(a), 1);
}
