#pragma once

#include <utility>

namespace accord::runtime {

/// A static that is never destroyed, because the program's own static destructors, and threads that
/// outlive main, may still call the runtime.
template <class T> union Immortal {
  explicit Immortal(auto &&...arguments) : value(std::forward<decltype(arguments)>(arguments)...) {}
  Immortal(const Immortal &) = delete;
  Immortal &operator=(const Immortal &) = delete;
  ~Immortal() {} // NOLINT(modernize-use-equals-default): a union's default one is deleted.

  T *operator->() { return &value; }
  T &operator*() { return value; }

  T value;
};

} // namespace accord::runtime
