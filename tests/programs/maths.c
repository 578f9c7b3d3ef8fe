// <math.h> and <complex.h> on the device, against the host's C library.

#include "check.h"
#include <complex.h>
#include <math.h>

enum { Points = 40, Slots = 64 };

// X(function, arguments), where x is in (0, 1) and y in (1, 5).
// clang-format off
#define FUNCTIONS(X)                                                                               \
  X(sin, (y)) X(cos, (y)) X(tan, (x)) X(asin, (x)) X(acos, (x)) X(atan, (y)) X(atan2, (-x, y))     \
  X(sinh, (y)) X(cosh, (y)) X(tanh, (x)) X(asinh, (y)) X(acosh, (y)) X(atanh, (x))                 \
  X(exp, (y)) X(exp2, (y)) X(expm1, (x)) X(log, (y)) X(log2, (y)) X(log10, (y)) X(log1p, (x))      \
  X(logb, (y)) X(ilogb, (y)) X(pow, (y, x)) X(pow, (-y, 3)) X(sqrt, (y)) X(cbrt, (-y))             \
  X(hypot, (x, y)) X(erf, (x)) X(erfc, (y)) X(tgamma, (y)) X(lgamma, (y))                          \
  X(fabs, (-y)) X(ceil, (-y)) X(floor, (-y)) X(trunc, (-y)) X(round, (y)) X(rint, (y))             \
  X(nearbyint, (y)) X(lround, (-y)) X(llround, (y)) X(lrint, (y)) X(fmod, (y, x))                  \
  X(remainder, (y, x)) X(fmin, (x, y)) X(fmax, (x, y)) X(fdim, (y, x)) X(fma, (x, y, x))           \
  X(copysign, (y, -x)) X(nextafter, (x, y)) X(ldexp, (x, 5)) X(scalbn, (y, -2))
// clang-format on

#define STORE_DOUBLE(function, arguments) *out++ = (double)function arguments;
#define STORE_FLOAT(function, arguments) *out++ = (float)function##f arguments;
#define NAME(function, arguments) #function #arguments,

static const char *const names[] = {FUNCTIONS(NAME)};
static void allInDouble(double x, double y, double *out) { FUNCTIONS(STORE_DOUBLE) }
static void allInFloat(float x, float y, float *out) { FUNCTIONS(STORE_FLOAT) }

// Both are exact in a float, so every device starts from the same numbers.
static float smallAt(int i) { return (float)(3 * i + 1) / 128; }
static float largeAt(int i) { return 1 + (float)(3 * i + 2) / 32; }

TEST(doublePrecision) {
  double got[Points][Slots] = {{0}}, want[Slots];
#pragma acc parallel loop copy(got)
  for (int i = 0; i < Points; i++)
    allInDouble(smallAt(i), largeAt(i), got[i]);
  for (int i = 0; i < Points; i++) {
    allInDouble(smallAt(i), largeAt(i), want);
    for (size_t f = 0; f < sizeof names / sizeof *names; f++)
      compare(__LINE__, names[f], i, got[i][f], want[f], 1e-14);
  }
}

TEST(singlePrecision) {
  float got[Points][Slots] = {{0}}, want[Slots];
#pragma acc parallel loop copy(got)
  for (int i = 0; i < Points; i++)
    allInFloat(smallAt(i), largeAt(i), got[i]);
  for (int i = 0; i < Points; i++) {
    allInFloat(smallAt(i), largeAt(i), want);
    for (size_t f = 0; f < sizeof names / sizeof *names; f++)
      compare(__LINE__, names[f], i, got[i][f], want[f], 4e-6);
  }
}

TEST(resultsThroughPointers) {
  double fractions[50], wholes[50], rebuilt[50];
  int quotients[50];
#pragma acc parallel loop copyout(fractions, wholes, rebuilt, quotients)
  for (int i = 0; i < 50; i++) {
    int exponent;
    fractions[i] = modf(i * 1.25, &wholes[i]);
    double mantissa = frexp(i * 3.0, &exponent);
    rebuilt[i] = ldexp(mantissa, exponent) + remquo(4.0 * (i % 8), 4, &quotients[i]);
  }
  CHECK_EACH(i, 50, fractions[i], i % 4 * 0.25);
  CHECK_EACH(i, 50, wholes[i] + fractions[i], i * 1.25);
  CHECK_EACH(i, 50, rebuilt[i], 3 * i);
  CHECK_EACH(i, 50, quotients[i], i % 8);
}

TEST(infinitiesNaNsAndSubnormals) {
  double zero = opaque(0);
  float tiny = 0x1p-126F * (float)opaque(1);
  bool holds[9];
#pragma acc serial copyout(holds)
  {
    double notANumber = zero * INFINITY;
    holds[0] = isinf(1 / zero);
    holds[1] = isnan(sqrt(zero - 1));
    holds[2] = log(zero) == -INFINITY;
    holds[3] = signbit(-zero);
    holds[4] = fmax(notANumber, 2) == 2;
    holds[5] = !isfinite(exp(1000 + zero));
    holds[6] = pow(zero, zero) == 1;
    holds[7] = fpclassify(tiny / 4) == FP_SUBNORMAL;
    holds[8] = !(notANumber < 1) && !(notANumber >= 1);
  }
  CHECK_EACH(k, 9, holds[k], true);
}

TEST(divisionAndRootsAreCorrectlyRounded) {
  float quotients[500], roots[500];
#pragma acc parallel loop copyout(quotients, roots)
  for (int i = 0; i < 500; i++) {
    quotients[i] = 10.0F / (float)(i + 3);
    roots[i] = sqrtf((float)i);
  }
  CHECK_EACH(i, 500, quotients[i], 10.0F / (float)(i + 3));
  CHECK_EACH(i, 500, roots[i], sqrtf((float)i));
}

static double complex mixComplex(int i) {
  double complex z = smallAt(i) + largeAt(i) * I;
  float complex single = (float complex)z;
  return z * z / (z + 1) + cexp(z) + csqrt(z) + clog(z) + conj(z) * cabs(z) + carg(z) +
         single * single;
}

TEST(complexFunctions) {
  double complex got[Points];
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < Points; i++)
    got[i] = mixComplex(i);
  CHECK_EACH_NEAR(i, Points, cabs(got[i] - mixComplex(i)), 0, 1e-12);
}

static unsigned long mixIntegers(int i) {
  unsigned long x = (i + 1) * 0x9E3779B97F4A7C15UL;
  int sum;
  bool overflowed = __builtin_add_overflow((int)x, (int)(x >> 32), &sum);
  return (unsigned long)((unsigned __int128)x * x >> 64) ^ __builtin_bswap64(x) ^
         (x << 13 | x >> 51) ^ (x % (i + 3)) ^ ((long)x / -7) ^
         (__builtin_popcountl(x) + __builtin_clzl(x) + __builtin_ctz(i + 1) + abs(20 - i) +
          labs(5L - i) + overflowed);
}

TEST(integerOperations) {
  unsigned long got[200];
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < 200; i++)
    got[i] = mixIntegers(i);
  CHECK_EACH(i, 200, got[i], mixIntegers(i));
}
