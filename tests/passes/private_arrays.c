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
