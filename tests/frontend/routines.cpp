// `routine` finds its function wherever it stands, and `bind` has its function emitted.
// RUN: accord-c++ %{table} %s | FileCheck %s
// RUN: accord-c++ %{markers} %s | FileCheck %s --check-prefix=IR

#pragma acc routine seq
extern "C" int plain(int);
// CHECK: routine plain{{$}}

namespace maths {
int twice(int);
float twice(float);
} // namespace maths
#pragma acc routine(maths::twice) vector nohost
// CHECK-NEXT: routine _ZN5maths5twiceEi
// CHECK-NEXT: routine _ZN5maths5twiceEf

template <class T>
#pragma acc routine seq
T square(T x) { return x * x; }
template int square(int);
// CHECK-NEXT: routine _Z6squareIiET_S0_

struct Shape {
#pragma acc routine seq
  [[nodiscard]] int area() const;
};
// CHECK-NEXT: routine _ZNK5Shape4areaEv

#pragma acc routine seq bind(later)
int early(int);
inline int later(int x) { return x; }
// CHECK-NEXT: routine _Z5earlyi bind _Z5lateri
// IR-DAG: define {{.*}} @_Z5lateri

#pragma acc routine seq bind("elsewhere")
int bySymbol(int);
// CHECK-NEXT: routine _Z8bySymboli bind elsewhere

#pragma acc routine seq bind("lambda")
int toLambda(int);
auto lambda = [](int x) { return x; };
// CHECK-NEXT: routine _Z8toLambdai bind __accord_lambda_0
// IR-DAG: define {{.*}} @__accord_lambda_0
