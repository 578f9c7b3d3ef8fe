// RUN: accord-cc -O2 -Minfo=accel -fplugin-arg-accord-no-spirv -Xclang -verify \
// RUN:   -Xclang -verify-ignore-unexpected=note -S -emit-llvm %s -o /dev/null

// Without the flag, only the loops that were asked to be parallel are spoken of.
// RUN: accord-cc -acc=multicore -S -emit-llvm %s -o /dev/null 2>%t
// RUN: FileCheck %s <%t && not grep remark: %t

void moves(int n, float *a, float *b, const float *c, const int *index, float *out) {
  // expected-remark@+3 {{this directive copies data}}
  // expected-note@*:* {{`a[0:n]` goes to the device and comes back}}
  // expected-note@*:* {{`b[0:n]` goes to the device, unless}}
#pragma acc data copy(a[0 : n]) copyin(b[0 : n])
  // expected-remark@+4 {{`c` must be on the device already}}
  // expected-remark@+3 {{`index` is in no data clause; unless it is on the device already, it is copied there each}}
  // expected-remark@+2 {{`out` is in no data clause; unless it is on the device already, it is copied back}}
  // expected-note@*:* 2 {{worked out from the loop's indices}}
#pragma acc parallel loop
  for (int i = 0; i < n; i++) // expected-remark {{shared among all threads}}
    out[i] = a[i] + b[i] + c[index[i]];
  // expected-remark@-2 0-1 {{faster versions}}
}

void product(int n, const float *restrict a, const float *restrict b, float *restrict c) {
#pragma acc parallel loop collapse(2) default(present)
  for (int i = 0; i < n; i++) // expected-remark {{all threads}} expected-remark {{faster versions}}
    for (int j = 0; j < n; j++) { // expected-remark {{all threads}}
      // expected-note-re@*:* 1+ {{works in tiles of {{[0-9]+}} by {{[0-9]+}} steps}}
      float sum = 0;
#pragma acc loop seq
      for (int k = 0; k < n; k++) // expected-remark {{as the directives ask}}
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void inOrder(int n, float *t, float *q) {
#pragma acc kernels default(present)
  {
    // expected-remark@+4 {{[loop-depends-on-itself]}} expected-remark@+4 {{[one-thread-code]}}
    // expected-note@+3 {{say so with `#pragma acc loop independent`}}
    // expected-note@+3 {{one step writes `t` here}}
    // expected-note@+3 {{another step may read the same place here}}
    for (int i = 1; i < n; i++)
      t[i] = q[i] + //
             t[i - 1];
    for (int i = 0; i < 3; i++) // expected-remark {{its 3 steps are too few}}
      q[i] = 0;
  }
}

void lastValue(int n, float *a, float *last) {
#pragma acc parallel loop default(present)
  for (int i = 0; i < n; i++) { // expected-remark {{all threads}}
    float x = 0;
    // expected-remark@-2 0-1 {{faster versions}}
    // CHECK-DAG: :[[@LINE+2]]:5: warning: {{.*}} [loop-needs-last-value]
#pragma acc loop
    for (int j = 0; j < n; j++) // expected-warning {{one step at a time}}
      x = x * x + a[j];         // expected-note {{the variable's value is computed here}}
    last[i] = x;
  }
}

static void halve(float *a, int n) {
  // CHECK-DAG: :[[@LINE+2]]:3: warning: {{.*}} [loop-in-recursion]
#pragma acc loop vector
  for (int i = 0; i < n; i++) // expected-warning {{a function that calls itself}}
    a[i] /= 2;
  if (n > 1)
    halve(a, n / 2);
}

float inferred(int n, float *a) {
  float sum = 0;
  // expected-remark@+3 {{all threads}}
  // expected-remark@+2 {{`reduction(+:sum)`}}
#pragma acc parallel loop default(present)
  for (int i = 0; i < n; i++) {
    halve(a + i * n, n);
    sum += a[i * n];
  }
  return sum;
}
