// RUN: accord-cc -Minfo=accel %{verify}

int printf(const char *, ...);

void independent(float *restrict a, const float *b, const int *index, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
    a[i] += b[i + 1] + b[index[i]];
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
    a[2 * i] = a[2 * i + 1];
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
    a[i] = a[i + n];
#pragma acc kernels loop independent
  for (int i = 0; i < n; i++) // expected-remark {{loop-is-parallel}}
    a[index[i]] = 0;
}

void dependent(float *restrict a, const int *index, int n) {
#pragma acc kernels
  for (int i = 1; i < n; i++) // expected-remark {{loop-depends-on-itself}}
    a[i] = a[i - 1];
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-depends-on-itself}}
    a[i] = a[i + 1] + 1;
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-depends-on-itself}}
    a[i] = a[n - 1 - i];
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-depends-on-itself}}
    a[index[i]] += 1;
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-depends-on-itself}}
    a[i / 2] = i;
#pragma acc parallel loop auto
  for (int i = 1; i < n; i++) // expected-remark {{loop-depends-on-itself}}
    a[i] += a[i - 1];
}

void onlyTheInnerLoop(float a[restrict][64], int n) {
#pragma acc kernels
  for (int i = 1; i < n; i++) // expected-remark {{loop-depends-on-itself}}
    for (int j = 0; j < 64; j++) // expected-remark {{loop-is-parallel}}
      a[i][j] += a[i - 1][j];
}

void rowsMayBeShared(float **rows, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark-re {{{{loop-arrays-may-overlap|loop-depends-on-itself}}}}
    rows[i][0] += 1;
}

void throughATable(float *a, float **rows, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-arrays-may-overlap}}
    a[i] = rows[i][0];
}

void effects(int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) // expected-remark {{loop-has-effects}}
    printf("%d\n", i);
}

void swappedBuffers(float *a, float *b, int n, int steps) {
#pragma acc kernels
  for (int t = 0; t < steps; t++) { // expected-remark {{loop-carries-a-value}}
    for (int i = 1; i < n; i++) // expected-remark {{loop-is-parallel}}
      b[i] = a[i - 1];
    float *old = a;
    a = b, b = old;
  }
#pragma acc kernels
  for (int t = 0; t < steps; t++) { // expected-remark {{loop-carries-a-value}}
    for (int i = 1; i < n; i++) // expected-remark-re {{{{loop-arrays-may-overlap|loop-depends-on-itself}}}}
      b[i] = a[i - 1];
    a = b;
  }
}
