// Queues: order within one, waits between them, and values captured when work is queued.

#include "check.h"

enum { N = 100000 };

static void multiplyAdd(int *a, int n, int factor, int term, int queue) {
#pragma acc parallel loop present(a[0 : n]) async(queue)
  for (int i = 0; i < n; i++)
    a[i] = a[i] * factor + term;
}

TEST(oneQueueKeepsItsOrder) {
  int *a = ZEROS(int, N);
#pragma acc enter data copyin(a[0 : N]) async(1)
  for (int digit = 1; digit <= 6; digit++)
    multiplyAdd(a, N, 10, digit, 1);
#pragma acc exit data copyout(a[0 : N]) async(1)
#pragma acc wait(1)
  CHECK_EACH(i, N, a[i], 123456);
}

TEST(defaultQueueAndPlainWait) {
  int *a = counting(N);
#pragma acc parallel loop copy(a[0 : N]) async
  for (int i = 0; i < N; i++)
    a[i] += 1;
#pragma acc kernels copy(a[0 : N]) async
  for (int i = 0; i < N; i++)
    a[i] *= 2;
#pragma acc wait
  CHECK_EACH(i, N, a[i], 2 * i + 2);
}

TEST(waitClauseJoinsTwoQueues) {
  int *a = counting(N), *b = counting(N), *c = ZEROS(int, N);
#pragma acc data copyin(a[0 : N], b[0 : N]) copyout(c[0 : N])
  {
    multiplyAdd(a, N, 2, 0, 1);
    multiplyAdd(b, N, 3, 0, 2);
#pragma acc parallel loop wait(1, 2) async(3)
    for (int i = 0; i < N; i++)
      c[i] = a[i] + b[i];
#pragma acc wait(queues : 3)
  }
  CHECK_EACH(i, N, c[i], 5 * i);
}

TEST(oneQueueWaitsForAnother) {
  int *a = ZEROS(int, N);
#pragma acc data copyin(a[0 : N])
  {
    for (int queue = 1; queue <= 5; queue++) {
      multiplyAdd(a, N, 10, queue, queue);
#pragma acc wait(queue) async(queue + 1)
    }
#pragma acc update self(a[0 : N]) wait(6)
  }
  CHECK_EACH(i, N, a[i], 12345);
}

TEST(pipelineOfChunks) {
  int *a = counting(N), chunk = N / 20;
#pragma acc data create(a[0 : N])
  {
    for (int first = 0; first < N; first += chunk) {
      int queue = 1000 * (first / chunk % 3);
#pragma acc update device(a[first : chunk]) async(queue)
      multiplyAdd(a + first, chunk, 2, 1, queue);
#pragma acc update self(a[first : chunk]) async(queue)
    }
#pragma acc wait
  }
  CHECK_EACH(i, N, a[i], 2 * i + 1);
}

TEST(firstprivateIsCapturedWhenQueued) {
  int out[8] = {0}, pair[2];
#pragma acc data copy(out)
  {
    for (int k = 0; k < 8; k++) {
      pair[0] = pair[1] = k;
#pragma acc serial firstprivate(pair) async(2)
      out[k] = pair[k % 2] + k;
    }
#pragma acc wait(2)
  }
  CHECK_EACH(k, 8, out[k], 2 * k);
}

TEST(reductionsOnSeveralQueues) {
  long first = 1, second = 2;
#pragma acc parallel loop reduction(+ : first) async(1)
  for (int i = 0; i < N; i++)
    first += i;
#pragma acc parallel loop reduction(+ : second) async(2)
  for (int i = 0; i < N; i++)
    second += 3;
#pragma acc wait(1, 2)
  CHECK_EQUAL(2 * first, 2 + (long)N * (N - 1));
  CHECK_EQUAL(second, 2 + 3 * N);
}

TEST(dataRegionOnAQueue) {
  int *a = counting(N);
#pragma acc data copy(a[0 : N]) async(4)
  multiplyAdd(a, N, 1, 9, 4);
#pragma acc wait(4) if (opaque(1))
  CHECK_EACH(i, N, a[i], i + 9);
}

TEST(freedMemoryIsNotReusedWhileAQueueNeedsIt) {
  int *arrays[8];
  for (int k = 0; k < 8; k++) {
    int *a = arrays[k] = counting(N);
#pragma acc enter data copyin(a[0 : N]) async(k)
    multiplyAdd(a, N, k, 0, k);
#pragma acc exit data copyout(a[0 : N]) async(k)
  }
#pragma acc wait
  for (int k = 0; k < 8; k++)
    CHECK_EACH(i, N, arrays[k][i], k * i);
}

TEST(boundWrittenByEarlierWorkOnTheQueue) {
  int count[1] = {0}, out[100] = {0};
#pragma acc data copy(count, out)
  {
#pragma acc serial async(1)
    count[0] = 60;
#pragma acc parallel loop async(1)
    for (int i = 0; i < count[0]; i++)
      out[i] = 1;
#pragma acc wait
  }
  CHECK_EACH(i, 100, out[i], i < 60);
}
