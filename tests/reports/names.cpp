// Messages name the data behind a pointer as the user does, and give kernels advice for kernels.
// RUN: accord-c++ -acc=multicore -Minfo=accel -fno-caret-diagnostics -c %s -o %t.o 2> %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=WARNING < %t
// RUN: not grep -e 'pointer inside' -e 'say `seq`' %t
// RUN: not accord-c++ -acc=multicore -DNESTED -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=NESTED

#include <accord/accord.hpp>

struct Mesh {
  struct {
    int *cells;
  } links;
  float *heat;
};

void gather(const Mesh *mesh, std::vector<float> &out, int n) {
  // CHECK-DAG: [[@LINE+3]]:{{.*}} `mesh->links.cells` is in no data clause
  // CHECK-DAG: add a clause such as copy(mesh->heat[0:n])
  // CHECK-DAG: [[@LINE+1]]:{{.*}} `out` is in no data clause{{.*}} copied back
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    out[i] = mesh->heat[mesh->links.cells[i]];
}

struct Solver : Mesh {
  std::vector<float> past[2];
  void clear(int n);
};

void Solver::clear(int n) {
  // CHECK-DAG: [[@LINE+2]]:{{.*}} `heat` is in no data clause
  // CHECK-DAG: [[@LINE+1]]:{{.*}} `past[1]` is in no data clause
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    heat[i] = past[1][i];
}

void kernels(accord::view<float> total, const float *table, const int *index, int n) {
  // CHECK-DAG: [[@LINE+2]]:{{.*}} `argument 1` must be on the device already
  // CHECK-DAG: note: an accord::buffer is always on the device
  accord::parallel_for(n, [=](int i, auto from) { total[i] = from[index[i]]; }, table);
  // WARNING: [[@LINE+2]]:{{.*}} every step updates the same part of `total`
  // WARNING: note: collect the result with accord::reduce
  accord::parallel_for(n, [=](int i) { total[0] += i; });
#ifdef NESTED
  // NESTED: give the outer parallel_for one more dimension
  accord::parallel_for(n, [=](int) { accord::parallel_for(n, [=](int j) { total[j] = 0; }); });
#endif
}
