// kmeans [ROWS.mtx [CENTRES]]: sorts rows into groups.
//
//   accord-c++ -O2 kmeans.cpp -lcholmod -o kmeans

#include "kmeans.hpp"
#include "data.hpp"

/// The first rows.
static accord::matrix<float> firstCentres(const Table &x, int count) {
  Table first{count, x.cols, false, {}};
  for (const auto &entry : x.entries)
    if (entry.row < count)
      first.entries.push_back(entry);
  return {first.rows, first.cols, first.cells()};
}

int main(int argc, char **argv) {
  return runExample(argc, argv, [](const auto &arguments) {
    const Table table = arguments.empty() ? randomSample(5).x : readTable(arguments[0]);
    const int count = countFrom(arguments, 5, table.rows);
    table.onDevice([&](const auto &x) {
      KMeans model(x, firstCentres(table, count));
      for (int i = 0; i <= 20; i++) {
        model.iterate();
        if (i % 5 == 0)
          std::printf("Iteration %d: mean squared distance %.4g\n", i, model.loss());
      }
      std::printf("Members:");
      for (const float members : model.members.to_vector())
        std::printf(" %.0f", members);
      std::printf("\n");
    });
  });
}
