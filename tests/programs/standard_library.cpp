// The C++ library in data clauses and in loop bodies.

#include "check.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

static std::vector<int> countingVector(int n) {
  std::vector<int> values(n);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(vectorInEachSpellingOfAClause) {
  std::vector<int> v = countingVector(700);
  const int *storage = v.data();
#pragma acc parallel loop copy(v.data()[0 : v.size()])
  for (size_t i = 0; i < v.size(); i++)
    v[i] += int(i);
#pragma acc parallel loop copy(v[100 : 50])
  for (int i = 100; i < 150; i++)
    v[i] = 0;
  CHECK(v.data() == storage);
  CHECK_EACH(i, 700, v[i], i >= 100 && i < 150 ? 0 : 2 * i);
}

TEST(vectorNamedWithoutItsElements) {
  std::vector<int> in = countingVector(700), scratch(700), out(700);
#pragma acc parallel loop copyin(in) create(scratch) copyout(out)
  for (int i = 0; i < 700; i++)
    out[i] = (scratch[i] = in[i]) + 1;
  CHECK_EACH(i, 700, out.at(i), i + 1);
}

TEST(vectorsWithNoClause) {
  const std::vector<int> in = countingVector(900);
  std::vector<double> out(900);
#pragma acc parallel loop
  for (size_t i = 0; i < in.size(); i++)
    out[i] = in.at(i) + in.back();
#pragma acc kernels
  for (double &x : out)
    x /= 2;
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (auto at = out.begin() + 1; at != out.end(); ++at)
    sum += *at;
  CHECK_EACH(i, 900, out[i], (i + 899) / 2.0);
  CHECK_EQUAL(sum, std::accumulate(out.begin() + 1, out.end(), 0.0));
}

TEST(vectorThatGrowsBetweenRegions) {
  std::vector<int> v;
  for (int round = 0; round < 5; round++) {
#pragma acc parallel loop
    for (int &x : v)
      x++;
    v.resize(v.size() + 1000);
  }
  CHECK_EACH(i, 5000, v[i], 4 - i / 1000);
}

struct Particles {
  std::vector<float> position = std::vector<float>(256, 1);
  std::vector<float> speed = std::vector<float>(256, 4);
  float timeStep = 0.25F;

  void advance(int steps) {
    size_t n = position.size();
#pragma acc data copyin(*this, speed[0 : n]) copy(position[0 : n])
    for (int step = 0; step < steps; step++) {
#pragma acc parallel loop
      for (size_t i = 0; i < n; i++)
        position[i] += timeStep * speed[i];
    }
  }
};

TEST(vectorsAsMembers) {
  Particles particles;
  particles.advance(3);
  CHECK_EACH(i, 256, particles.position[i], 4);
}

TEST(otherOwnersAndViews) {
  std::array<int, 40> fixed{};
  auto owned = std::make_unique<int[]>(40);
  std::vector<int> values = countingVector(50);
  std::span<const int> view = std::span(values).subspan(10);
  std::string text(40, 'a');
#pragma acc parallel loop
  for (size_t i = 0; i < view.size(); i++) {
    fixed[i] = view[i];
    owned[i] = -view[i];
    text[i] += char(i % 26);
  }
  CHECK_EACH(i, 40, fixed[i], i + 10);
  CHECK_EACH(i, 40, owned[i], -i - 10);
  CHECK_EACH(i, 40, text[i], 'a' + i % 26);
}

TEST(searchInAVector) {
  std::vector<int> edges = countingVector(100);
  int found[300];
#pragma acc parallel loop copyin(edges.data()[0 : 100]) copyout(found)
  for (int i = 0; i < 300; i++)
    found[i] = int(std::ranges::upper_bound(edges, i / 2) - edges.begin());
  CHECK_EACH(i, 300, found[i], std::min(i / 2 + 1, 100));
}

static int useAlgorithms(int seed) {
  std::array<int, 9> a, b;
  std::iota(a.begin(), a.end(), seed);
  std::ranges::transform(a, b.begin(), [](int x) { return x * x % 23; });
  std::ranges::reverse(b);
  std::ranges::make_heap(b);
  std::ranges::sort_heap(b);
  std::copy_n(b.begin(), 4, a.begin());
  std::swap(a[0], a[8]);
  auto [least, most] = std::ranges::minmax(a);
  std::optional<std::tuple<int, double>> maybe;
  if (seed % 2)
    maybe = {std::gcd(seed, 45), 2.0};
  return b[4] + most - least + std::clamp(seed, 5, 20) + std::accumulate(a.begin(), a.end(), 0) +
         (maybe ? std::get<0>(*maybe) : -1);
}

TEST(algorithmsOnLocalArrays) {
  int out[120];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 120; i++)
    out[i] = useAlgorithms(i);
  CHECK_EACH(i, 120, out[i], useAlgorithms(i));
}

TEST(vectorMadeInTheLoop) {
  int out[64];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 64; i++) {
    std::vector<int> local;
    for (int k = 0; k <= i; k++)
      local.push_back(k); // NOLINT(performance-inefficient-vector-operation): it is meant to grow
    out[i] = std::accumulate(local.begin(), local.end(), 0);
  }
  CHECK_EACH(i, 64, 2 * out[i], i * (i + 1));
}

static std::complex<double> wave(int i) {
  std::complex<double> z = std::polar(1 + std::sqrt(i), 0.1 * i);
  return std::exp(z / 10.0) * std::conj(z) / (z + 50.0) + std::sqrt(z) + std::abs(z) +
         std::pow(0.5, i % 4) + std::norm(z) + std::hypot(3, 4.0F) + std::pow(z, 2);
}

TEST(complexArithmeticAndReduction) {
  std::vector<std::complex<double>> out(80);
  std::complex<double> sum(1, 2);
  std::complex<float> turned = 3;
#pragma acc parallel loop reduction(+ : sum) reduction(* : turned)
  for (int i = 0; i < 80; i++) {
    out[i] = wave(i);
    sum += std::complex<double>(i, -1);
    turned *= std::complex<float>(0, i < 3 ? 1 : -1);
  }
  CHECK_EACH_NEAR(i, 80, std::abs(out[i] - wave(i)), 0, 1e-11);
  CHECK(sum == std::complex<double>(3161, -78));
  CHECK(turned == std::complex<float>(-3));
}
