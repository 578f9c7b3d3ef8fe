// Questions about the host that the C++ library cannot answer.

#pragma once

#include "runtime/range.h"

#include <string>

namespace accord::runtime::host {

bool isOnThisStack(Address address);
/// These ask the operating system, so a wild address does no harm.
bool isReadable(Address address);
bool isWritable(Address address);
/// The part of `range` around `anchor` that can be read without a gap.
Range readablePart(Range range, Address anchor);

/// As accord_read does in host memory.
uint64_t read(Address address, uint64_t bytes, bool speculative);

/// The cores that this thread may run on.
unsigned coreCount();

/// A shared library, opened for the rest of the program's life.
class Library {
public:
  explicit Library(const char *name);

  /// Empty if the library opened and had everything that was looked up.
  [[nodiscard]] const std::string &problem() const { return firstProblem; }

  [[nodiscard]] bool has(const char *name) const;

  template <class Function> void lookUp(const char *name, Function *&function) {
    function = reinterpret_cast<Function *>(find(name));
  }

private:
  void *find(const char *name);

  void *handle;
  std::string firstProblem;
};

/// Opens a shared library so that those opened later find its symbols.
void shareLibrary(const char *name);

/// Keeps dlclose from unloading the library that holds `address`.
void keepLoaded(const void *address);

} // namespace accord::runtime::host
