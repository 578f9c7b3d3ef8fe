// Neighbouring threads get neighbouring addresses, whichever loop that takes.
// RUN: accord-cc -Minfo=accel %{verify}

void nest(float *a, int n) {
#pragma acc parallel loop vector
  for (int j = 0; j < n; j++) // expected-remark {{loop-is-parallel}}
    a[j] = 0;
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
#pragma acc loop vector
    for (int j = 0; j < n; j++) // expected-remark {{loop-is-parallel}}
      a[i * n + j] = 0;
}

void sumRows(const float *a, float *sums, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) { // expected-remark {{loop-is-parallel}}
    float sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int j = 0; j < n; j++) // expected-remark {{loop-is-shared-by-a-team}}
      sum += a[i * n + j];
    sums[i] = sum;
  }
}

void multiply(const float *a, const float *b, float *c, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
#pragma acc loop vector
    for (int j = 0; j < n; j++) { // expected-remark {{loop-is-parallel}}
      float sum = 0;
#pragma acc loop reduction(+ : sum)
      for (int k = 0; k < n; k++) // expected-remark {{loop-stays-in-a-thread}}
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void fewStepsAtOneAtomic(unsigned *restrict bits, unsigned *restrict seen, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
#pragma acc loop
    for (int k = 0; k < 6; k++)
#pragma acc atomic capture
      seen[i * 6 + k] = bits[i] <<= 1;
}
