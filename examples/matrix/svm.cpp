// svm [ROWS.mtx LABELS.mtx]: tells two classes apart.
//
//   accord-c++ -O2 svm.cpp -lcholmod -o svm

#include "svm.hpp"
#include "data.hpp"

int main(int argc, char **argv) {
  return runExample(argc, argv, [](const auto &arguments) {
    const Sample sample = sampleFrom(arguments, 2);
    if (sample.classes != 2)
      throw std::runtime_error("the labels must be of 2 kinds, not " +
                               std::to_string(sample.classes));
    std::vector<float> signs;
    signs.reserve(sample.labels.size());
    for (const int label : sample.labels)
      signs.push_back(label == 0 ? -1 : 1);
    const accord::vector<float> labels(signs);

    sample.x.onDevice([&](const auto &x) {
      Svm model(x, labels);
      for (int i = 0; i <= 20; i++) {
        model.iterate();
        if (i % 5 == 0)
          std::printf("Iteration %d: loss %.4g\n", i, model.loss());
      }
      std::printf("Accuracy: %.3f\n", model.accuracy());
    });
  });
}
