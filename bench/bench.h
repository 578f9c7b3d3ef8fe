// The frame of a benchmark, in C or CUDA. It supplies `main`, which takes pairs of a size and a
// number of steps, and for each pair prints the median time of a run in seconds.
//
// cases/NAME.h makes the inputs and checks the answer. NAME.c and its twin NAME.cu do the work.

#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __CUDACC__
#define ON_BOTH_SIDES __host__ __device__
#else
#define ON_BOTH_SIDES
#endif

static void setUp(int n);
static void benchmark(int n, int steps);
static void check(int n, int steps);

//===--- Inputs -------------------------------------------------------------------------------===//

static void *allocations[16];
static int allocationCount;

/// Zeros that last until the size is finished with.
#define ALLOCATE(Type, count)                                                                      \
  ((Type *)(allocations[allocationCount++] = calloc(count, sizeof(Type))))

/// The same numbers in every program: Knuth's 64-bit linear congruential generator.
static inline uint32_t randomBits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 32);
}

static inline double uniform(double low, double high) {
  return low + (high - low) * 0x1p-32 * randomBits();
}

static inline double *randomDoubles(size_t count, double low, double high) {
  double *values = ALLOCATE(double, count);
  for (size_t i = 0; i < count; i++)
    values[i] = uniform(low, high);
  return values;
}

static inline float *randomFloats(size_t count, double low, double high) {
  float *values = ALLOCATE(float, count);
  for (size_t i = 0; i < count; i++)
    values[i] = (float)uniform(low, high);
  return values;
}

/// A sine that is zero at both ends keeps its shape under a stencil and only changes in height, so
/// the exact answer after any number of steps is known. This is its phase from point to point.
static inline double waveAngle(int n) {
  int humps = n / 32 + 1;
  return humps * M_PI / (n - 1);
}

static inline double *standingWave(int n) {
  double *wave = ALLOCATE(double, n);
  for (int i = 1; i < n - 1; i++)
    wave[i] = sin(i * waveAngle(n));
  return wave;
}

//===--- Checking -----------------------------------------------------------------------------===//

/// About `samples` values of `i`, spread over [0, count), for answers too costly to check whole.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared
#define FOR_SAMPLES(i, count, samples)                                                             \
  for (long i = (long)(count) - 1; (i) >= 0; (i) -= (long)(count) / (samples) | 1)
// NOLINTEND(bugprone-macro-parentheses)

static inline void expectNear(double got, double want, double tolerance) {
  if (fabs(got - want) <= tolerance * (1 + fabs(want)))
    return;
  fprintf(stderr, "wrong answer: %.17g, not %.17g\n", got, want);
  exit(1);
}

//===--- Timing -------------------------------------------------------------------------------===//

enum { MostRuns = 16 };
static double runTimes[MostRuns], runStart;
/// Runs begun, with the first, which is not counted because it loads and compiles the kernels.
static int runCount;

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/// Leaves what the run has done so far out of its time.
static inline void restartClock(void) { runStart = now(); }

/// `while (anotherRun())` times each pass through its body: at least three, unless they are slow.
static inline bool anotherRun(void) {
  if (runCount > 0)
    runTimes[runCount - 1] = now() - runStart;
  double spent = 0;
  for (int run = 1; run < runCount; run++)
    spent += runTimes[run];
  if (runCount == MostRuns || (runCount > 3 && spent > 0.25) || spent > 3)
    return false;
  runCount++;
  restartClock();
  return true;
}

static inline int ascending(const void *left, const void *right) {
  double difference = *(const double *)left - *(const double *)right;
  return (difference > 0) - (difference < 0);
}

static inline double medianTime(void) {
  qsort(runTimes + 1, runCount - 1, sizeof *runTimes, ascending);
  return (runTimes[runCount / 2] + runTimes[(runCount + 1) / 2]) / 2;
}

int main(int argc, char **argv) { // NOLINT(misc-definitions-in-headers)
  if (argc < 3 || argc % 2 == 0) {
    fprintf(stderr, "usage: %s SIZE STEPS [SIZE STEPS]...\n", argv[0]);
    return 2;
  }
  for (int k = 1; k < argc; k += 2) {
    int n = (int)strtol(argv[k], NULL, 10), steps = (int)strtol(argv[k + 1], NULL, 10);
    runCount = 0;
    setUp(n);
    benchmark(n, steps);
    check(n, steps);
    printf("%.9f\n", medianTime());
    fflush(stdout);
    while (allocationCount > 0)
      free(allocations[--allocationCount]);
  }
}
