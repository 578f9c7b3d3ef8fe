// Each instantiation and each lambda gets markers of its own, even where Clang shares their nodes.
// RUN: accord-c++ -std=c++20 %{markers} %s > %t.ll
// RUN: opt -passes=verify -disable-output %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: accord-c++ -std=c++20 %{table} %s | FileCheck %s --check-prefix=TABLE

int global, counter;

template <class T> void shared() {
#pragma acc parallel
  {
    for (global = 0; global < 10; global++) {}
#pragma acc atomic
    counter += 2;
  }
}
template void shared<int>();
template void shared<float>();
// CHECK-LABEL: define {{.*}} @_Z6sharedIiEvv
// CHECK-NOT:   call void @__accord_iterate
// CHECK:       @__accord_iterate(i64 noundef 1)
// CHECK-NOT:   call void @__accord_iterate
// CHECK-LABEL: define {{.*}} @_Z6sharedIfEvv
// CHECK-NOT:   call void @__accord_iterate
// CHECK:       @__accord_iterate(i64 noundef 4)
// CHECK-NOT:   call void @__accord_iterate
// CHECK:       @__accord_atomic(ptr noundef @counter)
// CHECK-NOT:   __accord_atomic
// CHECK:       ret void

namespace outer {
template <int Depth> struct Grid {
  double *cells;
  int n;
  void clear() {
#pragma acc enter data copyin(this, this[0:1], cells[0:n * n])
#pragma acc parallel loop collapse(Depth)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) cells[i * n + j] = 0;
  }
};
} // namespace outer
template struct outer::Grid<1>;
template struct outer::Grid<2>;
// TABLE:      enter data (outer::Grid<1>::clear
// TABLE-NEXT:   copyin this at %0 bytes=%1
// TABLE-NEXT:   copyin this[0:1] at %2[%4:%5 by %6]{{$}}
// TABLE:      loop independent (outer::Grid<1>::clear
// TABLE-NEXT: loop unmarked
// TABLE:      loop independent (outer::Grid<2>::clear
// TABLE-NEXT: loop independent

constexpr int triangle(int n) {
  int sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 1; i <= n; i++) sum += i;
  return sum;
}
static_assert(triangle(4) == 10);
// TABLE: parallel (triangle

int lambdas(int n, float *a, double *b) {
  auto fill = [&](auto *values) {
#pragma acc parallel loop copyout(values[0:n])
    for (int i = 0; i < n; i++) values[i] = [=] { return n + i; }();
  };
  fill(a);
  fill(b);
  return triangle(n);
}
// TABLE-COUNT-2: parallel (lambdas
// TABLE-NOT:     parallel
