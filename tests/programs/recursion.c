// SPIR-V has no recursion, which costs these kernels their OpenCL version and nothing else.
// FLAGS: -Wno-error
// DEVICES: host multicore nvidia

#include "check.h"

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static int oddSteps(int n);
static int evenSteps(int n) { return n == 0 ? 0 : 2 * oddSteps(n - 1) % 1000 + 1; }
static int oddSteps(int n) { return n == 0 ? 0 : 3 * evenSteps(n - 1) % 1000 + 2; }

TEST(functionThatCallsItself) {
  int out[12];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 12; i++)
    out[i] = fibonacci(i);
  CHECK_EACH(i, 12, out[i], fibonacci(i));
}

TEST(functionsThatCallEachOther) {
  int out[10];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 10; i++)
    out[i] = evenSteps(i);
  CHECK_EACH(i, 10, out[i], evenSteps(i));
}
