// Code for the CPU alone may call functions of other files, which may read any global.
// BEFORE: $CC -c $INPUTS/other_globals.c
// FLAGS: other_globals.o -acc=multicore
// DEVICES: multicore

#include "check.h"

extern int total, chain[100000];
__attribute__((pure)) int readTotal(void);
__attribute__((pure)) int linkBefore(int i);

TEST(pureFunctionReadsAnArray) {
#pragma acc kernels
  for (int i = 1; i < 100000; i++)
    chain[i] = linkBefore(i) + 1;
  CHECK_EACH(i, 100000, chain[i], i);
}

TEST(pureFunctionReadsAScalar) {
  int seen[100];
#pragma acc kernels
  for (int i = 0; i < 100; i++) {
    total = i;
    seen[i] = readTotal();
  }
  CHECK_EACH(i, 100, seen[i], i);
}
