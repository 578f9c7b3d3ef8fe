// The small types that formulas, plans and kernels are made of.

#pragma once

#include <accord/arithmetic.hpp>
#include <accord/matrix/runtime.h>

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace accord::fusion {

using index = std::ptrdiff_t;

inline constexpr index kibibyte = 1024;

struct extents {
  index rows = 0, cols = 0;

  [[nodiscard]] constexpr extents flipped() const { return {cols, rows}; }
  friend constexpr bool operator==(extents a, extents b) {
    return a.rows == b.rows && a.cols == b.cols;
  }
  friend constexpr bool operator!=(extents a, extents b) { return !(a == b); }
};

using detail::clamp, detail::divide_up, detail::larger, detail::lesser, detail::round_up;

/// The greatest power of two that is not above `count`, or 1.
constexpr index floor_power(index count) {
  return index{1} << (63 - __builtin_clzll(larger<index>(count, 1)));
}
constexpr index ceil_power(index count) { return floor_power((2 * count) - 1); }

/// In a kernel: it is not compiled a second time for when its arrays turn out not to overlap.
inline void compile_once() { static_cast<void>(__builtin_annotation(0, "accord.one_version")); }

/// Like std::shared_ptr, but a copy does not make the host wait for the last kernel.
template <class T> class counted {
public:
  counted() = default;
  explicit counted(T value) : held_(new block{std::move(value)}) {}
  counted(const counted &other) noexcept : held_(other.held_) {
    if (held_ != nullptr)
      accord_matrix_hold(&held_->holders);
  }
  counted(counted &&other) noexcept : held_(std::exchange(other.held_, nullptr)) {}
  counted &operator=(counted other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~counted() {
    if (held_ != nullptr && accord_matrix_drop(&held_->holders) == 0)
      delete held_;
  }

  explicit operator bool() const { return held_ != nullptr; }
  T &operator*() const { return held_->value; }
  T *operator->() const { return &held_->value; }
  [[nodiscard]] bool is_shared() const {
    return held_ != nullptr &&
           (accord_matrix_hold(&held_->holders), accord_matrix_drop(&held_->holders) > 1);
  }
  [[nodiscard]] T *get() const { return &held_->value; }

private:
  struct block {
    T value;
    long holders = 1;
  };

  block *held_ = nullptr;
};

/// Two formulas have equal keys if they are the same operations on the same matrices.
class key {
public:
  template <class T> void add(const T &value) {
    if constexpr (!std::is_empty_v<T>) {
      const auto *first = reinterpret_cast<const char *>(&value);
      bytes_.insert(bytes_.end(), first, first + sizeof(T));
    }
  }
  friend bool operator==(const key &a, const key &b) {
    bool is_equal = a.bytes_.size() == b.bytes_.size();
    for (std::size_t i = 0; is_equal && i < a.bytes_.size(); ++i)
      is_equal = a.bytes_[i] == b.bytes_[i];
    return is_equal;
  }

  template <class Node> static key of(const Node &node) {
    key made;
    made.bytes_.reserve(128);
    made.add(&tag<Node>);
    node.describe(made);
    return made;
  }

  /// Its address stands for the type.
  template <class T> static inline char tag = 0;

private:
  std::vector<char> bytes_;
};

template <std::size_t Place, class T> struct member {
  T value;
};

/// A tuple that is plain bytes if its members are, as a kernel's arguments must be.
template <class Places, class... Members> struct group_of;
template <std::size_t... Places, class... Members>
struct group_of<std::index_sequence<Places...>, Members...> : member<Places, Members>... {
  template <class Use> decltype(auto) apply(const Use &use) const {
    return use(static_cast<const member<Places, Members> &>(*this).value...);
  }
  template <class Use> decltype(auto) apply(const Use &use) {
    return use(static_cast<member<Places, Members> &>(*this).value...);
  }
  /// Calls `use` with each member, and the one in the same place of every other group.
  template <class Use, class... Others> void each(const Use &use, Others &...others) const {
    (each_at<Places>(*this, use, others...), ...);
  }
  template <class Use, class... Others> void each(const Use &use, Others &...others) {
    (each_at<Places>(*this, use, others...), ...);
  }

private:
  template <std::size_t Place, class T> static T &at(member<Place, T> &found) {
    return found.value;
  }
  template <std::size_t Place, class T> static const T &at(const member<Place, T> &found) {
    return found.value;
  }
  template <std::size_t Place, class Self, class Use, class... Others>
  static void each_at(Self &self, const Use &use, Others &...others) {
    use(at<Place>(self), at<Place>(others)...);
  }
};
template <class... Members> using group = group_of<std::index_sequence_for<Members...>, Members...>;

template <class... Members> group<Members...> make_group(Members... members) {
  return {{std::move(members)}...};
}

/// Plain bytes that start as zeros, whether or not the type has a default constructor.
template <class T> union zeroed {
  zeroed() { __builtin_memset(static_cast<void *>(&value), 0, sizeof value); }

  T value;
};

template <class... Types> struct types {};
template <class... A, class... B> types<A..., B...> operator+(types<A...>, types<B...>);
template <class... Lists> using joined = decltype((types<>() + ... + Lists()));

/// Keeps the first of each type.
template <class... A, class B>
std::conditional_t<(std::is_same_v<A, B> || ...), types<A...>, types<A..., B>>
operator|(types<A...>, types<B>);
template <class... Types> using distinct = decltype((types<>() | ... | types<Types>()));

} // namespace accord::fusion
