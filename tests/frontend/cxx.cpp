// What only C++ has: classes in clauses, and exceptions.
// RUN: accord-c++ -std=c++20 %{verify} -DMISTAKES %s
// RUN: accord-c++ -std=c++20 %{table} %s | FileCheck %s
// RUN: accord-c++ -std=c++20 %{markers} %s > %t.ll
// RUN: opt -passes=verify -disable-output %t.ll
// RUN: FileCheck %s --check-prefix=IR < %t.ll

template <class T> struct Vector {
  ~Vector();
  T &operator[](long);
  T *begin() const, *end() const;
  operator int() const;
};
template <int A, int B> constexpr int sum = A + B;
struct Pair { int first, second; };
void mayThrow();

struct Settings {
  static float scale;
#pragma acc declare copyin(scale)
};
// CHECK:      declare
// CHECK-NEXT:   copyin scale

void classes(Vector<float> &v, Pair pair, float *__restrict out, int n) {
  auto [first, second] = pair;
#pragma acc parallel loop copy(v[0:Vector<int>()]) num_gangs(sum<1, 2>, n)
  for (float &x : v)
    *out = x * first * Settings::scale;
  // CHECK-NEXT: parallel gangs=%0
  // CHECK-NEXT:   copy v[0:Vector<int>()] at %{{[0-9]+}}[{{[^]]*}}]{{$}}
  // CHECK-NEXT:   shared v aggregate in-clause
  // CHECK-DAG:    firstprivate out pointer restrict
  // CHECK-DAG:    firstprivate first integer
  // CHECK-DAG:    shared scale float in-clause
}

// IR-LABEL: define {{.*}} @_Z7unwindsPf
void unwinds(float *a) {
#pragma acc data copy(a[0:1])
  mayThrow();
  // IR: landingpad
  // IR: call void @accord_leave
}

#ifdef MISTAKES
void mistakes(Vector<float> v, Vector<Vector<float>> rows) {
#pragma acc parallel private(v) // expected-error {{'v' cannot be private}}
  {}
#pragma acc parallel reduction(+:v[0:2]) // expected-error {{cannot have a private copy}}
  {}
#pragma acc update host(rows[0:2][0:2]) // expected-error {{not in memory that 'host' can describe}}
#pragma acc data copy(v) // expected-error {{must be followed by a statement, not a declaration}}
  int declared;
}
#endif
