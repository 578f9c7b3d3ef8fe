// The Cell, MultiAgg and Row templates on dense matrices agree with Eigen.
// LEVEL: -O1
// FLAGS: -isystem /usr/include/eigen3

#include "inputs/matrix_check.h"

#include <algorithm>
#include <array>

using namespace accord;

TEST(cellsWithBroadcasting) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(m, n), b = randomTwin(n, m), c = randomTwin(m, 1),
               r = randomTwin(1, n);
    const matrix<double> x(a), y(b);
    const matrix<double> got =
        select(x > 0, x % t(y), vector<double>(c)) + row_vector<double>(r) / 4;
    AGREE_WITHIN(got, (a > 0).select(a * flip(b), across(c, n)) + down(r, m) / 4, 1e-14);
  }
}

TEST(manyAggregatesInOnePass) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(m, n), b = randomTwin(m, n);
    const matrix<float> x(a), y(b);
    if (a.size() == 0)
      continue;
    const auto [total, least, stored] = evaluate(sum(x % y), min(x - y), x + y);
    AGREE(total, one((a * b).sum()));
    AGREE(least, one((a - b).minCoeff()));
    AGREE(stored, a + b);
  }
}

TEST(aggregatesOfColumns) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(std::max(m, 1), n);
    const matrix<float> x(a);
    const auto [means, greatest] = evaluate(mean(x, colwise), max(x, colwise));
    AGREE(means, a.colwise().mean());
    AGREE(greatest, a.colwise().maxCoeff());
  }
}

TEST(hessianTimesVector) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(m, n), b = randomTwin(n, 1), c = randomTwin(m, 1);
    const matrix<float> x(a);
    const vector<float> w(c);
    vector<float> v(b);
    const auto [total, scores] = evaluate(sum(x * v), x * v, into(v, t(x) * (w % (x * v))));
    AGREE(v, times(flip(a), c * times(a, b)));
    AGREE(scores, times(a, b));
    AGREE_WITHIN(total, one(times(a, b).sum()), 1e-4);
  }
}

TEST(softmaxInPlace) {
  for (const auto [m, n] : shapes()) {
    const Twin a = randomTwin(m, std::max(n, 1));
    matrix<double> x(a);
    x = softmax(x);
    AGREE_WITHIN(x, a.exp() / across(a.exp().rowwise().sum(), a.cols()), 1e-14);
  }
}

TEST(thinMatrixAndNearestCentres) {
  for (const auto [m, n] : shapes())
    for (const int k : {1, upTo(14), 70}) {
      const Twin a = randomTwin(m, n), b = randomTwin(k, n);
      const matrix<float> x(a), centres(b);
      const auto scores = x * t(centres);
      const auto [nearest, back] = evaluate(argmin(scores, rowwise), t(x) * (scores / 2));
      const Twin want = times(a, flip(b));
      Twin places(m, 1);
      for (long i = 0, place = 0; i < m; places(i++) = place)
        want.row(i).minCoeff(&place);
      AGREE_WITHIN(nearest, places, 0);
      AGREE(back, times(flip(a), want / 2));
    }
}

// So tall that each block of a GPU takes many tiles, with every way to share out the classes.
TEST(gradientOfSoftmax) {
  for (const auto [m, n, k] :
       {std::array{90001, 8, 3}, {20000, 37, 10}, {4000, 100, 21}, {700, 600, 6}, {300, 3, 50}}) {
    const Twin a = randomTwin(m, n), b = randomTwin(n, k) / 4;
    const matrix<double> x(a), weights(b);
    const Twin raised = times(a, b).exp();
    AGREE_WITHIN(eval(t(x) * softmax(x * weights)),
                 times(flip(a), raised / across(raised.rowwise().sum(), k)), 1e-12);
  }
}

TEST(placesInAVector) {
  for (const int size : {1, 33, 5000, 300001}) {
    const Twin a = randomTwin(size, 1);
    const vector<float> v(a);
    const auto [least, greatest] = evaluate(argmin(v), argmax(t(v)));
    // The values repeat, and the first must win.
    CHECK_EQUAL(least, std::min_element(a.data(), a.data() + size) - a.data());
    CHECK_EQUAL(greatest, std::max_element(a.data(), a.data() + size) - a.data());
  }
}

TEST(aCopyStaysOnTheCurrentQueue) {
  const queue own;
  const scope there(own);
  vector<float> original(1 << 21);
  original.fill(3);
  CHECK_EQUAL(vector<float>(original)((1 << 21) - 1), 3);
}

// OpenBLAS, cuBLAS or the tiled kernel, by the device.
TEST(plainProductsOfViews) {
  using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Twin a = randomTwin(70, 300), b = randomTwin(300, 450);
  RowMajor left = a.cast<float>();
  Eigen::MatrixXf right = b.cast<float>();
  RowMajor result = RowMajor::Zero(70, 451);
  [[maybe_unused]] float *l = left.data(), *r = right.data(), *to = result.data();
  if (separateMemory())
    REFUSED(static_cast<void>(view_of(left)), "view-of-host-memory");
#pragma acc data copyin(l[0 : a.size()], r[0 : b.size()]) copy(to[0 : 70 * 451])
  {
    auto target = view_of(result).block(0, 1, 70, 450);
    const auto assignment = into(target, view_of(left) * view_of(right));
    CHECK(plan_of(assignment).text.find("plain product") != std::string::npos);
    CHECK_EQUAL(plan_of(assignment).temporary_bytes, 0);
    evaluate(assignment);
  }
  Twin want = Twin::Zero(70, 451);
  want.rightCols(450) = times(a, b);
  agree(__LINE__, "result", result.cast<double>(), want, 2e-5);
}
