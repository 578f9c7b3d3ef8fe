#include <stdio.h>
#include <time.h>

long loudClock(void) {
  puts("clock");
  return clock();
}
