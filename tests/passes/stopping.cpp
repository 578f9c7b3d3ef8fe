// What ends a program from device code is reported at its own line.
// RUN: accord-c++ %{object} && accord-c++ %t.o -o %t
// DEFINE: %{run} = env ACC_DEVICE_TYPE=host not %t
// RUN: %{run} 0 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: %{run} 1 2>&1 | FileCheck %s --check-prefix=ABORT
// RUN: %{run} 2 2>&1 | FileCheck %s --check-prefix=THROW
// RUN: %{run} 3 2>&1 | FileCheck %s --check-prefix=POINTER

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

int (*hostOnly)(int) = isatty;

int main(int, char **arguments) {
  int way = atoi(arguments[1]);
#pragma acc serial copy(way)
  {
    assert(way != 0); // ASSERT: stopping.cpp:[[@LINE]]:{{.*}}`way != 0`{{.*}}[assertion-failed]
    if (way == 1)
      abort(); // ABORT: stopping.cpp:[[@LINE]]:{{.*}}[device-code-aborted]
    if (way == 2)
      throw 1; // THROW: stopping.cpp:[[@LINE]]:{{.*}}[throw-on-device]
    way = hostOnly(way); // POINTER: stopping.cpp:[[@LINE]]:{{.*}}[unknown-function-pointer]
  }
}
