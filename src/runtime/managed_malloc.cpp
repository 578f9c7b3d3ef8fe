// libaccord-managed.so, which a program built with -gpu=managed is linked with. It stands in front
// of the C library's malloc and C++'s new, and gives the program memory that the GPU can use too.
//
// Only the program's own calls get such memory: those made from an executable or a library that was
// linked with this one. The GPU's driver, MPI and the C library keep the ordinary heap. Anyone may
// free either kind.

#include "runtime/api/managed_memory.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *memory);
}

namespace {

/// What accord_managed_allocate promises.
constexpr size_t mostAlignment = 128;

struct Code {
  uintptr_t begin;
  uintptr_t end;
};

// Nothing here may allocate.
constinit std::array<Code, 256> programCode{};
constinit size_t programCodeCount = 0;
/// Set while the runtime is managing the heap, whose own memory is ordinary.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool inRuntime = false;

bool needsThisLibrary(const dl_phdr_info &object, const ElfW(Phdr) & dynamic) {
  const auto *first = reinterpret_cast<const ElfW(Dyn) *>(object.dlpi_addr + dynamic.p_vaddr);
  const char *names = nullptr;
  for (const ElfW(Dyn) *entry = first; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_STRTAB)
      names = reinterpret_cast<const char *>(entry->d_un.d_ptr);
  for (const ElfW(Dyn) *entry = first; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_NEEDED &&
        std::string_view(names + entry->d_un.d_val).starts_with("libaccord-managed.so"))
      return true;
  return false;
}

int noteProgramCode(dl_phdr_info *object, size_t /*size*/, void * /*data*/) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto dynamic = std::ranges::find(segments, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end() || !needsThisLibrary(*object, *dynamic))
    return 0;
  for (const ElfW(Phdr) &segment : segments)
    if (const uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
        segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
      programCode.at(programCodeCount++) = {begin, begin + segment.p_memsz};
  return 0;
}

[[gnu::constructor]] void findProgramCode() { dl_iterate_phdr(noteProgramCode, nullptr); }

bool isProgram(const void *caller) {
  const auto address = reinterpret_cast<uintptr_t>(caller);
  return std::ranges::any_of(std::span(programCode).first(programCodeCount), [&](Code code) {
    return code.begin <= address && address < code.end;
  });
}

auto askRuntime(auto function, auto... arguments) {
  struct Entered {
    Entered() { inRuntime = true; }
    ~Entered() { inRuntime = false; }
  } const entered;
  return function(arguments...);
}

size_t managedSize(void *memory) {
  return memory == nullptr || inRuntime ? 0 : askRuntime(accord_managed_size, memory);
}

/// False if the ordinary heap should serve.
bool allocateManaged(const void *caller, size_t bytes, size_t alignment, void **memory) {
  if (inRuntime || alignment > mostAlignment || !isProgram(caller) ||
      !askRuntime(accord_managed_allocate, std::max(bytes, alignment), memory))
    return false;
  if (*memory == nullptr)
    errno = ENOMEM;
  return true;
}

void *allocate(const void *caller, size_t bytes, size_t alignment = 1) {
  void *memory = nullptr;
  return allocateManaged(caller, bytes, alignment, &memory) ? memory
                                                            : __libc_memalign(alignment, bytes);
}

void *allocateOrThrow(const void *caller, size_t bytes, std::align_val_t alignment = {}) {
  for (;;) {
    if (void *memory = allocate(caller, bytes, std::max<size_t>(static_cast<size_t>(alignment), 1)))
      return memory;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr)
      throw std::bad_alloc();
    handler();
  }
}

} // namespace

#define CALLER __builtin_return_address(0)

extern "C" {

void *malloc(size_t bytes) noexcept { return allocate(CALLER, bytes); }
void *memalign(size_t alignment, size_t bytes) noexcept {
  return allocate(CALLER, bytes, alignment);
}
void *aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return allocate(CALLER, bytes, alignment);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void *))
    return EINVAL;
  void *allocated = allocate(CALLER, bytes, alignment);
  if (allocated == nullptr)
    return ENOMEM;
  *memory = allocated;
  return 0;
}

void *calloc(size_t count, size_t each) noexcept {
  size_t bytes = 0;
  void *memory = nullptr;
  if (__builtin_mul_overflow(count, each, &bytes) || !allocateManaged(CALLER, bytes, 1, &memory))
    return __libc_calloc(count, each);
  return memory != nullptr ? std::memset(memory, 0, bytes) : nullptr;
}

void free(void *memory) noexcept {
  if (managedSize(memory) != 0)
    askRuntime(accord_managed_free, memory);
  else
    __libc_free(memory);
}

void *realloc(void *memory, size_t bytes) noexcept {
  if (memory == nullptr)
    return allocate(CALLER, bytes);
  const size_t had = managedSize(memory);
  if (had == 0)
    return __libc_realloc(memory, bytes);
  if (bytes <= had)
    return memory;
  void *larger = nullptr;
  if (!askRuntime(accord_managed_allocate, bytes, &larger))
    larger = __libc_memalign(1, bytes);
  if (larger == nullptr) {
    errno = ENOMEM;
    return nullptr;
  }
  std::memcpy(larger, memory, had);
  free(memory);
  return larger;
}

size_t malloc_usable_size(void *memory) noexcept {
  static const auto ordinary = reinterpret_cast<size_t (*)(void *)>(dlsym(RTLD_NEXT, __func__));
  const size_t bytes = managedSize(memory);
  return bytes != 0 ? bytes : ordinary(memory);
}
}

// The C++ library's own operator delete calls free.
// NOLINTBEGIN(misc-new-delete-overloads)
void *operator new(size_t bytes) { return allocateOrThrow(CALLER, bytes); }
void *operator new[](size_t bytes) { return allocateOrThrow(CALLER, bytes); }
void *operator new(size_t bytes, std::align_val_t alignment) {
  return allocateOrThrow(CALLER, bytes, alignment);
}
void *operator new[](size_t bytes, std::align_val_t alignment) {
  return allocateOrThrow(CALLER, bytes, alignment);
}
void *operator new(size_t bytes, const std::nothrow_t & /*tag*/) noexcept {
  return allocate(CALLER, bytes);
}
void *operator new[](size_t bytes, const std::nothrow_t & /*tag*/) noexcept {
  return allocate(CALLER, bytes);
}
// NOLINTEND(misc-new-delete-overloads)
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
