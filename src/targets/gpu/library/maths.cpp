// The parts of <math.h> and <complex.h> that GPUs' own libraries lack, in terms of those they have.

/// Passed and returned just as C's complex types are.
template <class T> struct Complex {
  T re;
  T im;
};

namespace {

#define ACCORD_FROM_DEVICE(name)                                                                   \
  float name(float x) { return __builtin_##name##f(x); }                                           \
  double name(double x) { return __builtin_##name(x); }
#define ACCORD_FROM_DEVICE_2(name)                                                                 \
  float name(float x, float y) { return __builtin_##name##f(x, y); }                               \
  double name(double x, double y) { return __builtin_##name(x, y); }

namespace real {
ACCORD_FROM_DEVICE(cos)
ACCORD_FROM_DEVICE(cosh)
ACCORD_FROM_DEVICE(exp)
ACCORD_FROM_DEVICE(fabs)
ACCORD_FROM_DEVICE(log)
ACCORD_FROM_DEVICE(rint)
ACCORD_FROM_DEVICE(round)
ACCORD_FROM_DEVICE(sin)
ACCORD_FROM_DEVICE(sinh)
ACCORD_FROM_DEVICE(sqrt)
ACCORD_FROM_DEVICE(trunc)
ACCORD_FROM_DEVICE_2(atan2)
ACCORD_FROM_DEVICE_2(copysign)
ACCORD_FROM_DEVICE_2(fmod)
ACCORD_FROM_DEVICE_2(hypot)
ACCORD_FROM_DEVICE_2(remainder)
int ilogb(float x) { return __builtin_ilogbf(x); }
int ilogb(double x) { return __builtin_ilogb(x); }
float ldexp(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
double ldexp(double x, int exponent) { return __builtin_ldexp(x, exponent); }
} // namespace real

template <class T> T splitExponent(T x, int *exponent) {
  *exponent = x == 0 || !__builtin_isfinite(x) ? 0 : real::ilogb(x) + 1;
  return real::ldexp(x, -*exponent);
}

template <class T> T splitWhole(T x, T *whole) {
  *whole = real::trunc(x);
  return real::copysign(__builtin_isinf(x) ? T{0} : x - *whole, x);
}

/// C asks only for the quotient's sign and its three lowest bits.
template <class T> T divideToNearest(T x, T y, int *quotient) {
  const T divisor = real::fabs(y);
  const T low = real::fmod(real::fabs(x), 8 * divisor);
  const T bits = real::rint((low - real::remainder(low, divisor)) / divisor);
  const int magnitude = __builtin_isfinite(bits) ? static_cast<int>(bits) : 0;
  *quotient = (x < 0) == (y < 0) ? magnitude : -magnitude;
  return real::remainder(x, y);
}

template <class T> T directionOf(T x) { return real::copysign(T(__builtin_isinf(x) ? 1 : 0), x); }
template <class T> bool isInfinite(Complex<T> z) {
  return __builtin_isinf(z.re) || __builtin_isinf(z.im);
}
template <class T> bool isUndefined(Complex<T> z) {
  return __builtin_isnan(z.re) && __builtin_isnan(z.im);
}

template <class T> Complex<T> product(Complex<T> a, Complex<T> b) {
  return {(a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re)};
}

/// An infinite number times one that is not zero is infinite, though the plain formula gives NaN.
template <class T> Complex<T> multiply(Complex<T> a, Complex<T> b) {
  const Complex<T> plain = product(a, b);
  if (!isUndefined(plain) || !(isInfinite(a) || isInfinite(b)))
    return plain;
  const auto tame = [](Complex<T> z) -> Complex<T> {
    if (isInfinite(z))
      return {directionOf(z.re), directionOf(z.im)};
    return {__builtin_isnan(z.re) ? T{0} : z.re, __builtin_isnan(z.im) ? T{0} : z.im};
  };
  const Complex<T> direction = product(tame(a), tame(b));
  return {T(__builtin_inff()) * direction.re, T(__builtin_inff()) * direction.im};
}

/// The divisor is scaled first, so that its square neither overflows nor vanishes.
template <class T> Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0)
    return {a.re / b.re, a.im / b.re};
  if (isInfinite(b) && !isInfinite(a)) {
    const Complex<T> direction = product(a, {directionOf(b.re), -directionOf(b.im)});
    return {0 * direction.re, 0 * direction.im};
  }
  int scale = 0;
  splitExponent(real::fabs(b.re) > real::fabs(b.im) ? b.re : b.im, &scale);
  b = {real::ldexp(b.re, -scale), real::ldexp(b.im, -scale)};
  const Complex<T> top = multiply(a, {b.re, -b.im});
  const T bottom = (b.re * b.re) + (b.im * b.im);
  return {real::ldexp(top.re / bottom, -scale), real::ldexp(top.im / bottom, -scale)};
}

template <class T> Complex<T> exponential(Complex<T> z) {
  const T size = real::exp(z.re);
  return {size * real::cos(z.im), z.im == 0 ? z.im : size * real::sin(z.im)};
}

template <class T> Complex<T> logarithm(Complex<T> z) {
  return {real::log(real::hypot(z.re, z.im)), real::atan2(z.im, z.re)};
}

template <class T> Complex<T> power(Complex<T> base, Complex<T> exponent) {
  if (base.re == 0 && base.im == 0 && exponent.re > 0)
    return {0, 0};
  return exponential(multiply(exponent, logarithm(base)));
}

template <class T> Complex<T> squareRoot(Complex<T> z) {
  if (z.re == 0 && z.im == 0)
    return {0, z.im};
  const T larger = real::sqrt((real::hypot(z.re, z.im) / 2) + (real::fabs(z.re) / 2));
  const T smaller = real::fabs(z.im) / (2 * larger);
  return {z.re >= 0 ? larger : smaller, real::copysign(z.re >= 0 ? smaller : larger, z.im)};
}

template <class T> Complex<T> hyperbolicSine(Complex<T> z) {
  return {real::sinh(z.re) * real::cos(z.im), real::cosh(z.re) * real::sin(z.im)};
}

template <class T> Complex<T> hyperbolicCosine(Complex<T> z) {
  return {real::cosh(z.re) * real::cos(z.im), real::sinh(z.re) * real::sin(z.im)};
}

template <class T> Complex<T> hyperbolicTangent(Complex<T> z) {
  // Past this the quotient is 1 to the last digit, and its two halves would soon overflow.
  constexpr T flat = 20;
  if (real::fabs(z.re) > flat)
    return {real::copysign(T{1}, z.re), 2 * real::sin(2 * z.im) * real::exp(-2 * real::fabs(z.re))};
  return divide(hyperbolicSine(z), hyperbolicCosine(z));
}

template <class T> Complex<T> timesI(Complex<T> z) { return {-z.im, z.re}; }
template <class T> Complex<T> overI(Complex<T> z) { return {z.im, -z.re}; }

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)
#define ACCORD_DEFINE_FOR(T, f, mode)                                                              \
  T frexp##f(T x, int *exponent) { return splitExponent(x, exponent); }                            \
  T modf##f(T x, T *whole) { return splitWhole(x, whole); }                                        \
  T remquo##f(T x, T y, int *quotient) { return divideToNearest(x, y, quotient); }                 \
  T scalbn##f(T x, int exponent) { return real::ldexp(x, exponent); }                              \
  T nearbyint##f(T x) { return real::rint(x); }                                                    \
  long lrint##f(T x) { return static_cast<long>(real::rint(x)); }                                  \
  long long llrint##f(T x) { return static_cast<long long>(real::rint(x)); }                       \
  long lround##f(T x) { return static_cast<long>(real::round(x)); }                                \
  long long llround##f(T x) { return static_cast<long long>(real::round(x)); }                     \
  void sincos##f(T x, T *sine, T *cosine) { *sine = real::sin(x), *cosine = real::cos(x); }        \
  Complex<T> __mul##mode##3(T a, T b, T c, T d) { return multiply<T>({a, b}, {c, d}); }            \
  Complex<T> __div##mode##3(T a, T b, T c, T d) { return divide<T>({a, b}, {c, d}); }              \
  T cabs##f(Complex<T> z) { return real::hypot(z.re, z.im); }                                      \
  T carg##f(Complex<T> z) { return real::atan2(z.im, z.re); }                                      \
  Complex<T> cexp##f(Complex<T> z) { return exponential(z); }                                      \
  Complex<T> clog##f(Complex<T> z) { return logarithm(z); }                                        \
  Complex<T> cpow##f(Complex<T> z, Complex<T> exponent) { return power(z, exponent); }             \
  Complex<T> csqrt##f(Complex<T> z) { return squareRoot(z); }                                      \
  Complex<T> csinh##f(Complex<T> z) { return hyperbolicSine(z); }                                  \
  Complex<T> ccosh##f(Complex<T> z) { return hyperbolicCosine(z); }                                \
  Complex<T> ctanh##f(Complex<T> z) { return hyperbolicTangent(z); }                               \
  Complex<T> csin##f(Complex<T> z) { return overI(hyperbolicSine(timesI(z))); }                    \
  Complex<T> ccos##f(Complex<T> z) { return hyperbolicCosine(timesI(z)); }                         \
  Complex<T> ctan##f(Complex<T> z) { return overI(hyperbolicTangent(timesI(z))); }

extern "C" {
ACCORD_DEFINE_FOR(float, f, sc)
ACCORD_DEFINE_FOR(double, , dc)
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)
