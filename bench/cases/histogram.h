// How often each of the 256 values occurs among n bytes. Low values are the more common.

#pragma once

#include "../bench.h"

enum { Bins = 256 };
static unsigned char *pixels;
static int counts[Bins];

static void setUp(int n) {
  pixels = ALLOCATE(unsigned char, n);
  for (int i = 0; i < n; i++) {
    uint32_t bits = randomBits(), first = bits >> 24, second = bits >> 16 & 255;
    pixels[i] = (unsigned char)(first < second ? first : second);
  }
}

static void check(int n, int steps) {
  int want[Bins] = {0};
  for (int i = 0; i < n; i++)
    want[pixels[i]]++;
  for (int bin = 0; bin < Bins; bin++)
    expectNear(counts[bin], want[bin], 0);
}
