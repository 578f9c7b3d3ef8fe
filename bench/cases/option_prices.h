// Black and Scholes's price of n call options: a logarithm, a root, an exponential and two erfc.

#pragma once

#include "../bench.h"

static double *spot, *strike, *years, *price;

#pragma acc routine seq
static ON_BOTH_SIDES double callPrice(double spot, double strike, double years) {
  const double rate = 0.03, volatility = 0.25;
  double spread = volatility * sqrt(years);
  double d = (log(spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread;
  return 0.5 * (spot * erfc(-d * M_SQRT1_2) -
                strike * exp(-rate * years) * erfc((spread - d) * M_SQRT1_2));
}

static void setUp(int n) {
  spot = randomDoubles(n, 20, 80);
  strike = randomDoubles(n, 20, 80);
  years = randomDoubles(n, 0.2, 5);
  price = ALLOCATE(double, n);
}

static void check(int n, int steps) {
  FOR_SAMPLES(i, n, 100000) {
    expectNear(price[i], callPrice(spot[i], strike[i], years[i]), 1e-12);
  }
}
