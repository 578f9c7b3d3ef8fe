// Each function runs on the device and on the host, over edge cases and seeded random numbers.

#include "check.h"

#include <stdint.h>

typedef uint64_t Word;
typedef unsigned __int128 Wide;
typedef __int128 SignedWide;

static const Word edges[] = {
    0,          1,         63,        64,         127,           INT32_MAX,    1U << 31,
    UINT32_MAX, INT64_MAX, 1UL << 63, UINT64_MAX, 0x7FFUL << 52, 0xFFFUL << 52};
enum { EdgeCount = sizeof edges / sizeof *edges, Count = 1000 };

static Word mix(Word hash, Word value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 29);
}

static Word mixWide(Word hash, Wide value) { return mix(mix(hash, value), value >> 64); }
static Word randomWord(int seed) { return mix(mix(1, seed), 2) >> (seed % 7 == 0 ? seed % 64 : 0); }

#define TEST_AGREES(function)                                                                      \
  TEST(function##Agrees) {                                                                         \
    static Word a[Count], b[Count], out[Count];                                                    \
    for (int i = 0; i < Count; i++) {                                                              \
      a[i] = i < EdgeCount * EdgeCount ? edges[i / EdgeCount] : randomWord(2 * i);                 \
      b[i] = i < EdgeCount * EdgeCount ? edges[i % EdgeCount] : randomWord(2 * i + 1);             \
    }                                                                                              \
    _Pragma("acc parallel loop copyin(a, b) copyout(out)") for (int i = 0; i < Count; i++)         \
        out[i] = function(a[i], b[i]);                                                             \
    CHECK_EACH(i, Count, out[i], function(a[i], b[i]));                                            \
  }

