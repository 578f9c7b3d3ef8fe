#include "../twin.cuh"
#include "mandelbrot.h"

__global__ void draw(int n, unsigned char *__restrict__ picture, double pitch) {
  int column = threadNumber(), row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < n && column < n)
    picture[row * n + column] = escapeTime(row, column, pitch);
}

static void benchmark(int n, int steps) {
  DeviceArray<unsigned char> result(n * n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      draw<<<dim3(blocksFor(n, 16), blocksFor(n, 8)), dim3(16, 8)>>>(n, result, 2.5 / n);
    result.download(picture);
  }
}
