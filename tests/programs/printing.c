// Output from device code.

#include "check.h"

// STDOUT: -12 4000000000 ff 00000042 -9000000000 18446744073709551615 7 q|
// STDOUT: 0.500000 1.25e+10 0.001  3.14 [left  ] [ri] 100%
// STDOUT: [    5] [2.50]
CASE(conversions) {
  int one = opaque(1);
#pragma acc serial
  {
    printf("%d %u %x %08d %ld %llu %zu %c|\n", -12 * one, 4000000000U * one, 255 * one, 42 * one,
           -9000000000L * one, ~0ULL * one, (size_t)7 * one, 'p' + one);
    printf("%f %.2e %g %5.2f [%-6s] [%.2s] 100%%\n", 0.5F * (float)one, 1.25e10 * one, 1e-3 * one,
           3.14159 * one, "left", "right");
    printf("[%*d] [%.*f]\n", 5 * one, 5, 2 * one, 2.5);
  }
}

// STDOUT: mapped, local, odd
// STDOUT: plain
// STDOUT: line
// STDOUT: x
CASE(textFromMemory) {
  char mapped[] = "mapped";
  int one = opaque(1);
#pragma acc serial copyin(mapped)
  {
    char local[] = "vocal";
    local[one - 1] = 'l';
    printf("%s, %s, %s\n", mapped, local, one % 2 ? "odd" : "even");
    printf("plain\n");
    puts("line");
    putchar('x');
    putchar('\n');
  }
}

// STDOUT: before
// STDOUT: step 700
// STDOUT: between
// STDOUT: queued 3
// STDOUT: after
CASE(orderWithTheHost) {
  printf("before\n");
#pragma acc parallel loop
  for (int i = 0; i < 1000; i++)
    if (i == 700)
      printf("step %d\n", i);
  printf("between\n");
#pragma acc parallel loop async(1)
  for (int i = 0; i < 1000; i++)
    if (i == 3)
      printf("queued %d\n", i);
#pragma acc wait(1)
  printf("after\n");
}

// STDOUT: gang
// STDOUT: gang
// STDOUT: gang
CASE(onceForEachGangIteration) {
  int out[3][100];
#pragma acc parallel loop gang copyout(out)
  for (int g = 0; g < 3; g++) {
    printf("gang\n");
#pragma acc loop vector
    for (int v = 0; v < 100; v++)
      out[g][v] = v;
  }
  CHECK_EQUAL(out[2][99], 99);
}

// STDOUT: result
// STDERR: ^warning 5$
// STDERR: ^no arguments$
CASE(standardError) {
#pragma acc parallel loop
  for (int i = 0; i < 10; i++)
    if (i == 5) {
      fprintf(stderr, "warning %d\n", i);
      fprintf(stderr, "no arguments\n");
      fprintf(stdout, "result\n");
    }
}
