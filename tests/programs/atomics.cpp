// Every form of `atomic`, on every width.

#include "check.h"
#include <algorithm>
#include <cstdint>
#include <type_traits>

// Each target has neighbours, which an atomic on a wider word could damage.
template <class T> static void updates() {
  constexpr int n = 120;
  T x[12] = {0, 0, 120, 0, 120, 1, 64, 0, 0, 5, 77, 0};
  T before[n], after[n];
#pragma acc parallel loop copy(x) copyout(before, after)
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    x[0]++;
#pragma acc atomic update
    x[1] += 1;
#pragma acc atomic update
    --x[2];
#pragma acc atomic update
    x[3] = T(i % 2) + x[3];
#pragma acc atomic update
    x[4] = x[4] - 1;
#pragma acc atomic update
    x[5] *= i % 20 == 0 ? 2 : 1;
#pragma acc atomic update
    x[6] /= i % 40 == 0 ? 2 : 1;
#pragma acc atomic capture
    before[i] = x[7]++;
#pragma acc atomic capture
    after[i] = x[8] += 1;
#pragma acc atomic update
    x[9] = 20 - x[9];
#pragma acc atomic write
    x[11] = 9;
  }
  const int want[] = {120, 120, 0, 60, 0, 64, 8, 120, 120, 5, 77, 9};
  CHECK_EACH(k, 12, x[k], want[k]);
  std::ranges::sort(before);
  std::ranges::sort(after);
  CHECK_EACH(i, n, before[i], i);
  CHECK_EACH(i, n, after[i], i + 1);
}

template <class T> static void bitwiseUpdates() {
  T x[5] = {0x7F, 0, 0, 1, 64};
#pragma acc parallel loop copy(x)
  for (int i = 0; i < 999; i++) {
#pragma acc atomic
    x[0] &= ~(1 << i % 3);
#pragma acc atomic
    x[1] |= 1 << i % 6;
#pragma acc atomic
    x[2] = x[2] ^ 5;
#pragma acc atomic
    x[3] <<= i % 200 == 0;
#pragma acc atomic
    x[4] >>= i % 250 == 0;
  }
  const int want[] = {0x78, 0x3F, 5, 32, 4};
  CHECK_EACH(k, 5, x[k], want[k]);
}

template <class T> static void everyUpdate() {
  updates<T>();
  if constexpr (std::is_integral_v<T>)
    bitwiseUpdates<T>();
}

TEST(oneByte) { everyUpdate<int8_t>(); }
TEST(twoBytes) { everyUpdate<uint16_t>(); }
TEST(fourBytes) { everyUpdate<int32_t>(); }
TEST(eightBytes) { everyUpdate<uint64_t>(); }
TEST(singlePrecision) { everyUpdate<float>(); }
TEST(doublePrecision) { everyUpdate<double>(); }

TEST(captureBlocks) {
  constexpr int n = 5000;
  int x[4] = {0, 0, 0, n};
  static int seen[4][n + 1];
#pragma acc parallel loop copy(x, seen)
  for (int i = 0; i < n; i++) {
    int v[4];
#pragma acc atomic capture
    {
      v[0] = x[0];
      x[0] += 1;
    }
#pragma acc atomic capture
    {
      ++x[1];
      v[1] = x[1];
    }
#pragma acc atomic capture
    {
      x[2] = 1 + x[2];
      v[2] = x[2];
    }
#pragma acc atomic capture
    {
      v[3] = x[3];
      x[3] = i;
    }
    for (int k = 0; k < 4; k++)
      seen[k][v[k]]++;
  }
  seen[3][x[3]]++;
  CHECK_EACH(i, n + 1, seen[0][i], i < n);
  CHECK_EACH(i, n + 1, seen[1][i], i > 0);
  CHECK_EACH(i, n + 1, seen[2][i], i > 0);
  CHECK_EACH(i, n + 1, seen[3][i], 1);
}

TEST(readsAreNeverTorn) {
  uint64_t word = 0;
  int torn = 0;
#pragma acc parallel loop copy(word) reduction(+ : torn)
  for (uint64_t i = 0; i < 20000; i++) {
    uint64_t value;
#pragma acc atomic write
    word = i << 32 | i;
#pragma acc atomic read
    value = word;
    torn += value >> 32 != (value & UINT32_MAX);
  }
  CHECK_EQUAL(torn, 0);
  CHECK_EQUAL(word >> 32, word & UINT32_MAX);
}

TEST(rightHandSidesOfOtherTypesAndLengths) {
  int whole = 0;
  float single = 0;
  double chained = 0;
#pragma acc parallel loop copy(whole, single, chained)
  for (int i = 0; i < 3000; i++) {
#pragma acc atomic
    whole += 1.75;
#pragma acc atomic
    single += 0.25;
#pragma acc atomic
    chained = chained + i % 3 * 4 - 1;
  }
  CHECK_EQUAL(whole, 3000);
  CHECK_EQUAL(single, 750);
  CHECK_EQUAL(chained, 9000);
}

struct Bin {
  char label;
  long count;
};

static void add(Bin &bin, long amount) {
#pragma acc atomic
  bin.count += amount;
}

TEST(contendedMemberThroughACall) {
  Bin bins[7] = {};
#pragma acc parallel loop copy(bins)
  for (int i = 0; i < 70000; i++)
    add(bins[i % 7], i % 7);
  add(bins[0], 3);
  CHECK_EACH(k, 7, bins[k].count, k ? 10000 * k : 3);
}

TEST(counterPrivateToAGang) {
  int out[20];
#pragma acc parallel loop gang copyout(out)
  for (int g = 0; g < 20; g++) {
    int count = g;
#pragma acc loop vector
    for (int v = 0; v < 300; v++) {
#pragma acc atomic
      count++;
    }
    out[g] = count;
  }
  CHECK_EACH(g, 20, out[g], g + 300);
}

TEST(counterIsReadUnderAnotherName) {
  int *counts = counting(1000), *same = counts + opaque(0), *seen = ZEROS(int, 1000);
#pragma acc parallel loop copy(counts[0 : 1000]) copyout(seen[0 : 1000])
  for (int i = 0; i < 1000; i++) {
#pragma acc atomic
    counts[i] += 2;
    seen[i] = same[i];
  }
  CHECK_EACH(i, 1000, seen[i], i + 2);
}
