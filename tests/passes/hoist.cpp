// What a loop reads from an object is read once on the host, and passed to the kernel.
// RUN: accord-c++ %{object} && accord inspect %t.o | FileCheck %s
// RUN: accord-c++ %{after}=hoist 2>&1 | FileCheck %s --check-prefix=IR

struct Grid {
  int n;
  double factor;
  double *values;
};

// IR-LABEL: define {{.*}}scale{{.*}}.region(
// IR-COUNT-3: call {{.*}}read
// IR: call {{.*}}prologue
// IR: load double
// IR-NOT: load
// IR: {{^}}}
// CHECK: in scale
// CHECK-NEXT: arguments ({{.*}}f64
void scale(const Grid &grid) {
#pragma acc parallel loop
  for (int i = 0; i < grid.n; i++)
    grid.values[i] *= grid.factor;
}

// A field that the region changes stays where it is.
// IR-LABEL: define {{.*}}grow{{.*}}.region(
// IR: call {{.*}}prologue
// IR: load double
// IR: store double
void grow(Grid &grid) {
#pragma acc serial
  grid.factor *= 2;
}
