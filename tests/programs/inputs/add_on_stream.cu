__global__ void add(int *values, int n, int amount) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    values[i] += amount;
}

extern "C" void addOnStream(int *values, int n, int amount, void *stream) {
  add<<<(n + 255) / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(values, n, amount);
}

extern "C" int *allocateWithCuda(int n) {
  int *values = nullptr;
  cudaMalloc(&values, n * sizeof *values);
  return values;
}
