// A struct that x86 passes as one number is carried round a loop as its two fields.
// RUN: accord-c++ %{after}=inline 2>&1 | FileCheck %s

struct Found {
  float value;
  int position;
};

static Found smaller(Found a, Found b) {
  return b.value < a.value || (b.value == a.value && b.position < a.position) ? b : a;
}

// CHECK: define
// CHECK-NOT: {{alloca|shl .*i64|lshr .*i64}}
// CHECK: ret void
void find(const float *values, int n, int *position) {
#pragma acc serial
  {
    Found best = {values[0], 0};
    for (int i = 1; i < n; i++)
      best = smaller(best, {values[i], i});
    *position = best.position;
  }
}

// A test of two parts stays a branch, after which only the chosen address is known.
// CHECK: define
// CHECK-NOT: {{alloca|shl .*i64|lshr .*i64}}
// CHECK: ret void
void findAllowed(const float *values, const int *allowed, int n, int *position) {
#pragma acc serial
  {
    Found best = {values[0], 0};
    for (int i = 1; i < n; i++) {
      const Found own = {values[i], i};
      best = allowed[i] && values[i + 1] < best.value ? own : best;
    }
    *position = best.position;
  }
}

// CHECK: define
// CHECK-NOT: alloca
// CHECK: ret void
void findInMemory(const float *values, const Found *all, int n, int *position) {
#pragma acc serial
  {
    Found best = {values[0], 0};
    for (int i = 1; i < n; i++)
      best = values[i] < best.value ? all[i] : best;
    *position = best.position;
  }
}
