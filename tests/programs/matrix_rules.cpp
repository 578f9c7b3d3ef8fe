// What formulas mean and how they are planned, which the host settles for every device.
// LEVEL: -O0
// FLAGS: -acc=multicore -isystem /usr/include/eigen3
// DEVICES: multicore

#include "inputs/matrix_check.h"

#include <Eigen/SparseCore>

using namespace accord;

using Values = std::vector<float>;
constexpr float infinity = INFINITY;

TEST(aTargetMayBeItsOwnOperand) {
  matrix<float> x = {{1, 2, 3}, {4, 5, 6}};
  x = t(x);
  CHECK(x.rows() == 3 && x.to_vector() == (Values{1, 4, 2, 5, 3, 6}));
  matrix<float> a = {{1, 2}, {3, 4}};
  const float *before = a.data();
  a = t(a);
  CHECK(a.data() == before && a.to_vector() == (Values{1, 3, 2, 4}));
  vector<float> v = {1, 10};
  v = a * v;
  CHECK(v.to_vector() == (Values{31, 42}));
  x.block(1, 0, 2, 2) = x.block(0, 0, 2, 2);
  CHECK(x.to_vector() == (Values{1, 4, 1, 4, 2, 5}));
  evaluate(into(x, a), into(a, x.block(0, 0, 2, 2)));
  CHECK(x.to_vector() == (Values{1, 3, 2, 4}) && a.to_vector() == (Values{1, 4, 1, 4}));
}

TEST(aFormulaKeepsItsMatricesAndSeesTheirChanges) {
  vector<float> v = {1, 2};
  const auto total = sum(v % vector<float>{10, 100});
  CHECK_EQUAL(total, 210);
  v = vector<float>{3, 4};
  CHECK_EQUAL(total, 430);
  v = vector<float>{1, 2, 3};
  REFUSED(static_cast<void>(eval(total)), "3 x 1 and 2 x 1");
}

TEST(partsFollowTheirMatrix) {
  matrix<float> a = {{1, 2}, {3, 4}};
  const auto product = dot(a.row(0), vector<float>{5, 6});
  CHECK_EQUAL(product, 17);
  a = matrix<float>{{1, 1}, {1, 1}};
  CHECK_EQUAL(product, 11);
}

TEST(wholeNumbersDoNotWrap) {
  CHECK_EQUAL(eval(sum(arange(100000) + (1L << 32))), 4999950000 + (100000L << 32));
}

TEST(mistakesAreRefused) {
  matrix<float> a(2, 3), b(4, 5);
  REFUSED(static_cast<void>(a + b), "2 x 3 and 4 x 5");
  REFUSED(static_cast<void>(a * b), "2 x 3 and 4 x 5");
  REFUSED(static_cast<void>(t(a) * vector<float>(3)), "3 x 2 and 3 x 1");
  REFUSED(a.block(0, 0, 2, 2) = b.block(0, 0, 2, 3), "2 x 2 and 2 x 3");
  REFUSED(static_cast<void>(a(2, 0)), "not inside a matrix of 2 x 3");
  REFUSED(matrix<float>(-1, 2), "cannot be -1 x 2");
  REFUSED(matrix<float>(1, 1L << 31), "at most 2147483647");
  REFUSED(matrix<float>(2, 2, Values(3)), "3 values");
  REFUSED(sparse_matrix<float>(2, 2, {{0, 2, 1}}), "(0, 2) is not inside");
  const int offsets[] = {0, 1, 3}, columns[] = {0, 1, 1};
  REFUSED(static_cast<void>(sparse_view(2, 2, 3, offsets, columns, Values(3).data())), "row 1");
}

TEST(emptyAndSpecialValuesAreAsInNumPy) {
  const auto aggregates = [](const vector<float> &v) { return evaluate(sum(v), prod(v), mean(v)); };
  const auto [total, product, middle] = aggregates({});
  CHECK(total == 0 && product == 1 && std::isnan(middle));
  Values many(5000, 1);
  many[7] = infinity;
  CHECK(aggregates(vector<float>(many)) == std::tuple(infinity, infinity, infinity));
  REFUSED(static_cast<void>(max(matrix<float>(3, 0), rowwise)), "max of nothing");

  const matrix<float> x = {
      {1, NAN, 3, NAN}, {-infinity, -infinity, -infinity, -infinity}, {1, 5, 5, 2}};
  const auto [top, place] = evaluate(max(x, rowwise), argmax(x, rowwise));
  CHECK(std::isnan(top(0)) && top(1) == -infinity && top(2) == 5);
  CHECK(place.to_vector() == (std::vector<int>{1, 0, 1}));
  CHECK_EQUAL(eval(argmin(x.row(0))), 1);
  REFUSED(static_cast<void>(argmin(vector<float>())), "argmin of nothing");
}

