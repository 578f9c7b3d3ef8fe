// The calls that the compiler emits; image/abi.h declares them.

#include "image/abi.h"
#include "runtime/data/overlap.h"
#include "runtime/directives.h"

namespace accord::abi {
namespace {

using runtime::addressOf;
using runtime::guarded;
using runtime::pointerTo;

auto within(Region *handle, const auto &work) {
  auto &region = *reinterpret_cast<runtime::Region *>(handle);
  return guarded(region.site, [&] { return work(region); });
}

} // namespace

extern "C" {

void accord_execute(const Directive *directive) {
  guarded({directive->file, directive->line}, [&] { runtime::execute(*directive); });
}

Region *accord_enter(const Directive *directive) {
  return guarded({directive->file, directive->line},
                 [&] { return reinterpret_cast<Region *>(&runtime::enter(*directive)); });
}

void accord_leave(Region **region) {
  if (*region != nullptr)
    within(std::exchange(*region, nullptr), [](auto &it) { runtime::leave(it); });
}

void accord_leave_running(Region **region) {
  within(*region, [](auto &it) { runtime::leave(it, /*mayRun=*/true); });
}

void accord_catch_up() { guarded({}, runtime::catchUp); }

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

void accord_stop(int status) {
  guarded({}, [&] { throw runtime::ProgramStopped(status); });
  __builtin_unreachable();
}
}

} // namespace accord::abi
