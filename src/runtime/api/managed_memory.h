// Between libaccord.so and libaccord-managed.so.

#pragma once

#include <cstddef>

extern "C" {

/// False if the ordinary heap should serve. Otherwise sets `memory`, to null if there
/// is no room. The memory is aligned to its size or to 128 bytes, whichever is less.
bool accord_managed_allocate(size_t bytes, void **memory);
/// Zero for memory that is not from accord_managed_allocate.
size_t accord_managed_size(void *memory);
void accord_managed_free(void *memory);
}
