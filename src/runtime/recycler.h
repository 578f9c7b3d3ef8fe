#pragma once

#include <memory>
#include <vector>

namespace accord::runtime {

/// Keeps objects for reuse, with the capacity of their vectors, so that a program that has warmed
/// up allocates nothing. Its owner does the locking.
template <class T> class Recycler {
public:
  /// The arguments are used only if a new object is needed.
  T &take(auto &...arguments) {
    if (spare.empty())
      return *all.emplace_back(std::make_unique<T>(arguments...));
    T *object = spare.back();
    spare.pop_back();
    return *object;
  }

  void give(T &object) { spare.push_back(&object); }

private:
  std::vector<std::unique_ptr<T>> all;
  std::vector<T *> spare;
};

} // namespace accord::runtime
