// The first iterations of the example algorithms, in Accord.

#include "../../examples/matrix/factorization.hpp"
#include "../../examples/matrix/kmeans.hpp"
#include "../../examples/matrix/logistic.hpp"
#include "../../examples/matrix/svm.hpp"
#include "inputs.h"

using namespace accord;

constexpr int iterations = 3;

template <class Model> static float numberToCheck(const Model &model) { return model.loss(); }
static float numberToCheck(const Factorization &model) { return model.u(0, 0) + model.v(0, 0); }

template <class Make> static void train(const Case &of, const Make &make) {
  const auto prepare = [&] {
    auto model = make();
    wait();
    return model;
  };
  measure(of, "accord", iterations, prepare, [](auto &model) {
    for (int i = 0; i < iterations; i++)
      model.iterate();
    wait();
    return [&] { return numberToCheck(model); };
  });
}

static void dense(const Case &of) {
  const auto x = randomMatrix(of.rows, of.cols, 1, -0.5F);
  // The first column tells much about the label.
  const vector<float> hint = (x.col(0) + 0.5F + randomVector(of.rows, 2)) / 2;
  if (of.work == "svm") {
    const vector<float> labels = select(hint > 0.5F, 1, -1);
    train(of, [&] { return Svm(x, labels); });
  } else if (of.work == "logistic") {
    const vector<int> labels = hint * of.depth;
    train(of, [&] { return Logistic(x, labels, static_cast<int>(of.depth)); });
  } else {
    train(of, [&] { return KMeans(x, randomMatrix(of.depth, of.cols, 1, -0.5F)); });
  }
}

int main() {
  for (Case of; of.read();)
    if (of.work == "factorization") {
      const sparse_matrix<float> x = randomSparse(of);
      train(of, [&] {
        return Factorization(x, randomMatrix(of.rows, of.depth, 2, -0.5F),
                             randomMatrix(of.cols, of.depth, 3, -0.5F));
      });
    } else if (of.group == "algorithms") {
      dense(of);
    }
}
