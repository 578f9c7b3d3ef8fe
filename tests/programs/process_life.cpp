// The ways in which a process ends or divides while a device is in use.
// BEFORE: $CC -shared -fPIC $INPUTS/leaves_work.cpp -o libwork.so

#include "check.h"
#include <cassert>
#include <dlfcn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static void addOne(int *values, int n, int queue = acc_async_sync) {
#pragma acc parallel loop copy(values[0 : n]) async(queue)
  for (int i = 0; i < n; i++)
    values[i]++;
}

// STDOUT: the last kernel ran
CASE(exitWithWorkInFlight) {
  int *a = counting(5000);
  for (int round = 0; round < 50; round++)
    addOne(a, 5000, 1);
#pragma acc serial async(1)
  printf("the last kernel ran\n");
  exit(0);
}

// STATUS: not 0
// STDERR: process_life.cpp:100.*\[assertion-failed]
CASE(assertionThatNothingWaitsFor) {
  int limit = opaque(50);
#pragma acc parallel loop async(1)
  for (int i = 0; i < 100; i++)
#line 100
    assert(i != limit);
}

struct Owner {
  Owner(const Owner &) = delete;
  Owner &operator=(const Owner &) = delete;
  explicit Owner(bool hasLastWord) : hasLastWord(hasLastWord) {
    if (hasLastWord)
      fill();
  }

  void fill() {
    values = counting(10);
#pragma acc enter data copyin(this[0 : 1], values[0 : 10])
    addOne(values, 10);
  }

  ~Owner() {
    if (hasLastWord) {
      addOne(values, 10);
#pragma acc update self(values[0 : 10])
      printf("it ends as %d\n", values[9]);
    }
#pragma acc exit data delete (values[0 : 10])
#pragma acc exit data delete (this[0 : 1])
  }

  bool hasLastWord;
  int *values = nullptr;
};

// STDOUT: it ends as 11
CASE(staticDestructorUsesTheDevice) { static const Owner owner(true); }

// It is destroyed after the exit handlers of the runtime and of the driver.
CASE(staticThatIsOlderThanTheDeviceDeletesItsData) {
  static Owner owner(false);
  owner.fill();
}

CASE(childOfForkRunsOnTheCpu) {
  enum { N = 1 << 20 };
  int *a = counting(N), status = -1;
  addOne(a, N);
  if (fork() == 0) {
    acc_set_device_type(acc_device_multicore);
    addOne(a, N);
    exit(a[N - 1] == N + 1 ? 0 : 1);
  }
  wait(&status);
  CHECK_EQUAL(status, 0);
  addOne(a, N);
  CHECK_EACH(i, N, a[i], i + 2);
}

CASE(libraryIsClosedWithWorkInFlight) {
  int *a = counting(100);
  void *library = dlopen("./libwork.so", RTLD_NOW);
  reinterpret_cast<void (*)(int *, int)>(dlsym(library, "startDoubling"))(a, 100);
  dlclose(library);
#pragma acc exit data copyout(a[0 : 100]) wait
  CHECK_EACH(i, 100, a[i], 2 * i);
}

CASE(anotherThreadIsStillLaunching) {
  addOne(counting(10), 10);
  std::thread([] {
    // What `counting` returns is freed when the case ends.
    int a[100] = {};
    for (;;)
      addOne(a, 100);
  }).detach();
  addOne(counting(10), 10);
}
