// RUN: accord-cc %{verify}

#include <stdarg.h>
#include <stdio.h>

int elsewhere(int);

static int indirectly(int x) { return elsewhere(x); } // expected-error {{no-body-for-device}}

void noBody(int *a) {
#pragma acc serial
  *a = elsewhere(1); // expected-error {{no-body-for-device}}
#pragma acc serial
  *a = indirectly(1); // The error's note names this line.
}

static int first(int count, ...) {
  va_list list;
  va_start(list, count);
  const int value = va_arg(list, int);
  va_end(list);
  return value;
}

void variadic(int *a) {
#pragma acc serial
  *a = first(1, 2); // expected-error {{call-cannot-run-on-device}}
}

void toFile(FILE *file, int x) {
#pragma acc serial
  fprintf(file, "%d\n", x); // expected-error {{file-on-device}}
}

void processor(void) {
#pragma acc serial
  __asm__ volatile("pause"); // expected-error {{processor-instruction-on-device}}
#pragma acc serial
  __builtin_ia32_pause(); // expected-error {{processor-instruction-on-device}}
}

void wide(long double *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    a[i] *= 3; // expected-error {{long-double-on-device}}
}

static void inner(int *a) {
#pragma acc serial // expected-error {{construct-in-device-code}}
  *a = 1;
}

static void later(int *a) {
#pragma acc host_data use_device(a) // expected-error {{construct-in-device-code}}
  *a = 1;
}

void outer(int *a) {
#pragma acc serial
  later(a);
#pragma acc serial
  inner(a);
}

int base;

static int fibonacci(int n) {
  return n < 2 ? base : fibonacci(n - 1) + fibonacci(n - 2); // expected-error {{global-in-recursion}}
}

void recursive(int *a) {
#pragma acc serial
  *a = fibonacci(*a);
}

void growing(int *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int scratch[a[i]]; // expected-error {{array-size-varies-on-device}}
    scratch[a[i + 1]] = i;
    a[i] = scratch[i];
  }
}

#define EACH8(F, x) F(x##0) F(x##1) F(x##2) F(x##3) F(x##4) F(x##5) F(x##6) F(x##7)
#define EACH64(F, x) EACH8(F, x##0) EACH8(F, x##1) EACH8(F, x##2) EACH8(F, x##3) \
                     EACH8(F, x##4) EACH8(F, x##5) EACH8(F, x##6) EACH8(F, x##7)
#define EACH512(F) EACH64(F, a) EACH64(F, b) EACH64(F, c) EACH64(F, d) \
                   EACH64(F, e) EACH64(F, f) EACH64(F, g) EACH64(F, h)
#define PARAMETER(x) , double x
#define STEP(x) *out = *out * x;

void manyValues(double *out EACH512(PARAMETER)) {
#pragma acc serial
  { EACH512(STEP) } // expected-error {{too-many-variables}}
}