#define CHECKED(Type, operation)                                                                   \
  {                                                                                                \
    Type result;                                                                                   \
    hash = mix(hash, __builtin_##operation##_overflow((Type)a, (Type)b, &result));                 \
    hash = mix(hash, result);                                                                      \
  }
#define LIMITS(Type)                                                                               \
  CHECKED(Type, add);                                                                              \
  CHECKED(Type, sub);                                                                              \
  CHECKED(Type, mul);                                                                              \
  hash = mix(hash, __builtin_elementwise_add_sat((Type)a, (Type)b));                               \
  hash = mix(hash, __builtin_elementwise_sub_sat((Type)a, (Type)b));

static Word overflow(Word a, Word b) {
  Word hash = 0;
  LIMITS(int8_t);
  LIMITS(int32_t);
  LIMITS(uint32_t);
  LIMITS(int64_t);
  LIMITS(uint64_t);
  // Mixed signs are computed in 65 bits.
  int64_t sum;
  hash = mix(hash, __builtin_add_overflow(a, (int64_t)b, &sum));
  return mix(hash, sum);
}
TEST_AGREES(overflow)

static Word bits(Word a, Word b) {
  Word hash = mix(__builtin_rotateleft64(a, b), __builtin_rotateright32(a, b));
  hash = mix(hash, __builtin_bswap64(a) + __builtin_bswap16(b) + __builtin_bitreverse32(a));
  hash = mix(hash, __builtin_popcountl(a) + 100 * __builtin_clzg(a, 64));
  return mix(hash, __builtin_ctzg((uint16_t)b, 16) + 100 * ((a > b) - (a < b)));
}
TEST_AGREES(bits)

static Word wideIntegers(Word a, Word b) {
  const Wide x = (Wide)a << 64 | b;
  const Wide y = ((Wide)b * a >> (a & 127)) | 2;
  Word hash = mixWide(mixWide(mixWide(0, x + y), x - y), x * y);
  hash =
      mixWide(mixWide(mixWide(hash, x << (b & 127)), x >> (b & 127)), (SignedWide)x >> (b & 127));
  hash = mixWide(mixWide(hash, x / y), (SignedWide)x % (SignedWide)(y >> 1));
  hash = mix(hash, (x < y) + 2 * ((SignedWide)x >= (SignedWide)y) + 4 * (x == y));
  return mix(hash, __builtin_clzg(y) + 200 * __builtin_ctzg(y) + 40000 * __builtin_popcountg(x));
}
TEST_AGREES(wideIntegers)

static Word wideConversions(Word a, Word b) {
  const Wide x = ((Wide)a << 64 | b) >> (b % 3 == 0 ? a & 127 : 0);
  Word hash = mixWide(0, (Wide)((double)x / 2));
  hash = mixWide(hash, (SignedWide)((double)(SignedWide)x / 3));
  return mixWide(hash, (SignedWide)((float)(SignedWide)x / 4));
}
TEST_AGREES(wideConversions)

#define ODD(width)                                                                                 \
  {                                                                                                \
    typedef _BitInt(width) Signed;                                                                 \
    typedef unsigned _BitInt(width) Unsigned;                                                      \
    const Unsigned x = (Wide)a * b, y = b | 2;                                                     \
    hash = mixWide(mixWide(mixWide(hash, x * y + x), x / y), (Signed)x >> (b % width));            \
    hash = mixWide(hash, (Signed)x / (Signed)(y >> 1));                                            \
    hash = mix(hash, ((Signed)x < (Signed)y) + 2 * __builtin_clzg(y) + 256 * __builtin_ctzg(y));   \
  }

static Word oddIntegers(Word a, Word b) {
  Word hash = 0;
  ODD(5);
  ODD(33);
  ODD(97);
  return hash;
}
TEST_AGREES(oddIntegers)

static Word booleans(Word a, Word b) {
  bool x = a & 1, y = a & 2;
  for (Word i = 0; i < b % 5; i++) {
    x = x != (y < (i == 2));
    y = y >= x;
  }
  return (Word)(10 + 2.0 * x + (double)-y);
}
TEST_AGREES(booleans)

static Word floatClasses(Word a, Word b) {
  double x, y;
  memcpy(&x, &a, sizeof x);
  memcpy(&y, &b, sizeof y);
  Word hash = __builtin_isnormal(x) + 2 * __builtin_issubnormal(x) + 4 * __builtin_issignaling(x);
  hash = mix(hash, __builtin_isfpclass(y, __FPCLASS_NEGZERO | __FPCLASS_POSINF));
  const double least = __builtin_elementwise_minimum(x, y);
  memcpy(&a, &least, sizeof a);
  return mix(hash, least != least ? 1 : a);
}
TEST_AGREES(floatClasses)

typedef uint32_t Four __attribute__((vector_size(16)));

static Word vectors(Word a, Word b) {
  Four sum = {a, a >> 32, b, b >> 32};
  for (Word i = 0; i < b % 5; i++)
    sum += __builtin_shufflevector(sum, sum, 3, 0, 1, 2) * (sum > 1000);
  return mixWide(sum[a % 4], (Wide)sum);
}
TEST_AGREES(vectors)

struct Odd {
  char letters[7];
};

static struct Odd rotated(struct Odd odd, Word by) {
  struct Odd result;
  for (int i = 0; i < 7; i++)
    result.letters[i] = odd.letters[(by % 7 + i) % 7];
  return result;
}

static Word blocksOfMemory(Word a, Word b) {
  char text[64];
  memset(text, (char)a, sizeof text);
  memset(text + a % 8, 1, b % 16);
  memcpy(text + b % 32, &a, b % 9);
  memmove(text + a % 16, text + b % 16, 40);
  struct Odd odd;
  memcpy(&odd, text + 5, sizeof odd);
  odd = rotated(odd, a);
  memcpy(text, &odd, sizeof odd);
  Word hash = 0;
  for (int i = 0; i < 64; i++)
    hash = mix(hash, text[i]);
  return hash;
}
TEST_AGREES(blocksOfMemory)

static Word tablesOfPointers(Word a, Word b) {
  static const struct {
    short weight;
    const char *name;
  } table[] = {{3, "first"}, {5, "second"}, {-7, &"the third"[4]}, {9, NULL}};
  const char *name = table[a % 4].name;
  return mix(table[b % 4].weight, name ? name[b % 5] : 0);
}
TEST_AGREES(tablesOfPointers)

static Word pointersToAnySpace(Word a, Word b) {
  Word own[4] = {a, b, a + b, a - b};
  const Word *places[3] = {edges, own, own + 2};
  return places[a % 3][b % 2] + (places[b % 3] == own);
}
TEST_AGREES(pointersToAnySpace)

static Word loopWithTwoEntries(Word a, Word b) {
  int steps = (int)(b % 9);
  switch (a % 5) {
  case 0:
  case 3:
    goto second;
  case 1:
    return 7;
  default:
    break;
  }
  do {
    a = mix(a, 1);
  second:
    a = mix(a, b);
  } while (steps-- > 0);
  return a;
}
TEST_AGREES(loopWithTwoEntries)

TEST(narrowAtomicsLeaveTheirNeighbours) {
  uint8_t bytes[8] = {0};
  uint16_t halves[4] = {0};
  int winners = 0;
#pragma acc parallel loop copy(bytes, halves) reduction(+ : winners)
  for (int i = 0; i < 3000; i++) {
    __atomic_fetch_add(&bytes[i % 3], 1, __ATOMIC_SEQ_CST);
    __atomic_store_n(&bytes[6], 9, __ATOMIC_RELEASE);
    __atomic_fetch_max(&halves[1], i, __ATOMIC_RELAXED);
    uint16_t empty = 0;
    winners += __atomic_compare_exchange_n(&halves[2], &empty, 5, false, __ATOMIC_ACQ_REL,
                                           __ATOMIC_ACQUIRE);
  }
  const uint8_t wantedBytes[8] = {1000 % 256, 1000 % 256, 1000 % 256, 0, 0, 0, 9, 0};
  const uint16_t wantedHalves[4] = {0, 2999, 5, 0};
  CHECK_EACH(i, 8, bytes[i], wantedBytes[i]);
  CHECK_EACH(i, 4, halves[i], wantedHalves[i]);
  CHECK_EQUAL(winners, 1);
}

static Word atomicsOnOwnMemory(Word a, Word b) {
  Word own[2] = {a, b};
  __atomic_fetch_xor(&own[a % 2], b, __ATOMIC_RELAXED);
  __atomic_fetch_add(&own[b % 2], a, __ATOMIC_RELAXED);
  return mix(own[0], __atomic_load_n(&own[1], __ATOMIC_ACQUIRE));
}
TEST_AGREES(atomicsOnOwnMemory)
