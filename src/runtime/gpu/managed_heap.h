// The heap of a program built with -gpu=managed, which the host and the GPU both use.
// libaccord-managed.so sends the program's malloc and free here.

#pragma once

#include "image/abi.h"
#include "runtime/range.h"

#include <optional>

namespace accord::runtime::managed {

/// Zero if the current device shares the ordinary heap. Throws std::bad_alloc if there is no room.
Address allocate(uint64_t bytes);
void free(Address block);

bool isInUse();

/// The block around `address`, if it is in the heap.
std::optional<Range> find(Address address);
/// The same, if a device of this type can use the heap.
std::optional<Range> find(Address address, abi::DeviceType type);

} // namespace accord::runtime::managed
