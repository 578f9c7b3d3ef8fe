// Multinomial logistic regression. The scores, their softmax, the loss and the gradient all come
// from one reading of X, and nothing is stored for each of its rows.

#pragma once

#include "adam.hpp"

template <class Matrix> class Logistic {
public:
  /// The labels are from 0 to below `classes`.
  Logistic(const Matrix &x, const accord::vector<int> &labels, int classes)
      : weights(classes, x.cols()), x(x), labels(labels), adam(weights, 0.05F) {}

  void iterate() {
    const auto scores = x * t(weights);
    const auto truth = labels == t(accord::arange(weights.rows()));
    evaluate(into(meanLoss, mean(logsumexp(scores) - sum(scores % truth, accord::rowwise))),
             into(gradient, t(t(x) * (softmax(scores) - truth))));
    adam.descend(weights, gradient + lambda * weights);
  }

  /// The mean that the last iteration started from. Only this makes the host wait for the device.
  float loss() const { return meanLoss(0, 0); }

  double accuracy() const { return mean(argmax(x * t(weights), accord::rowwise) == labels); }

  /// A row for each class.
  accord::matrix<float> weights;

private:
  static constexpr float lambda = 1;

  const Matrix &x;
  const accord::vector<int> &labels;
  accord::matrix<float> gradient;
  accord::scalar<float> meanLoss;
  Adam adam;
};
