// RUN: accord-cc %{object}
// RUN: not accord-cc %t.o -o %t 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: echo 'int twice(int x) { return 2 * x; }' | clang -x c -c - -o %t.plain.o
// RUN: not accord-cc %t.o %t.plain.o -o %t 2>&1 | FileCheck %s

// RUN: echo rubbish > %t.bc
// RUN: llvm-objcopy --update-section .accord.pending=%t.bc %t.o %t.damaged.o
// RUN: not accord-cc %t.damaged.o %t.plain.o -o %t 2>&1 | grep device-code-unlinkable

// Another linker leaves the loop unfinished, which the program says when it gets there.
// RUN: clang %t.o %t.plain.o -L%{build}/lib -laccord -Wl,-rpath,%{build}/lib -o %t
// RUN: env ACC_DEVICE_TYPE=host not %t 2>&1 | FileCheck %s --check-prefix=OTHER

// MISSING: twice
// OTHER: link_errors.c{{.*}}[linked-without-accord]

#pragma acc routine seq
int twice(int x);

int main(void) {
  int x = 1;
#pragma acc serial copy(x)
  x = twice(x); // CHECK: link_errors.c:[[@LINE]]:{{.*}} `twice` [routine-not-linked]
  return 0;
}
