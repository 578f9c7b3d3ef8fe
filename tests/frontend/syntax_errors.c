// A directive that is written wrongly is an error at its own line.
// RUN: accord-cc %{verify} %s

#pragma acc update host(x) // expected-error {{'update' must be inside a function}}
void first(void) {}
#pragma acc wait // expected-error {{'wait' must be inside a function}}

void f(int n, float *a) {
#pragma acc // expected-error {{expected the name of a directive}}
#pragma acc paralel loop // expected-error {{no directive named 'paralel'; did you mean 'parallel'?}}
#pragma acc enter copyin(a) // expected-error {{did you mean 'enter data'?}}
#pragma acc offload // expected-error {{'offload' is not an OpenACC directive}}
#pragma acc parallel copyinn(a) // expected-error {{no clause named 'copyinn'; did you mean 'copyin'?}}
#pragma acc parallel schedule(static) // expected-error {{'schedule' is not an OpenACC clause}}
#pragma acc loop copy(a) // expected-error {{'loop' does not take the clause 'copy'}}
#pragma acc serial num_gangs(2) // expected-error {{'serial' does not take the clause 'num_gangs'}}
#pragma acc data copy(a[0:n) // expected-error {{expected ']'}}
#pragma acc data copy(a // expected-error {{expected ')'}}
#pragma acc data copy // expected-error {{expected '(' after 'copy'}}
#pragma acc data copy() // expected-error {{expected a variable}}
#pragma acc data copy(a,) // expected-error {{expected a variable}}
#pragma acc data copy(zero: a) // expected-error {{expected the end of the expression}}
#pragma acc data copy(a[0:n:2]) // expected-error {{expected the end of the expression}}
#pragma acc data copy(a[0:n] a[0:n]) // expected-error {{expected ','}}
#pragma acc data copy(a[0:n].x) // expected-error {{nothing but another section can follow}}
#pragma acc parallel async(1, 2) // expected-error {{expected the end of the expression}}
#pragma acc parallel if(n) if(n) // expected-error {{already has a 'if' clause}}
#pragma acc parallel default(shared) // expected-error {{expected 'none' or 'present'}}
#pragma acc parallel num_gangs(1, 2, 3, 4) // expected-error {{at most three numbers}}
#pragma acc parallel reduction(/:n) // expected-error {{expected one of + * max min}}
#pragma acc parallel reduction(+ n) // expected-error {{expected ':'}}
#pragma acc parallel device_type(nvidia) copy(a) // expected-error {{'copy' cannot differ}}
#pragma acc loop seq gang // expected-error {{'gang' contradicts 'seq'}}
#pragma acc loop auto independent // expected-error {{'independent' contradicts 'auto'}}
#pragma acc atomic read write // expected-error {{'write' contradicts 'read'}}
#pragma acc update async // expected-error {{'update' has nothing to do}}
#pragma acc set device_type(fpga) // expected-error {{expected 'nvidia', 'opencl'}}
#pragma acc loop tile(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1) // expected-error {{more than 16 loops}}
#define TIMES_16(x) x x x x x x x x x x x x x x x x
#pragma acc parallel TIMES_16(TIMES_16(TIMES_16(TIMES_16(wait(1))))) // expected-error {{more than 65536 tokens}}
  if (n)
#pragma acc wait // expected-error {{'wait' cannot be the only statement}}
    n++;
#pragma acc update host(b[0:n]) // expected-error {{undeclared identifier 'b'}}
}
