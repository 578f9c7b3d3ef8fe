#include "../twin.cuh"
#include "option_prices.h"

__global__ void priceAll(int n, const double *__restrict__ spot, const double *__restrict__ strike,
                         const double *__restrict__ years, double *__restrict__ price) {
  int i = threadNumber();
  if (i < n)
    price[i] = callPrice(spot[i], strike[i], years[i]);
}

static void benchmark(int n, int steps) {
  DeviceArray<double> spots(spot, n), strikes(strike, n), terms(years, n), prices(n);
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      priceAll<<<blocksFor(n), blockSize>>>(n, spots, strikes, terms, prices);
    prices.download(price);
  }
}
