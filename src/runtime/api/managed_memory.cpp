#include "runtime/api/managed_memory.h"

#include "runtime/error.h"
#include "runtime/gpu/managed_heap.h"

#include <new>

using namespace accord::runtime;

bool accord_managed_allocate(size_t bytes, void **memory) {
  // The C++ library may run the program's copy of a template on the runtime's behalf.
  return !activity().isInRuntime && guarded({"malloc"}, [&] {
    try {
      *memory = pointerTo(managed::allocate(bytes));
      return *memory != nullptr;
    } catch (const std::bad_alloc &) {
      *memory = nullptr;
      return true;
    }
  });
}

size_t accord_managed_size(void *memory) {
  return managed::find(addressOf(memory)).value_or(Range{}).size();
}

void accord_managed_free(void *memory) {
  guarded({"free"}, [&] { managed::free(addressOf(memory)); });
}
