// The routines of <openacc.h> that wait for queues and test them.

#include "runtime/directives.h"

#include <openacc.h>

#include <thread>

using namespace accord;
using namespace accord::runtime;

namespace {

static_assert(acc_async_noval == abi::asyncNoValue && acc_async_sync == abi::asyncSync);

constexpr int64_t currentDevice = abi::absent;

int test(const char *routine, int64_t queue, int64_t device) {
  return guarded({routine}, [&] {
    return deviceNumbered(device).isIdle(queue == allQueues ? queue : queueFor(queue)) ? 1 : 0;
  });
}

void wait(const char *routine, int64_t queue, int async, int64_t device) {
  abi::Directive directive = plainDirective(abi::Construct::Wait);
  directive.async = async;
  directive.deviceNumber = device;
  directive.waits = &queue;
  directive.waitCount = queue == allQueues ? 0 : 1;
  guarded({routine}, [&] { execute(directive); });
}

int waitForAny(const char *routine, int count, const int *queues, int64_t number) {
  return guarded({routine}, [&] {
    if (count < 0)
      fail(Id::BadArgument, "the count is negative");
    Device &device = deviceNumbered(number);
    for (bool anyLeft = true; std::exchange(anyLeft, false); std::this_thread::yield()) {
      for (int index = 0; index < count; ++index) {
        if (queues[index] == acc_async_sync)
          continue;
        if (device.isIdle(queueFor(queues[index])))
          return index;
        anyLeft = true;
      }
    }
    return -1;
  });
}

} // namespace

int acc_async_test(int queue) { return test(__func__, queue, currentDevice); }
int acc_async_test_device(int queue, int number) { return test(__func__, queue, number); }
int acc_async_test_all() { return test(__func__, allQueues, currentDevice); }
int acc_async_test_all_device(int number) { return test(__func__, allQueues, number); }

void acc_wait(int queue) { wait(__func__, queue, acc_async_sync, currentDevice); }
void acc_wait_device(int queue, int number) { wait(__func__, queue, acc_async_sync, number); }
void acc_wait_all() { wait(__func__, allQueues, acc_async_sync, currentDevice); }
void acc_wait_all_device(int number) { wait(__func__, allQueues, acc_async_sync, number); }
void acc_wait_async(int queue, int async) { wait(__func__, queue, async, currentDevice); }
void acc_wait_device_async(int queue, int async, int number) {
  wait(__func__, queue, async, number);
}
void acc_wait_all_async(int async) { wait(__func__, allQueues, async, currentDevice); }
void acc_wait_all_device_async(int async, int number) { wait(__func__, allQueues, async, number); }
void acc_async_wait(int queue) { acc_wait(queue); }
void acc_async_wait_all() { acc_wait_all(); }

int acc_wait_any(int count, int queues[]) {
  return waitForAny(__func__, count, queues, currentDevice);
}
int acc_wait_any_device(int count, int queues[], int number) {
  return waitForAny(__func__, count, queues, number);
}

int acc_get_default_async() { return static_cast<int>(queueFor(acc_async_noval)); }

void acc_set_default_async(int async) {
  abi::Directive directive = plainDirective(abi::Construct::Set);
  directive.defaultAsync = async;
  guarded({__func__}, [&] { execute(directive); });
}
