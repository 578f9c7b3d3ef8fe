// Sharing memory and streams with an object from nvcc, and with cuBLAS.
// REQUIRES: nvcc
// BEFORE: nvcc -c $INPUTS/add_on_stream.cu; cuda=$(dirname $(realpath $(command -v nvcc)))/../lib64
// FLAGS: add_on_stream.o -L$cuda -Wl,-rpath,$cuda -lcudart -lcublas
// DEVICES: nvidia

#include "check.h"

// NOLINTBEGIN(readability-identifier-naming): cuBLAS's own, declared here so lint needs no toolkit
extern "C" {
int cublasCreate_v2(void **handle);
int cublasDestroy_v2(void *handle);
int cublasSetStream_v2(void *handle, void *stream);
int cublasDscal_v2(void *handle, int n, const double *factor, double *x, int stride);
// NOLINTEND(readability-identifier-naming)

void addOnStream(int *values, int n, int amount, void *stream);
int *allocateWithCuda(int n);
}

constexpr int n = 100000;

TEST(cudaKernelBetweenTwoRegionsOnAQueue) {
  int *a = ZEROS(int, n);
#pragma acc data copyout(a[0 : n])
  {
#pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++)
      a[i] = i;
#pragma acc host_data use_device(a)
    addOnStream(a, n, 5, acc_get_cuda_stream(1));
#pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++)
      a[i] *= 2;
#pragma acc wait(1)
  }
  CHECK_EACH(i, n, a[i], 2 * i + 10);
}

TEST(memoryFromCudaMalloc) {
  int *onDevice = allocateWithCuda(n), sum = 0;
#pragma acc parallel loop deviceptr(onDevice)
  for (int i = 0; i < n; i++)
    onDevice[i] = 1;
  addOnStream(onDevice, n, 2, acc_get_cuda_stream(acc_async_sync));
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += onDevice[i];
  CHECK_EQUAL(sum, 3 * n);
}

TEST(cublasOnTheSynchronousQueue) {
  double *x = ZEROS(double, n), factor = 3;
  void *handle = nullptr;
  CHECK_EQUAL(cublasCreate_v2(&handle), 0);
  cublasSetStream_v2(handle, acc_get_cuda_stream(acc_async_sync));
#pragma acc data copyout(x[0 : n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
      x[i] = i;
#pragma acc host_data use_device(x)
    CHECK_EQUAL(cublasDscal_v2(handle, n, &factor, x, 1), 0);
  }
  cublasDestroy_v2(handle);
  CHECK_EACH(i, n, x[i], 3 * i);
}
