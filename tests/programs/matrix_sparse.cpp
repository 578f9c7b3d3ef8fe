// The four templates on sparse matrices agree with Eigen.
// LEVEL: -O1
// FLAGS: -isystem /usr/include/eigen3

#include "inputs/matrix_check.h"

using namespace accord;

static Twin twinOfEntries(const sparse_matrix<float> &got) {
  Twin twin = Twin::Zero(got.rows(), got.cols());
  for (const auto [i, j, value] : got.to_triplets())
    twin(i, j) = value;
  return twin;
}

TEST(cellsAndAggregates) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(m, n, upTo(4) / 4.0), b = randomTwin(m, n);
    const sparse_matrix<float> s = sparseOf<float>(a);
    const matrix<float> y(b);
    const auto [total, columns, cells] = evaluate(sum(s % y), sum(s, colwise), s % y);
    AGREE(total, one((a * b).sum()));
    AGREE(columns, a.colwise().sum());
    AGREE(cells, a * b);
  }
}

TEST(zerosCountUnlessTheFormulaKeepsThem) {
  for (const auto [m, n] : shapes())
    for (const double shift : {0, 2}) {
      const Twin a = randomTwin(m, std::max(n, 1), 0.6).abs();
      const vector<double> least = min(sparseOf<double>(a) + shift, rowwise);
      AGREE_WITHIN(least, a.rowwise().minCoeff() + shift, 0);
    }
}

TEST(twoPatternsAreMerged) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(m, n, (upTo(3) - 1) / 8.0), b = randomTwin(m, n, 0.2);
    const sparse_matrix<float> difference = sparseOf<float>(a) - 2 * sparseOf<float>(b);
    agree(__LINE__, "difference", twinOfEntries(difference), a - 2 * b, 0);
    CHECK_EQUAL(difference.entries(), (a != 0 || b != 0).count());
  }
}

TEST(productsInDouble) {
  for (const int k : {3, 8}) {
    const Twin a = randomTwin(300, 70, 0.2), b = randomTwin(70, k);
    const sparse_matrix<double> s = sparseOf<double>(a);
    AGREE_WITHIN(eval(t(s) * (s * matrix<double>(b))), times(flip(a), times(a, b)), 1e-14);
  }
}

TEST(hessianTimesVector) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(m, n, 0.3), b = randomTwin(n, 1), c = randomTwin(m, 1);
    const sparse_matrix<float> s = sparseOf<float>(a);
    const vector<float> got = t(s) * (vector<float>(c) % (s * vector<float>(b)));
    AGREE(got, times(flip(a), c * times(a, b)));
  }
}

TEST(outerProductAtTheEntries) {
  for (const auto [m, n] : shapes())
    for (const int k : {0, upTo(11), 12, 36, 131}) {
      const Twin a = randomTwin(m, n, 0.1), b = randomTwin(m, k), c = randomTwin(n, k);
      const sparse_matrix<float> s = sparseOf<float>(a);
      const matrix<float> u(b), v(c);
      const auto sampled = s % (u * t(v));
      sparse_matrix<float> kept;
      const auto [total, right, left] =
          evaluate(sum_of_squares(sampled), sampled * v, t(sampled) * u, into(kept, sampled));

      const Twin want = a * times(b, flip(c));
      AGREE(total, one(want.square().sum()));
      AGREE(right, times(want, c));
      AGREE(left, times(flip(want), b));
      agree(__LINE__, "kept", twinOfEntries(kept), want, 2e-5);
      CHECK_EQUAL(kept.entries(), s.entries());
    }
}
