// Directives as people write them.

#include "check.h"

#define COUNT 50
#define WHOLE(array) array [0:COUNT]
#define PRAGMA(text) _Pragma(#text)
#define EACH(i, array)                                                                             \
  PRAGMA(acc parallel loop copy(array [0:COUNT])) for (int i = 0; i < COUNT; i++)

TEST(macrosInAndAroundDirectives) {
  int *a = counting(COUNT);
#pragma acc parallel loop copy(WHOLE(a)) vector_length(2 * 32)
  for (int i = 0; i < COUNT; i++)
    a[i] += 1;
  EACH(k, a) { a[k] *= 2; }
  CHECK_EACH(i, COUNT, a[i], 2 * i + 2);
}

// clang-format off
TEST(commasCommentsAndContinuedLines) {
  int *a = counting(COUNT), sum = 0;
  #  pragma   acc parallel loop gang, vector, /* both */ copyin( a [ 0 : COUNT ] ) , \
      reduction(+:sum) // the total
  for (int i = 0; i < COUNT; i++) sum += a[i];
  CHECK_EQUAL(sum, 1225);
}
// clang-format on

TEST(variablesNamedLikeClauses) {
  int copy[4] = {0}, gang = 2, async = 4, zero[4] = {1, 1, 1, 1}, loop = 0;
#pragma acc parallel loop num_gangs(gang) copy(copy[0 : async]) copyin(zero) reduction(+ : loop)
  for (int vector = 0; vector < async; vector++) {
    copy[vector] = gang + zero[vector];
    loop++;
  }
  CHECK_EACH(i, 4, copy[i], 3);
  CHECK_EQUAL(loop, 4);
}

TEST(conditionalExpressionInASection) {
  int *a = counting(COUNT), wide = opaque(1);
#pragma acc parallel loop copy(a[wide ? 0 : 5 : wide ? COUNT : 10])
  for (int i = 0; i < (wide ? COUNT : 0); i++)
    a[i] = 1;
  CHECK_EACH(i, COUNT, a[i], 1);
}

TEST(directiveAsTheBodyOfAnIfWithAnElse) {
  int a[4] = {0};
  for (int pass = 0; pass < 2; pass++)
    if (pass == 0)
#pragma acc parallel loop
      for (int i = 0; i < 4; i++)
        a[i] += 1;
    else
      a[0] += 10;
  CHECK_EACH(i, 4, a[i], i ? 1 : 11);
}

TEST(otherPragmasInsideARegion) {
  int a[COUNT] = {0};
#pragma acc parallel loop
  for (int i = 0; i < COUNT; i++) {
#pragma unroll 4
    for (int k = 0; k < i; k++)
      a[i] += k % 3;
  }
  CHECK_EACH(i, COUNT, a[i], i - (i % 3 != 0));
}
