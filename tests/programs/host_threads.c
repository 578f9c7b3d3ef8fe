// Host threads that use the device at once.
// FLAGS: -pthread

#include "check.h"
#include <pthread.h>

enum { Threads = 6, N = 5000, Rounds = 30 };

struct Job {
  int number;
  const int *shared;
  int *own;
  long total;
};

static void runJobs(void *(*work)(void *), struct Job *jobs) {
  pthread_t threads[Threads];
  const int *shared = counting(N);
  for (int t = 0; t < Threads; t++) {
    jobs[t] = (struct Job){t, shared, ZEROS(int, N), 0};
    pthread_create(&threads[t], NULL, work, &jobs[t]);
  }
  for (int t = 0; t < Threads; t++)
    pthread_join(threads[t], NULL);
}

static void *addAndSum(void *argument) {
  struct Job *job = argument;
  const int *shared = job->shared;
  int *own = job->own, number = job->number;
  for (int round = 0; round < Rounds; round++) {
    long sum = 0;
#pragma acc parallel loop copyin(shared[0 : N]) copy(own[0 : N]) reduction(+ : sum)
    for (int i = 0; i < N; i++) {
      own[i] += shared[i];
      sum += number;
    }
    job->total += sum;
  }
  return NULL;
}

// It comes first, so the threads also race to start the device and to load the kernel.
TEST(threadsShareAnArrayAndAKernel) {
  struct Job jobs[Threads];
  runJobs(addAndSum, jobs);
  for (int t = 0; t < Threads; t++) {
    CHECK_EACH(i, N, jobs[t].own[i], Rounds * i);
    CHECK_EQUAL(jobs[t].total, Rounds * N * t);
  }
}

static void *useAQueue(void *argument) {
  struct Job *job = argument;
  int *own = job->own, queue = job->number / 2;
#pragma acc enter data copyin(own[0 : N]) async(queue)
  for (int round = 0; round < Rounds; round++) {
#pragma acc parallel loop present(own[0 : N]) async(queue)
    for (int i = 0; i < N; i++)
      own[i] += queue + 1;
  }
#pragma acc wait(queue)
  return NULL;
}

TEST(dataOutlivesTheThreadThatEnteredIt) {
  struct Job jobs[Threads];
  runJobs(useAQueue, jobs);
  for (int t = 0; t < Threads; t++) {
#pragma acc exit data copyout(jobs[t].own[0 : N])
    CHECK_EACH(i, N, jobs[t].own[i], Rounds * (t / 2 + 1));
  }
}
