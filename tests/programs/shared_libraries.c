// Kernels in a shared library that is linked, and in two that are opened while running.
// BEFORE: for k in 2 3 5; do $CC -shared -fPIC -DFACTOR=$k $INPUTS/scaler.c -o libscale$k.so; done
// FLAGS: -L. -lscale2

#include "check.h"
#include <dlfcn.h>

void scale(int *values, int n);

TEST(libraryAndProgramSharePresentData) {
  int *a = counting(100);
#pragma acc data copy(a[0 : 100])
  {
#pragma acc parallel loop
    for (int i = 0; i < 100; i++)
      a[i] += 1;
    scale(a, 100);
  }
  CHECK_EACH(i, 100, a[i], (i + 1) * (i % 2 ? -2 : 2));
}

// The second library is likely to land where the first one was.
TEST(librariesOpenedAndClosedInTurn) {
  for (int round = 0; round < 4; round++) {
    void *library = dlopen(round % 2 ? "./libscale5.so" : "./libscale3.so", RTLD_NOW);
    if (!CHECK(library != NULL))
      return;
    int *a = counting(100), factor = round % 2 ? 5 : 3;
    ((void (*)(int *, int))dlsym(library, "scale"))(a, 100);
    dlclose(library);
    CHECK_EACH(i, 100, a[i], i * (i % 2 ? -factor : factor));
  }
}
