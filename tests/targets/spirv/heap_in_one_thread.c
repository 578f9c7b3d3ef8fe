// Blocks of the device's heap that are used again overlap neither each other nor the heap's lists.
// REQUIRES: opencl
// RUN: accord-cc -O2 %s -o %t
// RUN: env ACC_DEVICE_TYPE=opencl %t

#include <stdlib.h>

int main(int argc, char **argv) {
  (void)argv;
  const long count = 10L * argc;
  for (int round = 0; round < 4; round++) {
    double *blocks[1];
    double sum = 0;
#pragma acc data create(blocks)
    {
#pragma acc serial
      blocks[0] = malloc(count * sizeof(double));
#pragma acc parallel loop
      for (long i = 0; i < count; i++)
        blocks[0][i] = 0.1;
#pragma acc serial copy(sum)
      {
        for (long i = 0; i < count; i++)
          sum += blocks[0][i];
        free(blocks[0]);
      }
    }
    if (sum < 0.99 || sum > 1.01)
      return 1;
  }
  return 0;
}
