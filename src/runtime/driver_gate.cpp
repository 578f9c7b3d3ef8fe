#include "runtime/driver_gate.h"

#include "runtime/error.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <thread>

namespace accord::runtime::driver_gate {
namespace {

using Clock = std::chrono::steady_clock;

constinit std::atomic<Clock::time_point> closedUntil{};
constinit std::atomic<unsigned> visitors;
constinit thread_local unsigned depth;
constinit std::atomic<clockid_t> clockOfExit;

std::pair<time_t, long> timeUsedByExit() {
  timespec used{};
  clock_gettime(clockOfExit, &used);
  return {used.tv_sec, used.tv_nsec};
}

bool holdsThisThread() {
  const Clock::time_point until = closedUntil;
  return until != Clock::time_point() && !isExitingThread() && Clock::now() < until;
}

} // namespace

// Counting before looking means that either `close` sees this thread or this thread sees `close`.
Visit::Visit() {
  if (depth++ != 0)
    return;
  for (++visitors; holdsThisThread(); ++visitors) {
    --visitors;
    const bool mayOpen = closedUntil.load() != Clock::time_point::max();
    const auto before = timeUsedByExit();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (mayOpen && timeUsedByExit() == before)
      closedUntil = Clock::time_point();
  }
}

Visit::~Visit() {
  if (--depth == 0)
    --visitors;
}

void close(bool hasFailed) {
  clockid_t own{};
  pthread_getcpuclockid(pthread_self(), &own);
  clockOfExit = own;
  closedUntil = Clock::time_point::max();
  const Clock::time_point limit = hasFailed ? Clock::now() + timeForExit : Clock::time_point::max();
  while (visitors > (depth != 0 ? 1 : 0) && Clock::now() < limit)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void openLater() { closedUntil = Clock::now() + timeForExit; }

} // namespace accord::runtime::driver_gate
