// The calls that the compiler emits; image/abi.h declares them.

#include "image/abi.h"
#include "runtime/data/overlap.h"
#include "runtime/devices/cpu/cpu_launch.h"
#include "runtime/directives.h"

namespace accord::abi {
namespace {

using runtime::addressOf;
using runtime::guarded;
using runtime::pointerTo;

/// In a C++ kernel's call, a failure is kept for the caller, and gives zero.
template <class Work> auto guardedOrKept(runtime::Site site, const Work &work) {
  using runtime::KernelCall;
  using Result = std::invoke_result_t<Work>;
  if (runtime::kernelCall() == KernelCall::None) [[likely]]
    return guarded(site, work);
  std::conditional_t<std::is_void_v<Result>, bool, Result> result{};
  const auto keepResult = [&] {
    if constexpr (std::is_void_v<Result>)
      work();
    else
      result = work();
  };
  if (runtime::attempt(keepResult, site) != 0)
    runtime::kernelCall() = KernelCall::Failed;
  return static_cast<Result>(result);
}

/// After a failure that was kept, the rest of the region does nothing.
template <class Work> auto within(Region *handle, const Work &work) {
  if (runtime::kernelCall() == runtime::KernelCall::Failed) [[unlikely]]
    return std::invoke_result_t<Work, runtime::Region &>();
  auto &region = *reinterpret_cast<runtime::Region *>(handle);
  return guardedOrKept(region.site, [&] { return work(region); });
}

void leave(Region *handle, bool mayRun) {
  if (auto *region = reinterpret_cast<runtime::Region *>(handle))
    guardedOrKept(region->site, [&] { runtime::leave(*region, mayRun); });
}

} // namespace

extern "C" {

void accord_execute(const Directive *directive) {
  guarded({directive->file, directive->line}, [&] { runtime::execute(*directive); });
}

Region *accord_enter(const Directive *directive) {
  return guardedOrKept({directive->file, directive->line},
                       [&] { return reinterpret_cast<Region *>(&runtime::enter(*directive)); });
}

Region *accord_join(const Directive *const *directives, uint64_t count, uint64_t hasResults) {
  return guarded({directives[0]->file, directives[0]->line}, [&] {
    return reinterpret_cast<Region *>(runtime::join({directives, count}, hasResults != 0));
  });
}

void accord_leave(Region **region) { leave(std::exchange(*region, nullptr), /*mayRun=*/false); }
void accord_leave_running(Region **region) { leave(*region, /*mayRun=*/true); }

// A host loop may call this very often.
void accord_catch_up() noexcept {
  if (runtime::isBehind())
    guarded({}, runtime::catchUp);
}

void *accord_relay(void *function, const Twins *twins) {
  // The linker may have put another function in its place.
  if (twins != nullptr && twins->waiting == function)
    return twins->running;
  accord_catch_up();
  return function;
}

uint64_t accord_extent(Region *region, const void *device) {
  return within(region, [&](auto &it) { return it.extent(addressOf(device)); });
}

void *accord_use_device(Region *region, void *host, const char *name) {
  return pointerTo(within(region, [&](auto &it) { return it.useDevice(addressOf(host), name); }));
}

uint64_t accord_read(Region *region, const void *host, uint64_t bytes, uint64_t flags) {
  return within(region, [&](auto &it) { return it.read(addressOf(host), bytes, flags); });
}

void accord_write(Region *region, void *host, uint64_t bytes, uint64_t value) {
  within(region, [&](auto &it) { it.write(addressOf(host), bytes, value); });
}

void accord_repoint(Region *region, void *host, uint64_t from, uint64_t to) {
  within(region, [&](auto &it) { it.repoint(addressOf(host), from, to); });
}

void accord_check_attached(Region *region, const void *host, const char *name, uint64_t isSure) {
  if (host != nullptr)
    within(region, [&](auto &it) { it.checkAttached(addressOf(host), name, isSure != 0); });
}

uint64_t accord_bind(Region *region, Root *roots, uint64_t count, uint64_t wanted) {
  return within(region, [&](auto &it) { return it.bind({roots, count}, wanted != 0) ? 1 : 0; });
}

uint64_t accord_independent(const Stride *strides, uint64_t count, int64_t distance,
                            int64_t bytes) {
  return runtime::areIndependent({strides, count}, distance, bytes) ? 1 : 0;
}

void *accord_temporary(Region *region, uint64_t bytes, const void *initial, const char *name) {
  return pointerTo(within(region, [&](auto &it) { return it.temporary(bytes, initial, name); }));
}

void accord_launch(Region *region, const Launch *launch) {
  within(region, [&](auto &it) { it.launch(*launch); });
}

void accord_launch_ahead(Region *region, const Launch *launch) {
  within(region, [&](auto &it) { it.launchAhead(*launch); });
}

void accord_collect(Region *region) {
  within(region, [&](auto &it) { it.collect(); });
}

uint64_t accord_step(Region *region, const Launch *launch) {
  return within(region, [&](auto &it) { return it.step(*launch) ? 1 : 0; });
}

void *accord_block_scratch(uint64_t bytes) {
  thread_local runtime::cpu::Scratch scratch;
  // As much as <accord/thread.hpp> lets shared memory ask for.
  constexpr uint64_t alignment = 1024;
  return guarded({}, [&] {
    return pointerTo(runtime::roundUp(addressOf(scratch.reserve(bytes + alignment)), alignment));
  });
}

void accord_stop(int status) {
  guarded({}, [&] { throw runtime::ProgramStopped(status); });
  __builtin_unreachable();
}
}

} // namespace accord::abi
