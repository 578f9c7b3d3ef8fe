// Iteration `i` owns column `i` of `out`. Its variables `x` and `y` differ from its neighbours',
// while `u` starts the same in all of them, and stays so until a branch on the others changes it.

#include "random_branches.h"

namespace {

class BranchWriter {
public:
  explicit BranchWriter(Random &random) : random(random) {}

  std::string write() {
    const std::string element = random.among({"unsigned", "U", "float", "double"});
    const std::string word = random.among({"unsigned", "U"});
    body = join({"  U *results = buffer, total = 3;\n  ", element,
                 " *in = (void *)(results + 1), *out = in + 5000;\n",
                 "  for (int k = 0; k < 5000; k++)\n    in[k] = k * 37 % 101;\n  int n = zero + ",
                 random.among({1, 9, 31, 64, 100, 257}), ", m = zero + ", random.among({1, 3}),
                 ", length = zero + ", random.between(0, 9), ";\n"});
    const bool hasRows = random.chance(40);
    reduces = random.chance(40);
    body += join({"#pragma acc parallel loop copyin(in[0:5000]) copy(out[0:20000])",
                  hasRows ? " collapse(2)" : "", reduces ? " reduction(+:total)\n" : "\n",
                  hasRows ? "  for (int row = 0; row < m; row++)\n" : "", "  for (",
                  random.among({"int", "int", "long"}), " i = ", random.between(0, 1),
                  "; i < n; i++) {\n", hasRows ? "" : "  const int row = 0;\n", "  ", word,
                  " x = in[i], y = i + row, u = length;\n"});
    writeLoop(2);
    writeBlock(2);
    return body + "  out[(row * 20 + 19) * n + i] = (x + 3 * y + 5 * u) % 9973;\n  }\n" +
           "  results[0] = total;\n";
  }

private:
  std::string counter() { return counters.empty() ? "0" : random.among(counters); }

  std::string value() {
    if (random.chance(60))
      return random.among<std::string>({"x", "y", "u", counter()});
    return join({"(unsigned)in[",
                 random.chance(92) ? counter() + random.among({" * n + i", " + i", ""}) : "x % 97",
                 "]"});
  }

  std::string test() {
    return join({"(", random.among<std::string>({"x", "y", "u", "i", counter(), value()}), " & ",
                 random.among({1, 6, 8, 32}), ")"});
  }

  void writeLoop(int depth) {
    const std::string name = join({"k", nameCount++});
    body += join({"#pragma acc loop seq\n  for (int ", name, " = ",
                  random.chance(85) ? "0" : "y & 3", "; ", name, " < ",
                  random.among({"length", "length", "(int)(x & 7)", "(int)(u & 7)", "i % 5"}), "; ",
                  name, "++) {\n"});
    counters.push_back(name);
    writeBlock(depth - 1);
    counters.pop_back();
    body += join({"  }\n  end", name, ":;\n"});
  }

  void writeBranch(int depth) {
    const bool isSwitch = random.chance(15);
    body += isSwitch ? join({"  switch (", random.among({"x", "y", "u"}), " & 3) {\n  case 1: {\n"})
                     : join({"  if (", test(), random.chance(25) ? " || " + test() : "", ") {\n"});
    writeBlock(depth - 1);
    if (isSwitch || random.chance(50)) {
      body += isSwitch ? "  }\n  case 2: {\n" : "  } else {\n";
      writeBlock(depth - 1);
    }
    body += isSwitch ? "  }}\n" : "  }\n";
  }

  void writeStatement() {
    const int64_t kind = random.between(0, 19);
    if (kind < 3 && !counters.empty())
      body += join({"  if ", test(), " ",
                    random.among<std::string>({"break", "continue", "goto end" + counter()})});
    else if (kind < 6)
      body += join({"  out[(row * 20 + ", counter(), ") * n + i] += ", value(), " & 15"});
    else if (kind < 7)
      body += "  if (x & 3) y += 1000 / (x & 3)";
    else if (kind < 8)
      body += "  if (i > 0) x += (unsigned)in[i - 1]";
    else if (kind < 10 && reduces)
      body += join({"  total += ", value()});
    else if (kind < 12)
      body += join({"  u = 3 * u + ", counter()});
    else
      body += join(
          {random.among({"  x", "  y"}), random.among({" += ", " ^= ", " = 7 * x + "}), value()});
    body += ";\n";
  }

  void writeBlock(int depth) {
    for (int64_t left = random.between(1, 4); left > 0; left--) {
      if (depth >= 0 && random.chance(25))
        writeBranch(depth);
      else if (depth > 0 && random.chance(25))
        writeLoop(depth);
      else
        writeStatement();
    }
  }

  Random &random;
  std::string body;
  /// Those of the inner loops that are open; each is under 10.
  std::vector<std::string> counters;
  int nameCount = 0;
  bool reduces = false;
};

} // namespace

std::string writeBranches(Random &random) { return BranchWriter(random).write(); }
