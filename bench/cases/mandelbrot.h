// An n x n picture of the Mandelbrot set. Neighbouring points take very different times.

#pragma once

#include "../bench.h"

static unsigned char *picture;

#pragma acc routine seq
static ON_BOTH_SIDES unsigned char escapeTime(int row, int column, double pitch) {
  double re = column * pitch - 2, im = row * pitch - 1.25, x = 0, y = 0;
  int count = 0;
  for (; count < 255 && x * x + y * y < 4; count++) {
    double next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  return (unsigned char)count;
}

static void setUp(int n) { picture = ALLOCATE(unsigned char, (size_t)n *n); }

// A fused multiply-add changes the count of a rare point at the set's edge.
static void check(int n, int steps) {
  int different = 0;
  FOR_SAMPLES(at, n * n, 50000) { different += picture[at] != escapeTime(at / n, at % n, 2.5 / n); }
  expectNear(different, 0, 20);
}
