// Heat spreads through a metal plate from a hot patch, while the edges are kept cold.
//
//   accord-cc -O3 heat.c -lm && ./a.out
//
// Any C compiler builds this file. The two `#pragma acc` lines are all that Accord needs to run
// it on a GPU, or on every CPU core.

#include <math.h>
#include <stdio.h>
#include <time.h>
#ifdef _OPENACC
#include <openacc.h>
#endif

enum { Side = 1000, MostSteps = 10000 };

static double plate[Side][Side], next[Side][Side];

// Each point moves towards its four neighbours. Returns the largest change.
static double step(double from[Side][Side], double to[Side][Side]) {
  double largest = 0;
#pragma acc parallel loop collapse(2) reduction(max : largest)
  for (int i = 1; i < Side - 1; i++)
    for (int j = 1; j < Side - 1; j++) {
      double around = from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1];
      double change = 0.2 * (around - 4 * from[i][j]);
      to[i][j] = from[i][j] + change;
      largest = fmax(largest, fabs(change));
    }
  return largest;
}

static const char *startDevice(void) {
#ifdef _OPENACC
  acc_device_t type = acc_get_device_type();
  acc_init(type);
  return acc_get_property_string(acc_get_device_num(type), type, acc_property_name);
#else
  return "one CPU core";
#endif
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(void) {
  for (int i = 450; i < 550; i++)
    for (int j = 50; j < 150; j++)
      plate[i][j] = 100;
  printf("Device:           %s\n", startDevice());

  double start = now(), change = INFINITY;
  int steps = 0;
#pragma acc data copy(plate) copyin(next)
  for (; steps < MostSteps && change > 0.01; steps += 2) {
    step(plate, next);
    change = step(next, plate);
  }
  double seconds = now() - start, sum = 0, hottest = 0;

  for (int i = 0; i < Side; i++)
    for (int j = 0; j < Side; j++) {
      sum += plate[i][j];
      hottest = fmax(hottest, plate[i][j]);
    }
  printf("Steps:            %d\n", steps);
  printf("Mean temperature: %.9f\n", sum / (Side * Side));
  printf("Hottest point:    %.9f\n", hottest);
  printf("Seconds:          %.3f\n", seconds);
}
