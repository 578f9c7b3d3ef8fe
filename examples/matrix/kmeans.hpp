// Lloyd's k-means. One reading of X finds each row's nearest centre and the sums for the new ones.

#pragma once

#include <accord/matrix.hpp>

#include <utility>

template <class Matrix> class KMeans {
public:
  /// `first` has a row for each centre.
  KMeans(const Matrix &x, accord::matrix<float> first)
      : centres(std::move(first)), x(x), lengths(sum_of_squares(x)) {}

  void iterate() {
    using accord::colwise, accord::rowwise;
    // A row's own length is the same for every centre, so it is left out.
    const auto distances = t(sum_of_squares(centres, rowwise)) - 2 * (x * t(centres));
    const auto belongs =
        accord::cast<float>(argmin(distances, rowwise) == t(accord::arange(centres.rows())));
    evaluate(into(nearest, sum(min(distances, rowwise))), into(sums, t(t(x) * belongs)),
             into(members, t(sum(belongs, colwise))));
    centres = select(members > 0, sums / members, centres);
  }

  /// The mean squared distance to the centres that the last iteration started from.
  float loss() const { return (lengths + nearest(0, 0)) / static_cast<float>(x.rows()); }

  accord::matrix<float> centres;
  accord::vector<float> members;

private:
  const Matrix &x;
  float lengths;
  accord::scalar<float> nearest;
  accord::matrix<float> sums;
};
