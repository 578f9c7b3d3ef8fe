// Compares the runtime's own declarations of the drivers with their makers' headers.

#include "runtime/devices/cuda/cuda_api.h"
#include "runtime/devices/opencl/opencl_api.h"

#include <gtest/gtest.h>

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif
#if __has_include(<CL/cl_ext.h>)
#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl_ext.h>
#endif

namespace {

/// All that the calling convention knows of a type. A pointer to data counts the data's size too.
template <class T> std::string passedAs() {
  if constexpr (std::is_void_v<T>) {
    return "void ";
  } else {
    using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;
    if constexpr (std::is_pointer_v<T> && std::is_scalar_v<Pointee>)
      return "pointer to " + std::to_string(sizeof(Pointee)) + " ";
    else
      return std::to_string(sizeof(T)) + " ";
  }
}

template <class Returned, class... Parameters> std::string shapeOf(Returned (*)(Parameters...)) {
  return (passedAs<Returned>() + ... + passedAs<Parameters>());
}

#define SAME_VALUE(name, theirs, value)                                                            \
  EXPECT_EQ(int64_t{name}, static_cast<int64_t>(theirs)) << #theirs;
#define SAME_SHAPE(name, symbol, type)                                                             \
  EXPECT_EQ(shapeOf(Api().name.unchecked), shapeOf(decltype(&(symbol)){})) << #symbol;

TEST(VendorHeaders, AgreeOnCuda) {
#ifdef CUDA_VERSION
  using namespace accord::runtime::cuda;
  ACCORD_CUDA_CONSTANTS(SAME_VALUE)
  ACCORD_CUDA_FUNCTIONS(SAME_SHAPE)
  ACCORD_CUDA_GRAPH_FUNCTIONS(SAME_SHAPE)
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, attributeCount), offsetof(CUlaunchConfig, numAttrs));
  EXPECT_EQ(sizeof(Copy2d), sizeof(CUDA_MEMCPY2D));
  EXPECT_EQ(offsetof(Copy2d, from.host), offsetof(CUDA_MEMCPY2D, srcHost));
  EXPECT_EQ(offsetof(Copy2d, from.pitch), offsetof(CUDA_MEMCPY2D, srcPitch));
  EXPECT_EQ(offsetof(Copy2d, to.memoryType), offsetof(CUDA_MEMCPY2D, dstMemoryType));
  EXPECT_EQ(offsetof(Copy2d, to.device), offsetof(CUDA_MEMCPY2D, dstDevice));
  EXPECT_EQ(offsetof(Copy2d, widthBytes), offsetof(CUDA_MEMCPY2D, WidthInBytes));
#else
  GTEST_SKIP() << "cuda.h is not installed";
#endif
}

TEST(VendorHeaders, AgreeOnOpenCl) {
#ifdef CL_VERSION_2_1
  using namespace accord::runtime::opencl;
  ACCORD_OPENCL_CONSTANTS(SAME_VALUE)
  ACCORD_OPENCL_FUNCTIONS(SAME_SHAPE)
#else
  GTEST_SKIP() << "CL/cl.h is not installed";
#endif
}

} // namespace
