// Adam: gradient descent with momentum, in which each weight's step suits the size of its
// gradients.

#pragma once

#include <accord/matrix.hpp>

#include <cmath>

class Adam {
public:
  Adam(const accord::matrix<float> &weights, float rate)
      : rate(rate), speed(weights.rows(), weights.cols()), spread(weights.rows(), weights.cols()) {}

  template <class Gradient> void descend(accord::matrix<float> &weights, const Gradient &gradient) {
    speedBias *= 0.9F;
    spreadBias *= 0.999F;
    const float length = rate * std::sqrt(1 - spreadBias) / (1 - speedBias);
    evaluate(into(speed, 0.9F * speed + 0.1F * gradient),
             into(spread, 0.999F * spread + 0.001F * square(gradient)));
    weights -= length * speed / (sqrt(spread) + 1e-8F);
  }

private:
  float rate;
  accord::matrix<float> speed, spread;
  float speedBias = 1, spreadBias = 1;
};
