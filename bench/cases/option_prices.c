#include "option_prices.h"

static void priceAll(int n, const double *spot, const double *strike, const double *years,
                     double *price) {
#pragma omp parallel for
#pragma acc parallel loop present(spot[0 : n], strike[0 : n], years[0 : n], price[0 : n])
  for (int i = 0; i < n; i++)
    price[i] = callPrice(spot[i], strike[i], years[i]);
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(spot[0 : n], strike[0 : n], years[0 : n]) create(price[0 : n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      priceAll(n, spot, strike, years, price);
#pragma acc update self(price[0 : n])
  }
}
