// A linear support vector machine with the squared hinge loss (an L2 SVM), trained by Newton's
// method. Conjugate gradients find each step, and read X once for each product with the Hessian.

#pragma once

#include <accord/matrix.hpp>

#include <limits>

template <class Matrix> class Svm {
public:
  /// Each label is 1 or -1.
  Svm(const Matrix &x, const accord::vector<float> &labels)
      : w(x.cols()), x(x), y(labels), step(x.cols()) {}

  void iterate() {
    const auto slack = max(1 - y % (x * w), 0);
    const auto [misses] =
        evaluate(sum_of_squares(slack), into(isActive, slack > 0), into(rest, t(x) * (y % slack)));
    last = (misses + (lambda * w.squaredNorm())) / 2;
    if (last > best) {
      // The last step went too far, so take half of it back.
      step = 0.5F * step;
      w -= step;
      return;
    }
    best = last;

    constexpr float tiny = std::numeric_limits<float>::min();
    evaluate(into(rest, rest - lambda * w), into(direction, rest - lambda * w), into(step, 0 * w),
             into(size, sum_of_squares(rest - lambda * w)));
    for (int turn = 0; turn < turns; ++turn) {
      bent = t(x) * (isActive % (x * direction));
      const auto curved = bent + lambda * direction;
      const auto length = size / (dot(direction, curved) + tiny);
      const auto next = rest - length * curved;
      evaluate(into(step, step + length * direction), into(nextRest, next),
               into(nextSize, sum_of_squares(next)));
      direction = nextRest + nextSize / (size + tiny) * direction;
      swap(rest, nextRest);
      swap(size, nextSize);
    }
    w += step;
  }

  /// What the last iteration started from.
  float loss() const { return last; }

  float accuracy() const { return mean(y % (x * w) > 0); }

  accord::vector<float> w;

private:
  static constexpr float lambda = 1;
  static constexpr int turns = 6;

  const Matrix &x;
  const accord::vector<float> &y;
  accord::vector<float> step, isActive, rest, nextRest, direction, bent;
  accord::scalar<float> size, nextSize;
  float last = 0, best = std::numeric_limits<float>::infinity();
};
