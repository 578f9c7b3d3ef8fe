// Rows of loops, in one construct or in several with arithmetic on scalars between them. Each loop
// is free of races by itself, but may read what its neighbours write, at any distance.

#include "random_sequences.h"

namespace {

class SequenceWriter {
public:
  explicit SequenceWriter(Random &random) : random(random) {}

  std::string write() {
    element = random.among({"unsigned char", "unsigned", "unsigned long", "float", "double"});
    rows = random.chance(40) ? random.among({3, 17, 70}) : 0;
    const auto columns = random.among<int64_t>({2, 33, 257, rows != 0 ? 400 : capacity - 2});
    isOneConstruct = random.chance(30);
    const bool isPresent = isOneConstruct || random.chance(85);
    const std::string length = join({5 * span});
    // The last array may be a view of the first.
    const auto shift = random.among<int64_t>({0, 1, 7, 3 * span, 3 * span, 3 * span, 3 * span});
    body = join({"  U *results = buffer;\n  ",
                 element,
                 " *memory = (void *)(results + 4);\n  ",
                 element,
                 " *a = memory + ",
                 margin,
                 ", *b = a + ",
                 span,
                 ", *c = b + ",
                 span,
                 ", *d = a + ",
                 shift,
                 ", *total = a + ",
                 4 * span,
                 ";\n  for (int k = 0; k < ",
                 length,
                 "; k++)\n    memory[k] = k * 37 % 101;\n  int n = zero + ",
                 columns,
                 ", m = zero + ",
                 rows,
                 ";\n  sharedLength = n;\n",
                 "  double sum = 5, scale = 2;\n  U bits = 9;\n"});
    if (isPresent)
      body += join({"#pragma acc data copy(memory[0:", length, "])\n"});
    clause = !isPresent || random.chance(40) ? join({" copy(memory[0:", length, "])"}) : "";
    body += join({"  for (int t = 0; t < zero + ", random.between(1, 2), "; t++)\n"});
    if (isOneConstruct)
      body += "#pragma acc kernels\n";
    body += "  {\n";
    for (int64_t left = random.between(2, 5); left > 0; left--) {
      writeLoop();
      writeScalars();
    }
    body += "  }\n  results[0] = (U)scale + bits;\n";
    return body + (random.chance(40) ? "  results[1] = (U)sum;\n" : "");
  }

private:
  std::string bound() {
    return random.chance(85) ? "n" : random.among({"n - 1", "n + 1", "sharedLength"});
  }

  /// A read that cannot meet a write to `written` in another iteration.
  std::string read(const std::string &written, const std::string &at) {
    const std::string array = random.among({"a", "b", "c", "d"});
    const auto mayOverlap = [](const std::string &name) { return name == "a" || name == "d"; };
    if (array == written || (mayOverlap(array) && mayOverlap(written)))
      return join({"(U)", written, "[", at, "]"});
    return join({"(U)", array, "[",
                 random.chance(88)
                     ? at
                     : random.among({at + " + 1", at + " - 1", join({capacity, " - (", at, ")"}),
                                     std::string("3")}),
                 "]"});
  }

  void writeLoop() {
    const std::string written = random.among({"a", "b", "c", "d"});
    const bool sums = random.chance(40), mixes = random.chance(15);
    const bool isNest = rows != 0 && random.chance(90);
    const std::string at = isNest ? "i * (n + 2) + j" : random.chance(92) ? "j" : "n + 1 - j";
    const std::string reductions =
        join({sums ? " reduction(+:sum)" : "", mixes ? " reduction(^:bits)" : ""});
    const bool collapses = isNest && random.chance(50);
    if (sums && random.chance(70))
      body += join({"    sum = ", random.between(0, 2), ";\n"});
    body += join(
        {isOneConstruct ? "#pragma acc loop independent" : "#pragma acc parallel loop" + clause,
         collapses ? " collapse(2)" : "", reductions, "\n"});
    if (isNest)
      body += join({"    for (int i = 0; i < m; i++)\n",
                    collapses ? "" : "#pragma acc loop independent" + reductions + "\n"});
    body +=
        join({"    for (int j = ", random.chance(92) ? 0 : 1, "; j < ", bound(), "; j++) {\n",
              "      U v = ", read(written, at), " * 3 + ", read(written, at),
              random.chance(50) ? " + (U)scale" : "", !sums && random.chance(25) ? " + (U)sum" : "",
              !mixes && random.chance(10) ? " + bits" : "", ";\n"});
    if (random.chance(15))
      body += join({"      for (int k = 0; k < ", random.among({"3", "j % 4"}), "; k++)\n",
                    "        v = mix(v + k);\n"});
    if (random.chance(25))
      body += join({"      total[", at, "] += (", element, ")(", read(written, at), " % 2);\n"});
    if (!sums || random.chance(60))
      body += join({"      ", random.chance(15) ? "if (v % 3 != 0) " : "", written, "[", at,
                    "] = (", element, ")(v % 199);\n"});
    body +=
        join({sums ? "      sum += v % 199;\n" : "", mixes ? "      bits ^= v;\n" : "", "    }\n"});
  }

  void writeScalars() {
    if (random.chance(45))
      body += random.among({"    scale = sum / 4;\n", "    scale = sum + scale;\n",
                            "    scale += 1;\n", "    scale = sum > 1000 ? 3 : 8;\n"});
    if (!isOneConstruct && random.chance(10))
      body += join({"    { ", element, " *old = b; b = c; c = old; }\n"});
    if (!isOneConstruct && random.chance(8))
      body += random.among({"    results[2] += (U)sum;\n", "    n -= n > 2;\n"});
  }

  /// The room for each array.
  static constexpr int64_t span = capacity + 2 * margin;

  Random &random;
  std::string element, clause, body;
  int rows = 0;
  bool isOneConstruct = false;
};

} // namespace

std::string writeSequence(Random &random) { return SequenceWriter(random).write(); }
