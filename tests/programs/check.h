// The frame of a test program, in C or C++. It supplies `main`.
//
//   TEST(name) { ... }   runs when the program has no argument, or has this name as its argument.
//   CASE(name) { ... }   runs only when named: it ends the program, or its output is compared.
//
// A failed check is reported with the name of its test, and the program carries on.

#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENACC
#include <openacc.h>
#endif

struct Test {
  const char *name;
  void (*run)(void);
  bool onlyWhenNamed;
};

static struct Test tests[100];
static int testCount;
static const char *currentTest;
static int failureCount;

#define REGISTER(name, onlyWhenNamed)                                                              \
  static void name(void);                                                                          \
  __attribute__((constructor)) static void name##Register(void) {                                  \
    struct Test test = {#name, name, onlyWhenNamed};                                               \
    tests[testCount++] = test;                                                                     \
  }                                                                                                \
  static void name(void)
#define TEST(name) REGISTER(name, false)
#define CASE(name) REGISTER(name, true)

// A long double holds every 64-bit integer exactly.
static inline bool compare(int line, const char *text, long index, long double got,
                           long double want, double tolerance) {
  long double error = got > want ? got - want : want - got;
  if (got == want || error <= tolerance * (1 + (want < 0 ? -want : want)))
    return true;
  fprintf(stderr, "FAILED %s, line %d: %s is %.20Lg, not %.20Lg", currentTest, line, text, got,
          want);
  if (index >= 0)
    fprintf(stderr, ", at index %ld", index);
  fputc('\n', stderr);
  failureCount++;
  return false;
}

#define CHECK(condition) compare(__LINE__, #condition, -1, (bool)(condition), 1, 0)
#define CHECK_EQUAL(got, want) compare(__LINE__, #got, -1, got, want, 0)
#define CHECK_NEAR(got, want, tolerance) compare(__LINE__, #got, -1, got, want, tolerance)

/// Compares for each `i` below `count`, and reports the first difference.
#define CHECK_EACH_NEAR(i, count, got, want, tolerance)                                            \
  for (int i = 0; i < (int)(count) && compare(__LINE__, #got, i, got, want, tolerance); i++) {     \
  }
#define CHECK_EACH(i, count, got, want) CHECK_EACH_NEAR(i, count, got, want, 0)

/// The value, hidden from the optimiser.
static inline int opaque(int value) {
  volatile int hidden = value;
  return hidden;
}

/// Memory that lasts until the test ends.
static void *allocations[400];
static int allocationCount;
static inline void *zeroed(size_t count, size_t bytes) {
  return allocations[allocationCount++] = calloc(count, bytes);
}
#define ZEROS(Type, count) ((Type *)zeroed(count, sizeof(Type)))

/// 0, 1, 2...
static inline int *counting(int count) {
  int *values = ZEROS(int, count);
  for (int i = 0; i < count; i++)
    values[i] = i;
  return values;
}

/// Whether the device works on copies, so that a test can tell them from the host's data.
static inline bool separateMemory(void) {
#ifdef _OPENACC
  return acc_get_device_type() != acc_device_host && acc_get_device_type() != acc_device_multicore;
#else
  return false;
#endif
}

int main(int argc, char **argv) { // NOLINT(misc-definitions-in-headers)
  for (int t = 0; t < testCount; t++) {
    if (argc > 1 ? strcmp(argv[1], tests[t].name) != 0 : tests[t].onlyWhenNamed)
      continue;
    currentTest = tests[t].name;
    fprintf(stderr, "running %s\n", currentTest);
    tests[t].run();
    while (allocationCount > 0)
      free(allocations[--allocationCount]);
  }
  if (!currentTest)
    fprintf(stderr, "FAILED: there is no such test\n");
  return !currentTest || failureCount > 0;
}
