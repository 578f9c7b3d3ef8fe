// logistic [ROWS.mtx LABELS.mtx]: tells any number of classes apart.
//
//   accord-c++ -O2 logistic.cpp -lcholmod -o logistic

#include "logistic.hpp"
#include "data.hpp"

int main(int argc, char **argv) {
  return runExample(argc, argv, [](const auto &arguments) {
    const Sample sample = sampleFrom(arguments, 5);
    const accord::vector<int> labels(sample.labels);
    sample.x.onDevice([&](const auto &x) {
      Logistic model(x, labels, sample.classes);
      for (int i = 0; i <= 100; i++) {
        model.iterate();
        if (i % 25 == 0)
          std::printf("Iteration %d: loss %.4g\n", i, model.loss());
      }
      std::printf("Accuracy: %.3f\n", model.accuracy());
    });
  });
}
