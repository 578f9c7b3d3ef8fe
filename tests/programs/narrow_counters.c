// Counters of `char` and `short` that wrap round on their way to a limit tested with `!=`.

#include "check.h"

#define SUM_BOTH_WAYS(Type, first, Limit, last, step)                                              \
  {                                                                                                \
    const Type from = opaque(first);                                                               \
    const Limit to = opaque(last);                                                                 \
    long got = 0, want = 0;                                                                        \
    _Pragma("acc kernels") for (Type i = from; i != to; i += step) got += i + 1000;                \
    for (Type i = from; i != to; i += step)                                                        \
      want += i + 1000;                                                                            \
    CHECK_EQUAL(got, want);                                                                        \
  }

TEST(widerLimit){SUM_BOTH_WAYS(unsigned char, 250, int, 5, 1)
                     SUM_BOTH_WAYS(signed char, 120, long, -120, 1)
                         SUM_BOTH_WAYS(unsigned short, 5, int, 65530, -1)}

TEST(stepPassesTheLimit){SUM_BOTH_WAYS(unsigned char, 0, unsigned char, 1, 3)}

TEST(ringBuffer) {
  int *ring = counting(256);
  const unsigned char head = opaque(250), tail = opaque(5);
#pragma acc parallel loop
  for (unsigned char i = head; i != tail; i++)
    ring[i] = -1;
  CHECK_EACH(i, 256, ring[i], i >= 250 || i < 5 ? -1 : i);
}
