// Regions of the size that solvers have.

#include "check.h"

#define ADD_ONE                                                                                    \
  _Pragma("acc loop") for (int j = 0; j < width; j++) { cells[i * width + j]++; }
#define FOUR_TIMES(step) step step step step

TEST(sixteenLoopsInsideOne) {
  const int width = opaque(70);
  int *cells = counting(9 * width);
#pragma acc parallel loop copy(cells[0 : 9 * width])
  for (int i = 0; i < 9; i++) {
    FOUR_TIMES(FOUR_TIMES(ADD_ONE))
  }
  CHECK_EACH(k, 9 * width, cells[k], k + 16);
}
