// Device code that ends the program.

#include "check.h"
#include <accord/accord.hpp>
#include <cassert>
#include <stdexcept>
#include <vector>

static int checkedRoot(int x) {
  if (x < 0) {
    fprintf(stderr, "no root of %d\n", x);
    exit(7);
  }
  if (x == 1000)
    abort();
  if (x == 2000)
    throw std::domain_error("two thousand");
  assert(x != 3000 && "three thousand");
  int root = 0;
  while ((root + 1) * (root + 1) <= x)
    root++;
  return root;
}

static void rootsWith(int oddOneOut) {
  int *a = counting(500);
  a[321] = oddOneOut;
#pragma acc parallel loop copy(a[0 : 500])
  for (int i = 0; i < 500; i++)
    a[i] = checkedRoot(a[i]);
  printf("the root is %d\n", a[321]);
}

// STDOUT: the root is 20
CASE(errorBranchesNotTaken) { rootsWith(400); }

// STATUS: 7
// STDERR: ^no root of -4$
CASE(exitKeepsItsStatus) { rootsWith(-4); }

// STATUS: not 0
CASE(abortEndsTheProgram) { rootsWith(1000); }

// STATUS: not 0
// STDERR: thr[eo]w|exception
CASE(throwEndsTheProgram) { rootsWith(2000); }

// STATUS: not 0
// STDERR: stopping.cpp.*three thousand
CASE(assertNamesItsCondition) { rootsWith(3000); }

// STATUS: not 0
// STDERR: thr[eo]w|exception|range
CASE(atChecksItsIndex) {
  std::vector<int> values(10);
#pragma acc parallel loop copy(values.data()[0 : 10])
  for (int i = 0; i <= 10; i++)
    values.at(i) = i;
  printf("carried on\n");
}

// STATUS: 3
CASE(oneLaneExitsWhileOthersReduce) {
  int sums[8], stopAt = opaque(77);
#pragma acc parallel loop gang copyout(sums) async(1)
  for (int g = 0; g < 8; g++) {
    int sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int v = 0; v < 256; v++) {
      if (g == 5 && v == stopAt)
        exit(3);
      sum += v;
    }
    sums[g] = sum;
  }
#pragma acc wait
  printf("carried on to %d\n", sums[0]);
}

// STATUS: 4
CASE(regionThatAlwaysExits) {
#pragma acc serial async(1)
  exit(4);
}

// STATUS: 5
CASE(exitThatTheHostDecidesOn) {
  int isBad = opaque(1), *a = counting(64);
#pragma acc parallel copy(a[0 : 64])
  {
    if (isBad)
      exit(5);
#pragma acc loop
    for (int i = 0; i < 64; i++)
      a[i]++;
  }
  printf("carried on\n");
}

// STDOUT: block 1 has 10
// STDERR: stopping.cpp:[0-9]+: .*total < 10
// STATUS: 134
CASE(kernelPrintsAndAsserts) {
  accord::launch({2, 5}, [] {
    const int total = accord::block_reduce(accord::block_index().x + 1);
    if (accord::thread_rank() == 0 && total == 10)
      printf("block %d has %d\n", accord::block_index().x, total);
    accord::block_barrier();
    assert(total < 10 || accord::thread_rank() != 3);
    accord::block_barrier();
  });
}

// STDERR: outside any kernel
// STATUS: 1
CASE(kernelCalledOnTheHost) { accord::block_barrier(); }
