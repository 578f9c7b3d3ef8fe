// Mistakes that show once a directive meets its statement and its variables.
// RUN: accord-cc %{verify} %s
// RUN: accord-c++ -x c++ %{verify} %s

struct bits { int flag : 1; float *data; };

void loops(int n, float *a) {
#pragma acc parallel loop // expected-error {{'parallel loop' must be followed by a 'for' loop}}
  while (n) n--;
#pragma acc parallel loop collapse(3) // expected-error {{'collapse' joins 3 loops, but the nest has only 2}}
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j] = 0;
#pragma acc parallel loop tile(8, *) // expected-error {{'tile' joins 2 loops}}
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop collapse(n) // expected-error {{'collapse' needs a constant}}
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop gang(dim:4) // expected-error {{'dim' must be 1, 2 or 3}}
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop vector
  for (int i = 0; i < n; i++)
#pragma acc loop gang // expected-error {{a 'gang' loop cannot be inside a 'vector' loop}}
    for (int j = 0; j < n; j++) a[j] = 0;
#pragma acc parallel loop gang(dim:2)
  for (int i = 0; i < n; i++)
#pragma acc loop gang(dim:1)
    for (int j = 0; j < n; j++) a[j] = 0;
#pragma acc parallel
  {
#pragma acc kernels // expected-error {{'kernels' cannot be inside 'parallel'}}
    a[0] = 0;
#pragma acc update host(a[0:n]) // expected-error {{'update' cannot be inside 'parallel'}}
  }
}

void jumps(int n, float *a) {
  if (n < 0) goto inside; // expected-error {{jumps into the middle of 'data'}}
#pragma acc data copy(a[0:n])
  {
  inside:
    if (n == 1) return;
  }
#pragma acc parallel loop
  for (int i = 0; i < n; i++) if (a[i] < 0) break; // expected-error {{leaves a parallel loop early}}
#pragma acc kernels loop
  for (int i = 0; i < n; i++) if (a[i] < 0) break;
#pragma acc serial
  if (n) return; // expected-error {{jumps out of 'serial'}}
  while (n--)
#pragma acc kernels
    if (n) continue; // expected-error {{jumps out of 'kernels'}}
#pragma acc loop
  for (int i = 0; i < n; i++) if (a[i] < 0) goto out; // expected-error {{leaves a parallel loop early}}
out:;
}

void clauses(int n, float *a, float **rows, struct bits s, double x) {
  int fixed[10];
#pragma acc update host(a[2:]) // expected-error {{the size of 'a[2:]' is not known}}
#pragma acc update host(fixed[5:10]) // expected-error {{'fixed[5:10]' does not fit}}
#pragma acc update host(a[0:x]) // expected-error {{must be a whole number, but it is 'double'}}
#pragma acc update host(n + 1) // expected-error {{'n+1' is not a variable that 'host' can take}}
#pragma acc update host(s.flag) // expected-error {{'s.flag' is not a variable}}
#pragma acc enter data attach(n) // expected-error {{'attach' needs a pointer}}
#pragma acc parallel num_gangs(-1) // expected-error {{'num_gangs' cannot be negative}}
  {}
#pragma acc parallel private(n) firstprivate(n) // expected-error {{'n' is in both 'private' and 'firstprivate'}}
  {}
#pragma acc parallel private(rows[0:n][0:n]) // expected-error {{not in memory that 'private' can describe}}
  {}
#pragma acc parallel reduction(^:x) // expected-error {{'x' holds a 'double', which '^' cannot reduce}}
  {}
#pragma acc parallel reduction(+:a) // expected-error {{'a' holds a 'float *'}}
  {}
#pragma acc data default(none) copy(fixed)
#pragma acc parallel loop reduction(+:x)
  for (int i = 0; i < n; i++) // expected-warning {{'n' is in no clause}}
    x += a[i] + fixed[i]; // expected-error {{'a' is in no clause}}
}

void atomics(int v, int x, long double wide, struct bits s) {
#pragma acc atomic
  x = v; // expected-error {{'atomic update' cannot do this statement in one step}}
#pragma acc atomic read
  v = x + 1; // expected-error {{'atomic read' cannot}}
#pragma acc atomic write
  x += 1; // expected-error {{'atomic write' cannot}}
#pragma acc atomic capture
  { v = x; v++; } // expected-error {{'atomic capture' cannot}}
#pragma acc atomic
  wide += 1; // expected-error {{a 'long double' cannot be read or changed in one step}}
#pragma acc atomic
  s.flag ^= 1; // expected-error {{cannot be read or changed}}
}

#pragma acc routine(missing) seq // expected-error {{declares no function named 'missing'}}
#pragma acc routine seq // expected-error {{'routine' must be followed by a function}}
int variable;
#pragma acc routine seq bind(atomics) // expected-error {{'atomics' cannot stand in for 'other'}}
void other(int);
