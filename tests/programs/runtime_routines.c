// The routines of <openacc.h>, and the directives that mirror them.

#include "check.h"
#include <openacc.h>

static void addOne(int *a, int n, int queue) {
#pragma acc parallel loop present(a[0 : n]) async(queue)
  for (int i = 0; i < n; i++)
    a[i]++;
}

static void fillDeviceMemory(int *onDevice, int n, int first) {
#pragma acc parallel loop deviceptr(onDevice)
  for (int i = 0; i < n; i++)
    onDevice[i] = first + i;
}

TEST(versionMacro) { CHECK_EQUAL(_OPENACC, 202211); }

TEST(environmentChoosesTheDevice) {
  const char *name = getenv("ACC_DEVICE_TYPE");
  acc_device_t type = acc_get_device_type();
  if (name) {
    CHECK_EQUAL(type == acc_device_host, strcmp(name, "host") == 0);
    CHECK_EQUAL(type == acc_device_multicore, strcmp(name, "multicore") == 0);
    CHECK_EQUAL(type == acc_device_opencl, strcmp(name, "opencl") == 0);
    CHECK_EQUAL(type == acc_device_nvidia, strcmp(name, "nvidia") == 0);
  }
  CHECK(acc_get_num_devices(type) >= 1);
  CHECK_EQUAL(acc_get_device_num(type), 0);
  CHECK_EQUAL(acc_get_num_devices(acc_device_host), 1);
}

TEST(properties) {
  acc_device_t type = acc_get_device_type();
  const char *name = acc_get_property_string(0, type, acc_property_name);
  CHECK(name && *name);
  CHECK_EQUAL(acc_get_property(0, type, acc_property_shared_memory_support) != 0,
              !separateMemory());
  if (separateMemory()) {
    size_t all = acc_get_property(0, type, acc_property_memory);
    CHECK(all > 0 && acc_get_property(0, type, acc_property_free_memory) <= all);
  }
}

TEST(codeKnowsWhereItRuns) {
  acc_device_t type = acc_get_device_type();
  int answers[3];
#pragma acc serial copyout(answers)
  {
    answers[0] = acc_on_device(type);
    answers[1] = acc_on_device(acc_device_not_host);
    answers[2] = acc_on_device(acc_device_nvidia);
  }
  CHECK(answers[0]);
  if (type != acc_device_multicore)
    CHECK_EQUAL(answers[1] != 0, separateMemory());
  CHECK_EQUAL(answers[2] != 0, type == acc_device_nvidia);
  CHECK(acc_on_device(acc_device_host) && !acc_on_device(acc_device_not_host));
}

TEST(copyinAndCopyoutShareCountsWithDirectives) {
  int *a = counting(100);
  size_t bytes = 100 * sizeof *a;
  CHECK_EQUAL(acc_is_present(a, bytes) != 0, !separateMemory());
  int *onDevice = acc_copyin(a, bytes);
#pragma acc enter data create(a[0 : 100])
  CHECK(acc_is_present(a + 10, 8));
  CHECK_EQUAL(acc_is_present(a + 10, bytes) != 0, !separateMemory());
  CHECK_EQUAL(onDevice != a, separateMemory());
  CHECK(acc_deviceptr(a + 7) == onDevice + 7);
  CHECK(acc_hostptr(onDevice + 7) == a + 7);
  addOne(a, 100, acc_async_sync);
  acc_delete(a, bytes);
  acc_copyout(a, bytes);
  CHECK_EQUAL(acc_is_present(a, bytes) != 0, !separateMemory());
  CHECK_EACH(i, 100, a[i], i + 1);
}

TEST(updateAndFinalize) {
  int *a = counting(100);
  size_t bytes = 100 * sizeof *a;
  acc_create(a, bytes);
  acc_present_or_create(a, bytes);
  acc_pcopyin(a, bytes);
  acc_update_device(a, bytes);
  addOne(a, 100, acc_async_sync);
  acc_update_self(a, bytes / 2);
  CHECK_EACH(i, 100, a[i], i + (i < 50 || !separateMemory()));
  acc_copyout_finalize(a, bytes);
  CHECK_EACH(i, 100, a[i], i + 1);
  CHECK_EQUAL(acc_is_present(a, bytes) != 0, !separateMemory());
}

TEST(deviceMemoryAndCopies) {
  int *first = acc_malloc(400), *second = acc_malloc(400), *host = counting(100);
  fillDeviceMemory(first, 100, 1000);
  acc_memcpy_to_device(first, host, 40);
  acc_memcpy_device(second, first, 400);
  acc_memcpy_from_device(host, second, 400);
  CHECK_EACH(i, 100, host[i], i < 10 ? i : 1000 + i);
  acc_free(first);
  acc_free(second);
}

