// What is known on the host while formulas are turned into passes.

#pragma once

#include <accord/matrix/plain_product.hpp>
#include <accord/matrix/storage.hpp>

#include <cstdarg>
#include <cstdio>
#include <string>

namespace accord {

/// How formulas would be evaluated on the current device. Bytes are of the device's main memory.
struct explanation {
  /// Over the data. A plain product counts as one.
  int passes = 0;
  std::size_t bytes_read = 0, bytes_written = 0;
  /// All that is allocated besides the results.
  std::size_t temporary_bytes = 0;
  std::string text;
};

namespace fusion {

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks its format
[[gnu::cold, gnu::format(printf, 2, 3)]] inline void append(std::string &text, const char *format,
                                                            ...) {
  accord_catch_up(); // Or else the compiler waits before each call that might get here.
  char line[256];
  std::va_list values;
  va_start(values, format);
  std::vsnprintf(line, sizeof line, format, values);
  va_end(values);
  text += line;
}

/// One evaluation, which may take several passes.
class plan {
public:
  /// With a `report`, nothing is computed.
  explicit plan(explanation *report = nullptr) : report(report) {}

  /// What an earlier pass has computed, or null.
  [[nodiscard]] const counted<array> *find(const key &name) const {
    for (const temporary &each : temporaries_)
      if (each.name == name)
        return &each.cells;
    return nullptr;
  }
  template <class T, class Layout> counted<array> add_temporary(key name, extents shape) {
    counted<array> cells(allocate<T, Layout>(shape));
    temporaries_.push_back({std::move(name), cells});
    return cells;
  }
  template <class T, class Layout> array allocate(extents shape) {
    array made = allocate_array<T, Layout>(shape, scratch);
    if (report != nullptr)
      report->temporary_bytes += made.bytes();
    return made;
  }

  /// The places of two sparse matrices together, if an earlier part of a formula needed them.
  [[nodiscard]] const counted<pattern> *find_union(const counted<pattern> &first,
                                                   const counted<pattern> &second) const {
    for (const united &each : unions_)
      if (each.first == first.get() && each.second == second.get())
        return &each.both;
    return nullptr;
  }
  counted<pattern> add_union(const counted<pattern> &first, const counted<pattern> &second,
                             counted<pattern> both) {
    if (report != nullptr) {
      const auto bytes = [](const pattern &of) { return of.offsets.bytes() + of.columns.bytes(); };
      append(report->text, "pass %d: places of two sparse matrices, merged into %td\n",
             ++report->passes, both->entries());
      count_bytes(2 * (bytes(*first) + bytes(*second)), bytes(*both));
      report->temporary_bytes += bytes(*both);
    }
    unions_.push_back({first.get(), second.get(), both});
    return both;
  }

  [[nodiscard]] const char *blas() const {
    const char *name = nullptr;
    detail::check(accord_matrix_blas(&name));
    return name;
  }

  /// Whether a product does better by itself than fused. It pairs each of `rows` rows with a
  /// matrix of `other`, which a fused pass must keep on the chip.
  template <class T> [[nodiscard]] bool prefers_plain(index rows, extents other) const {
    const index size = other.rows * other.cols;
    if (!std::is_floating_point_v<T> || size == 0 || rows < divide_up<index>(1 << 18, size) ||
        larger(rows, larger(other.rows, other.cols)) > INT_MAX)
      return false;
    return size * index{sizeof(T)} > (is_cpu ? 512 : 64) * kibibyte ||
           (lesser(other.rows, other.cols) > thin() && blas() != nullptr);
  }
  /// Up to this width, a product waits for memory more than for arithmetic.
  [[nodiscard]] index thin() const { return is_cpu ? 16 : 32; }

  template <class T>
  void multiply(extents shape, index depth, accord_matrix_cells left, accord_matrix_cells right,
                accord_matrix_cells result) {
    const accord_matrix_product product{
        shape.rows, shape.cols, depth, left, right, result, std::is_same_v<T, double> ? 1 : 0};
    const char *library = blas();
    if (report != nullptr) {
      append(report->text, "pass %d: plain product of %td x %td and %td x %td, by %s\n",
             ++report->passes, shape.rows, depth, depth, shape.cols,
             library != nullptr ? library : "Accord's tiled kernel");
      count_bytes((shape.rows + shape.cols) * depth * sizeof(T),
                  shape.rows * shape.cols * sizeof(T));
    } else if (library != nullptr) {
      detail::check(accord_matrix_multiply(&product));
    } else if constexpr (std::is_floating_point_v<T>) {
      tiled_product<T>(product).start(is_cpu);
    }
  }

  [[gnu::cold]] void count_bytes(std::size_t read, std::size_t written) const {
    append(report->text, "  reads %zu bytes and writes %zu\n", read, written);
    report->bytes_read += read;
    report->bytes_written += written;
  }

  explanation *report;
  accord::device device = accord::device::current();
  const accord_device_info &info = device.info();
  /// The stand-in GPU of -fsanitize=openacc runs the CPU's code too.
  bool is_cpu = info.type != acc_device_opencl && info.architecture == 0;

private:
  struct temporary {
    key name;
    counted<array> cells;
  };

  struct united {
    const pattern *first, *second;
    counted<pattern> both;
  };

  std::vector<temporary> temporaries_;
  std::vector<united> unions_;
};

} // namespace fusion
} // namespace accord
