// Mistakes that only a running program can find. Each names the variable and the line.

#include "check.h"
#include <sys/mman.h>

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:100.*missing.*\[not-present]
CASE(presentDataIsAbsent) {
  int *missing = counting(10);
#line 100
#pragma acc parallel loop present(missing[0 : 10])
  for (int i = 0; i < 10; i++)
    missing[i] = 0;
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:200.*forgotten.*\[not-present]
CASE(defaultPresentDataIsAbsent) {
  int forgotten[10];
#line 200
#pragma acc parallel loop default(present)
  for (int i = 0; i < 10; i++)
    forgotten[i] = 0;
  CHECK_EQUAL(forgotten[0], 0);
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:300.*halves.*\[partly-present]
CASE(dataIsPartlyPresent) {
  int *halves = counting(100);
#pragma acc enter data copyin(halves[0 : 50])
#line 300
#pragma acc parallel loop copy(halves[25 : 50])
  for (int i = 25; i < 75; i++)
    halves[i] = 0;
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:400.*stale.*\[not-present]
CASE(updateOfAbsentData) {
  int *stale = counting(10);
#line 400
#pragma acc update self(stale[0 : 10])
  CHECK_EQUAL(stale[0], 0);
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:500.*table.*\[bounds-unknown]
// STDERR: copy.*\(table\[
CASE(boundsCannotBeWorkedOut) {
  int *table = counting(100), index[4] = {opaque(3), 99, 0, 50};
#line 500
#pragma acc parallel loop
  for (int i = 0; i < 4; i++)
    index[i] = table[index[i]];
  CHECK_EQUAL(index[0], 3);
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:600.*huge.*\[device-out-of-memory]
CASE(deviceRunsOutOfMemory) {
  size_t bytes = (size_t)1 << 42;
  char *huge = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
#line 600
#pragma acc enter data create(huge[0 : bytes])
  CHECK(huge == MAP_FAILED);
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:700.*backwards.*\[bad-section-length]
CASE(sectionOfNegativeLength) {
  int *backwards = counting(10);
#line 700
#pragma acc enter data copyin(backwards[0 : opaque(-5)])
  CHECK_EQUAL(backwards[0], 0);
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: runtime_errors.c:800.*unmapped.*\[not-present]
CASE(useDeviceOfAbsentData) {
  int *unmapped = counting(10);
#line 800
#pragma acc host_data use_device(unmapped)
  CHECK(unmapped != NULL);
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: 99.*\[no-such-device-number]
CASE(deviceNumberThatDoesNotExist) {
#pragma acc set device_num(99)
#pragma acc serial
  printf("ran on some other device\n");
}
