// A few loops over boxes of three arrays, repeated. Each writes one array or two at its own cell, and
// reads the others nearby. The arrays may change places, and other work may come between the steps.

#include "random_steps.h"

#include "random_sequences.h"

#include <algorithm>

namespace {

class StepWriter {
public:
  explicit StepWriter(Random &random) : random(random) {}

  std::string write() {
    element = random.among({"unsigned char", "unsigned short", "unsigned", "float", "double"});
    rows = random.chance(60) ? random.among({9, 70, 140}) : 0;
    const auto columns = rows != 0 ? random.among<int64_t>({11, 67, 200})
                                   : random.among<int64_t>({11, 700, capacity});
    pitch = random.chance(30) ? join({columns}) : "n";
    isOneConstruct = random.chance(50);
    const std::string sections =
        join({"(a[0:", capacity, "], b[0:", capacity, "], c[0:", capacity, "])"});
    body = join({"  ",
                 element,
                 " *a = buffer, *b = a + ",
                 capacity,
                 ", *c = b + ",
                 capacity,
                 ";\n  for (int k = 0; k < ",
                 3 * capacity,
                 "; k++)\n    a[k] = k * 37 % 101;\n",
                 "  int n = zero + ",
                 columns,
                 ", m = zero + ",
                 rows,
                 ";\n#pragma acc data copy",
                 sections,
                 "\n",
                 isOneConstruct ? "#pragma acc kernels\n" : "",
                 "  for (int t = 0; t < zero + ",
                 random.between(13, 60),
                 "; t++) {\n"});
    for (int64_t left = random.between(1, 3); left > 0; left--)
      writeLoop();
    if (random.chance(60))
      body +=
          join({"    ", element, " *old = a;\n",
                random.chance(40) ? join({"    if (t != ", random.between(14, 30), ")\n  "}) : "",
                random.among({"    a = b, b = old;\n", "    a = c, c = b, b = old;\n"})});
    if (!isOneConstruct && random.chance(20))
      body += "    if (t == 29) {\n#pragma acc serial\n      a[5] = b[7];\n    }\n";
    return body + "  }\n";
  }

private:
  std::string at(int64_t down, int64_t across) const {
    return rows != 0 ? join({"[(i + ", down, ") * ", pitch, " + j + ", across, "]"})
                     : join({"[j + ", down + across, "]"});
  }

  std::string read(const std::vector<std::string> &written) {
    const std::string array = random.among({"a", "b", "c"});
    if (std::ranges::count(written, array) != 0 || random.chance(35))
      return "(U)" + array + at(0, 0);
    if (random.chance(4))
      return "(U)" + array + "[j % 5]";
    const int64_t down = random.between(-1, 1);
    return "(U)" + array + at(down, random.between(-1, 1));
  }

  /// Columns may start at 0 and end at n, so that their neighbours lie in other rows.
  void writeLoop() {
    std::vector<std::string> written = {random.among({"a", "b", "b", "c"})};
    if (written.front() != "c" && random.chance(25))
      written.emplace_back("c");
    const auto edge = [&](int64_t least) {
      return random.chance(75) ? 2 : random.between(least, 4);
    };
    body += join({isOneConstruct ? "#pragma acc loop independent" : "#pragma acc parallel loop",
                  rows != 0 ? " collapse(2)\n" : "\n"});
    if (rows != 0)
      body += join({"    for (int i = ", edge(2), "; i < m - ", edge(2), "; i++)\n"});
    const int64_t least = rows != 0 ? 0 : 2;
    body += join({"    for (int j = ", edge(least), "; j < n - ", edge(least), "; j++) {\n"});
    for (const std::string &array : written)
      body +=
          join({"      ", random.chance(15) ? "if (j % 3 != 0) " : "", array, at(0, 0), " = (",
                element, ")((", read(written), " * 3 + ", read(written),
                random.chance(30) ? " + j" : "", random.chance(4) ? " + t" : "", ") % 199);\n"});
    body += "    }\n";
  }

  Random &random;
  std::string element, pitch, body;
  int rows = 0;
  bool isOneConstruct = false;
};

} // namespace

std::string writeSteps(Random &random) { return StepWriter(random).write(); }
