#include "runtime/host.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

namespace accord::runtime::host {
namespace {

constexpr uint64_t pageBytes = 4096;

Address pageOf(Address address) { return address - (address % pageBytes); }

Range findStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {};
  void *lowest = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return Range::at(addressOf(lowest), bytes);
}

// A futex call is the cheapest way to have the system touch a word and report a fault as an error.
bool futexReaches(Address first, int operation, Address second, int argument) {
  const int programsErrno = errno;
  const auto word = [](Address address) { return address - (address % sizeof(uint32_t)); };
  const bool faulted = syscall(SYS_futex, word(first), operation | FUTEX_PRIVATE_FLAG, 0, nullptr,
                               word(second), argument) < 0 &&
                       errno == EFAULT;
  errno = programsErrno;
  return !faulted;
}

} // namespace

bool isOnThisStack(Address address) {
  thread_local const Range stack = findStack();
  const Address frame = addressOf(__builtin_frame_address(0));
  return stack.contains(frame) && Range{frame, stack.end}.contains(address);
}

bool isReadable(Address address) {
  const uint32_t unused = 0;
  return address >= pageBytes && (isOnThisStack(address) ||
                                  futexReaches(address, FUTEX_CMP_REQUEUE, addressOf(&unused), 0));
}

bool isWritable(Address address) {
  const uint32_t unused = 0;
  constexpr int addZero = FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0);
  return isOnThisStack(address) ||
         futexReaches(addressOf(&unused), FUTEX_WAKE_OP, address, addZero);
}

Range readablePart(Range range, Address anchor) {
  if (range.empty())
    return {};
  Address page = pageOf(std::clamp(anchor, range.begin, range.end - 1));
  // A pointer can lie before its array, as when indices start from one.
  const Address giveUp = std::min(range.end, page + (256 * mebibyte));
  while (!isReadable(page))
    if (page += pageBytes; page >= giveUp)
      return {};
  Range run = Range::at(page, pageBytes);
  while (run.begin > range.begin && isReadable(run.begin - pageBytes))
    run.begin -= pageBytes;
  while (run.end < range.end && isReadable(run.end))
    run.end += pageBytes;
  return run.within(range);
}

uint64_t read(Address address, uint64_t bytes, bool speculative) {
  const Address last = address + bytes - 1;
  if (speculative &&
      !(isReadable(address) && (pageOf(last) == pageOf(address) || isReadable(last))))
    return 0;
  uint64_t value = 0;
  std::memcpy(&value, pointerTo(address), bytes);
  return value;
}

unsigned coreCount() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0)
    return std::max(std::thread::hardware_concurrency(), 1U);
  return CPU_COUNT(&cores);
}

Library::Library(const char *name) : handle(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
  if (handle == nullptr)
    firstProblem = dlerror();
}

bool Library::has(const char *name) const {
  return handle != nullptr && dlsym(handle, name) != nullptr;
}

void *Library::find(const char *name) {
  if (!firstProblem.empty())
    return nullptr;
  void *symbol = dlsym(handle, name);
  if (symbol == nullptr)
    firstProblem = dlerror();
  return symbol;
}

void shareLibrary(const char *name) { dlopen(name, RTLD_LAZY | RTLD_GLOBAL); }

void keepLoaded(const void *address) {
  Dl_info library;
  // This finds nothing for the program itself, which needs no keeping.
  if (dladdr(address, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

} // namespace accord::runtime::host
