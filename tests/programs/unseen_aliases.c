// Changes that neither this file's text nor its types give away.
// BEFORE: $CC -c $INPUTS/other_globals.c
// FLAGS: other_globals.o -fno-strict-aliasing

#include "check.h"

int counter;
extern int total;
int *addressOfTotal(void);

TEST(globalThatAnotherFilePointsTo) {
  int *same = addressOfTotal();
  int seen[100];
#pragma acc kernels
  {
    total = 1;
    for (int i = 0; i < 100; i++) {
      *same += 1;
      seen[i] = total;
    }
  }
  CHECK_EACH(i, 100, seen[i], i + 2);
  CHECK_EQUAL(total, 101);
}

TEST(globalCounterStillGivesBounds) {
  int *values = ZEROS(int, 100);
  const int count = opaque(100);
#pragma acc kernels
  for (counter = 0; counter < count; counter++)
    values[counter] = counter;
  CHECK_EACH(i, 100, values[i], i);
}

struct Handle {
  int *data;
};

TEST(structOfOnePointerIsCopied) {
  int *x = ZEROS(int, 8), *y = ZEROS(int, 8);
  struct Handle handles[2] = {{x}, {y}};
  const int to = opaque(0), from = opaque(1);
#pragma acc enter data copyin(x[0 : 8], y[0 : 8], handles)
  acc_attach((void **)&handles[0].data);
  acc_attach((void **)&handles[1].data);
#pragma acc serial present(handles)
  {
    handles[to] = handles[from];
    for (int i = 0; i < 8; i++)
      handles[0].data[i] = 7;
  }
#pragma acc exit data copyout(x[0 : 8], y[0 : 8]) delete(handles)
  CHECK_EACH(i, 8, x[i], 0);
  CHECK_EACH(i, 8, y[i], 7);
}
