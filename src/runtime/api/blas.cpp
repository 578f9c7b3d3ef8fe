#include "runtime/api/blas.h"

#include "runtime/devices/cpu/threads.h"
#include "runtime/gpu/gpu_device.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

namespace accord::runtime::blas {
namespace {

/// As every BLAS takes it: in columns that start `pitch` apart, or the transpose of that.
struct Operand {
  Operand(const accord_matrix_cells &cells, int64_t rows, int64_t cols)
      : data(cells.data), isTransposed(cells.row_step != 1 || (cols > 1 && cells.col_step < rows)),
        pitch(isTransposed ? std::max(cells.row_step, cols) : std::max(cells.col_step, rows)) {}

  void *data;
  bool isTransposed;
  int pitch;
};

struct Call {
  explicit Call(const accord_matrix_product &product)
      : rows(product.rows), cols(product.cols), depth(product.depth),
        left(product.left, rows, depth), right(product.right, depth, cols),
        result(product.result, rows, cols) {
    if (!result.isTransposed)
      return;
    std::swap(rows, cols);
    std::swap(left, right);
    left.isTransposed = !left.isTransposed;
    right.isTransposed = !right.isTransposed;
  }

  int rows, cols, depth;
  Operand left, right, result;
};

class Cblas {
public:
  explicit Cblas(const char *file) : name(file), library(file) {
    library.lookUp("cblas_sgemm", floats);
    library.lookUp("cblas_dgemm", doubles);
    // Or else MKL opens an OpenMP library of its own, which ends the program on finding another.
    if (library.has("MKL_Get_Version"))
      cpu::shareOpenMp();
  }

  void multiply(const Call &call, bool isDouble) const {
    isDouble ? run(doubles, call) : run(floats, call);
  }

  const char *name;
  host::Library library;

private:
  template <class T>
  using Gemm = void(int order, int, int, int rows, int cols, int depth, T, void *, int, void *, int,
                    T, void *, int);

  template <class T> static void run(Gemm<T> *gemm, const Call &call) {
    constexpr int columnMajor = 102;
    const auto form = [](const Operand &operand) { return operand.isTransposed ? 112 : 111; };
    gemm(columnMajor, form(call.left), form(call.right), call.rows, call.cols, call.depth, 1,
         call.left.data, call.left.pitch, call.right.data, call.right.pitch, 0, call.result.data,
         call.result.pitch);
  }

  Gemm<float> *floats = nullptr;
  Gemm<double> *doubles = nullptr;
};

class Cublas {
public:
  explicit Cublas(const char *file) : name(file), library(file) {
    library.lookUp("cublasCreate_v2", create);
    library.lookUp("cublasSetStream_v2", setStream);
    library.lookUp("cublasGetStatusString", describe);
    library.lookUp("cublasSgemm_v2", floats);
    library.lookUp("cublasDgemm_v2", doubles);
  }

  /// The stream's context must be current.
  void multiply(const Device &device, Stream stream, const Call &call, bool isDouble) {
    const std::scoped_lock lock(mutex);
    void *&handle = handles[{&device, stream}];
    if (handle == nullptr)
      check(create(&handle));
    check(setStream(handle, stream));
    check(isDouble ? run(doubles, handle, call) : run(floats, handle, call));
  }

  const char *name;
  host::Library library;

private:
  template <class T>
  using Gemm = int(void *handle, int, int, int rows, int cols, int depth, const T *, void *, int,
                   void *, int, const T *, void *, int);

  template <class T> static int run(Gemm<T> *gemm, void *handle, const Call &call) {
    const T one = 1;
    const T zero = 0;
    return gemm(handle, call.left.isTransposed, call.right.isTransposed, call.rows, call.cols,
                call.depth, &one, call.left.data, call.left.pitch, call.right.data,
                call.right.pitch, &zero, call.result.data, call.result.pitch);
  }

  void check(int status) const {
    if (status != 0)
      fail(Id::CublasFailed, describe(status));
  }

  int (*create)(void **handle) = nullptr;
  int (*setStream)(void *handle, Stream stream) = nullptr;
  const char *(*describe)(int status) = nullptr;
  Gemm<float> *floats = nullptr;
  Gemm<double> *doubles = nullptr;
  std::mutex mutex;
  /// A handle has one workspace, which two streams must not share.
  std::map<std::pair<const Device *, Stream>, void *> handles;
};

/// It lasts as long as the program, whose static destructors may still multiply.
template <class Blas> Blas *firstOf(std::initializer_list<const char *> files) {
  if (settings().blas == "none")
    return nullptr;
  for (const char *file : files)
    if (auto found = std::make_unique<Blas>(file); found->library.problem().empty())
      return found.release();
  return nullptr;
}

Cblas *cblas() {
  static Cblas *const found = [] {
    const std::string &chosen = settings().blas;
    if (chosen.empty() || chosen == "none")
      return firstOf<Cblas>(
          {"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so", "libopenblas.so.0"});
    auto named = std::make_unique<Cblas>(chosen.c_str());
    if (!named->library.problem().empty())
      fail(Id::BlasUnusable, chosen, named->library.problem());
    return named.release();
  }();
  return found;
}

/// CUDA 13 has dropped the GPUs before sm_75.
Cublas *cublas(const Device &device) {
  static auto *const newest = firstOf<Cublas>({"libcublas.so.13", "libcublas.so.12"});
  if (device.properties.architecture >= 75)
    return newest;
  static auto *const older = firstOf<Cublas>({"libcublas.so.12"});
  return older;
}

} // namespace

const char *nameFor(const Device &device) {
  if (device.properties.architecture != 0)
    return cublas(device) != nullptr ? cublas(device)->name : nullptr;
  return device.properties.sharesMemory && cblas() != nullptr ? cblas()->name : nullptr;
}

void multiply(Device &device, QueueNumber queue, const accord_matrix_product &product) {
  if (nameFor(device) == nullptr)
    fail(Id::BadArgument, "the device has no BLAS");
  const Call call(product);
  if (device.properties.sharesMemory)
    return cblas()->multiply(call, product.is_double != 0);
  static_cast<GpuDevice &>(device).use([&](Context &context, Lock &) {
    Queue &own = context.queues[queue];
    context.queues.submit(own, {.kind = Event::Launch, .name = "cuBLAS"}, [&] {
      context.queues.driver.flush();
      cublas(device)->multiply(device, own.stream, call, product.is_double != 0);
    });
  });
}

} // namespace accord::runtime::blas
