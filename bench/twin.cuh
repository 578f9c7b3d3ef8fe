// What the CUDA twins share: device arrays, grid sizes and block reductions.

#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <utility>

inline void require(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  exit(1);
}

template <class T> class DeviceArray {
public:
  explicit DeviceArray(size_t count) : bytes(count * sizeof(T)) {
    require(cudaMalloc(&values, bytes));
    clear();
  }
  DeviceArray(const T *host, size_t count) : DeviceArray(count) { upload(host); }
  DeviceArray(const DeviceArray &) = delete;
  DeviceArray &operator=(const DeviceArray &) = delete;
  ~DeviceArray() { require(cudaFree(values)); }

  operator T *() const { return values; }
  void swap(DeviceArray &other) { std::swap(values, other.values); }
  void clear() { require(cudaMemsetAsync(values, 0, bytes)); }
  void upload(const T *host) { require(cudaMemcpy(values, host, bytes, cudaMemcpyHostToDevice)); }
  void copyFrom(const T *device) {
    require(cudaMemcpyAsync(values, device, bytes, cudaMemcpyDeviceToDevice));
  }
  void download(T *host) const {
    require(cudaGetLastError());
    require(cudaMemcpy(host, values, bytes, cudaMemcpyDeviceToHost));
  }
  /// For an array of one element.
  T read() const {
    T value;
    download(&value);
    return value;
  }

private:
  T *values = nullptr;
  size_t bytes;
};

constexpr int blockSize = 256;

inline unsigned blocksFor(long count, int perBlock = blockSize) {
  return (count + perBlock - 1) / perBlock;
}

/// For a kernel that strides over its data: no more blocks than the GPU holds at once.
inline unsigned residentBlocksFor(long count) {
  static const unsigned most = [] {
    int processors, threads;
    require(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    require(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    return processors * (threads / blockSize);
  }();
  return std::min(blocksFor(count), most);
}

__device__ inline int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int threadCount() { return gridDim.x * blockDim.x; }

struct Larger {
  template <class T> __device__ T operator()(T a, T b) const { return max(a, b); }
};

/// The result is valid in thread 0.
template <class T, class Operator> __device__ T reduceBlock(T value, Operator combine) {
  using Reduce = cub::BlockReduce<T, blockSize>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(value, combine);
}

template <class T> __device__ T sumBlock(T value) {
  return reduceBlock(value, cuda::std::plus<T>());
}

template <class T> __device__ void addBlockTo(T *total, T value) {
  T sum = sumBlock(value);
  if (threadIdx.x == 0)
    atomicAdd(total, sum);
}