TEST(functionsOfCells) {
  const Twin a = (randomTwin(5, 7) + 2) / 4;
  const matrix<double> x(a);
  const double shift = 3;
  AGREE_WITHIN(eval(exp(x) + 2 * log(x) + 3 * sqrt(x) + 4 * pow(x, 1.5) + 5 * tanh(x) +
                    6 * sigmoid(x) + 7 * round(8 * x) + 8 * ((x > 0.4) & !(x >= 0.6)) +
                    cellwise([=](double u, double v) { return u * v + shift; }, x, -x)),
               a.exp() + 2 * a.log() + 3 * a.sqrt() + 4 * a.pow(1.5) + 5 * a.tanh() +
                   6 / (1 + (-a).exp()) + 7 * (8 * a).rint() +
                   8 * (a > 0.4 && a < 0.6).cast<double>() + shift - a * a,
               1e-13);
}

TEST(anAbsentEntryTimesAnythingIsZero) {
  const sparse_matrix<float> s(2, 2, {{0, 0, 1}, {1, 1, 0}, {0, 0, 1}});
  const matrix<float> y = {{3, NAN}, {infinity, infinity}};
  const Values got = eval(s % y + 1).to_vector();
  CHECK(got[0] == 7 && got[1] == 1 && got[2] == 1 && std::isnan(got[3]));
  const sparse_matrix<float> first(2, 2, {{0, 0, 1}}), second(2, 2, {{1, 0, 1}});
  CHECK_EQUAL(eval((first + second) * matrix<float>{{1, 1}, {infinity, 1}})(0, 0), 1);
}

TEST(sparseMatricesComeFromEigenAndTurn) {
  Eigen::SparseMatrix<float> host(2, 3);
  host.insert(1, 0) = 4;
  host.insert(0, 2) = 5;
  host.makeCompressed();
  const sparse_matrix<float> copied(host), viewed = view_of(host);
  for (const auto &entries : {copied.to_triplets(), viewed.to_triplets()})
    CHECK(entries.size() == 2 && entries[0].col == 2 && entries[0].value == 5 &&
          entries[1].row == 1);
  REFUSED(sparse_matrix<float>(copied + 1), "not known to be zero");
}

static int mentions(const explanation &plan, const char *words) {
  int count = 0;
  for (std::size_t at = 0; (at = plan.text.find(words, at)) != std::string::npos; at++)
    count++;
  return count;
}

TEST(aSharedPartIsComputedOnceAndNoOther) {
  const Twin a = randomTwin(5000, 30), b = randomTwin(30, 1), c = randomTwin(30, 1);
  const matrix<float> x(a);
  const vector<float> v(b), w(c);
  const explanation same = plan_of(t(x) * ((x * v) % (x * v)));
  CHECK(same.passes == 1 && mentions(same, "of each row") == 1);
  CHECK_EQUAL(same.bytes_read, 4 * (5000 * 30 + 30));
  CHECK(same.temporary_bytes < same.bytes_read / 10);
  AGREE(eval(t(x) * ((x * v) % (x * w))), times(flip(a), times(a, b) * times(a, c)));
}

TEST(aTargetIsCopiedOnlyIfAnotherFormulaReadsIt) {
  vector<float> a = {1, 2}, b = {10, 20};
  CHECK_EQUAL(plan_of(into(a, a + 1), into(b, b + 1)).passes, 1);
  evaluate(into(a, a + 1), into(b, b + a));
  CHECK(a.to_vector() == (Values{2, 3}) && b.to_vector() == (Values{11, 22}));
}

TEST(zerosAreSkippedOnlyWhenTheyStayZero) {
  const sparse_matrix<float> s(3, 3, {{0, 0, 2}});
  CHECK_EQUAL(mentions(plan_of(sum(s > 1)), "at its 1 entries"), 1);
  CHECK_EQUAL(mentions(plan_of(sum(s > -1)), "entries"), 0);
  CHECK(eval(sum(s > 1)) == 1 && eval(sum(s > -1)) == 9);
  const sparse_matrix<float> other(3, 3, {{0, 0, 1}, {2, 1, 4}});
  const explanation both = plan_of(sum(s + other), max(s + other));
  CHECK(mentions(both, "merged") == 1 && mentions(both, "at its 2 entries") == 2);
}

TEST(wideFactorsAreMultipliedApart) {
  const Twin a = randomTwin(3, 2000), b = randomTwin(2000, 70);
  const matrix<double> x(a), y(b);
  const auto formula = t(x) * (x * y + 1);
  CHECK_EQUAL(mentions(plan_of(formula), "plain product"), 2);
  AGREE_WITHIN(eval(formula), times(flip(a), times(a, b) + 1), 1e-13);
}

// Broadcasting makes the cells, so they take no memory.
TEST(aFloatSumOfABillionValuesIsAccurate) {
  const vector<float> tenths(Values(100000, 0.1F)), ones(Values(10000, 1));
  CHECK_NEAR(sum(tenths * t(ones)), 1e9 * 0.1F, 1e-5);
}