TEST(mappingMemoryByHand) {
  if (!separateMemory())
    return;
  int *host = ZEROS(int, 100), *onDevice = acc_malloc(400);
  fillDeviceMemory(onDevice, 100, 5);
  acc_map_data(host, onDevice, 400);
#pragma acc data copy(host[0 : 100])
  addOne(host, 100, acc_async_sync);
  CHECK_EQUAL(host[0], 0);
  acc_update_self(host, 400);
  acc_unmap_data(host);
  CHECK(!acc_is_present(host, 400));
  acc_free(onDevice);
  CHECK_EACH(i, 100, host[i], i + 6);
}

TEST(hostDataGivesDeviceAddresses) {
  int *a = ZEROS(int, 20), fixed[20], *absent = counting(4);
  int *hostAddress = a, *absentAddress = absent;
#pragma acc data copyout(a[0 : 20], fixed)
  {
#pragma acc host_data use_device(a, fixed)
    {
      CHECK(a == acc_deviceptr(hostAddress));
      fillDeviceMemory(a, 20, 1);
      fillDeviceMemory(fixed, 20, 2);
    }
#pragma acc host_data use_device(a) if (opaque(0))
    CHECK(a == hostAddress);
#pragma acc host_data use_device(absent) if_present
    CHECK(absent == absentAddress);
  }
  CHECK(a == hostAddress);
  CHECK_EACH(i, 20, a[i] + fixed[i], 2 * i + 3);
}

TEST(attachByHand) {
  struct {
    int *values;
  } holder = {counting(10)};
  int *seen, *values = holder.values;
#pragma acc data copyin(holder) copyin(values[0 : 10])
  {
    acc_attach((void **)&holder.values);
    acc_attach((void **)&holder.values);
    acc_memcpy_from_device(&seen, acc_deviceptr(&holder), sizeof seen);
    CHECK(seen == acc_deviceptr(values));
    acc_detach_finalize((void **)&holder.values);
    acc_memcpy_from_device(&seen, acc_deviceptr(&holder), sizeof seen);
    CHECK(seen == values);
  }
}

TEST(queues) {
  int n = 200000, *a = counting(n);
  size_t bytes = n * sizeof *a;
  acc_copyin_async(a, bytes, 1);
  addOne(a, n, 1);
  acc_wait_async(1, 2);
  addOne(a, n, 2);
  acc_wait_all_async(3);
  acc_update_self_async(a, bytes, 3);
  while (!acc_async_test(3)) {
  }
  CHECK_EACH(i, n, a[i], i + 2);
  addOne(a, n, 4);
  acc_copyout_async(a, bytes, 4);
  int waitedFor[] = {acc_async_sync, 4};
  CHECK_EQUAL(acc_wait_any(2, waitedFor), 1);
  CHECK_EACH(i, n, a[i], i + 3);
  acc_wait_all();
  CHECK(acc_async_test_all());
}

TEST(defaultQueue) {
  int *a = counting(1000), original = acc_get_default_async();
#pragma acc set default_async(7)
  CHECK_EQUAL(acc_get_default_async(), 7);
  acc_copyin(a, 4000);
  addOne(a, 1000, acc_async_noval);
  acc_copyout_async(a, 4000, 7);
  acc_wait(7);
  CHECK_EACH(i, 1000, a[i], i + 1);
  acc_set_default_async(acc_async_default);
  CHECK_EQUAL(acc_get_default_async(), original);
}

TEST(switchingToTheHostAndBack) {
  acc_device_t type = acc_get_device_type();
  int *a = ZEROS(int, 10);
  acc_copyin(a, 40);
#pragma acc set device_type(host)
  CHECK_EQUAL(acc_get_device_type(), acc_device_host);
  addOne(a, 10, acc_async_sync);
  CHECK_EQUAL(a[9], 1);
  acc_set_device_num(0, type);
  CHECK_EQUAL(acc_get_device_type(), type);
  acc_copyout(a, 40);
  CHECK_EQUAL(a[9], separateMemory() ? 0 : 1);
}

TEST(deviceWorksAgainAfterShutdown) {
  acc_device_t type = acc_get_device_type();
  int *a = ZEROS(int, 10);
  acc_shutdown(type);
  acc_init(type);
#pragma acc data copy(a[0 : 10])
  addOne(a, 10, acc_async_sync);
#pragma acc shutdown
#pragma acc init
#pragma acc data copy(a[0 : 10])
  addOne(a, 10, acc_async_sync);
  CHECK_EACH(i, 10, a[i], 2);
}
