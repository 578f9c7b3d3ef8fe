// RUN: accord-c++ %{verify}

static int once(int x) {
  static const int first = x; // expected-error {{static-local-on-device}}
  return first;
}

void use(int *a) {
#pragma acc serial
  *a = once(*a);
}
