// RUN: accord-cc -Minfo=accel %{verify}

void declaredInside(float *restrict a, int n, int k) {
#pragma acc kernels
  for (int i = 0; i < n; i++) { // expected-remark {{loop-is-parallel}}
    float scratch[4] = {0};
    scratch[k] = a[i];
    a[i] = scratch[i % 4];
  }
}

void named(float *restrict a, int n, int k) {
  float scratch[4];
#pragma acc kernels loop private(scratch)
  for (int i = 0; i < n; i++) { // expected-remark {{loop-is-parallel}}
    scratch[k] = a[i];
    a[i] = scratch[3 - k];
  }
}

void shared(float *restrict a, int n, int k) {
  float scratch[4] = {0};
#pragma acc kernels
  for (int i = 0; i < n; i++) { // expected-remark {{loop-depends-on-itself}}
    scratch[i % 4] = a[i];
    a[i] = scratch[k];
  }
}

void scratchInTwoLoops(float *restrict a, const int *restrict at, int n) {
  float scratch[4];
#pragma acc parallel private(scratch)
  {
#pragma acc loop
    for (int i = 0; i < n; i++) { // expected-remark {{loop-is-parallel}}
      scratch[at[i]] = a[i];
      a[i] = scratch[at[i + 1]];
    }
#pragma acc loop
    for (int i = 1; i < n; i++) // expected-remark {{loop-is-parallel}}
      if (a[i] > 0) {
        scratch[at[0]] = a[i];
        a[i] = scratch[at[i]];
      }
  }
}

void scratchOrShared(float *restrict a, const int *restrict at, int n) {
#pragma acc parallel
  {
    float sums[64] = {0};
#pragma acc loop
    for (int i = 0; i < n; i++) // expected-warning {{loop-may-share-array}}
      sums[at[i]] += a[i];
#pragma acc loop
    for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
      a[i] = sums[i];
  }
}
