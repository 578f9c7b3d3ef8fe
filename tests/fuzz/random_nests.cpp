// `random-nests SEED COUNT` prints a C program of COUNT random compute regions. Each is written
// twice, with its directives and without, and the program fails if the two leave different bytes.
//
// No region has a race or undefined behaviour, and all arithmetic is exact:
//  - Each iteration writes only at its own position, which is affine in the counters.
//  - A region whose iterations meet, through overlapping arrays or a read of a neighbour, vouches
//    for none of its loops, so the compiler must find the dependence.
//  - Expressions are unsigned, and what goes into a signed or floating variable is small.

#include "random_branches.h"
#include "random_sequences.h"
#include "random_steps.h"

#include <charconv>
#include <cstdint>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace {

struct CounterType {
  const char *name;
  int64_t lowest;
  int64_t highest;
};

const std::vector<CounterType> plainCounters = {{"int", INT32_MIN, INT32_MAX},
                                                {"long", INT64_MIN, INT64_MAX}};
const std::vector<CounterType> otherCounters = {{"unsigned", 0, UINT32_MAX},
                                                {"unsigned long", 0, INT64_MAX},
                                                {"short", INT16_MIN, INT16_MAX},
                                                {"unsigned char", 0, UINT8_MAX}};

constexpr int deepest = 4;
constexpr int binCount = 8;

enum class Mode : uint8_t { Independent, Auto, Sequential, Unmarked };
enum class Mapping : uint8_t { DataRegion, Clauses, Inferred };

struct Loop {
  std::string header;
  /// How far the counter has come: from 0 to below `span`.
  std::string distance;
  int64_t span = 0;
  /// Elements from one distance to the next.
  int64_t pitch = 0;
  Mode mode = Mode::Unmarked;
  std::string clauses;
  /// Collapsed into the loop around it.
  bool joined = false;
};

struct Accumulator {
  std::string name;
  std::string type;
  std::string op;
};

class RegionWriter {
public:
  explicit RegionWriter(Random &random) : random(random) {}

  /// The body of a function that takes `buffer`, and leaves all of its results there.
  std::string write() {
    construct = random.among({"parallel", "parallel", "parallel", "kernels", "kernels", "serial"});
    element = random.among(
        {"unsigned char", "unsigned short", "unsigned", "unsigned long", "float", "double"});
    mapping = random.among({Mapping::DataRegion, Mapping::Clauses, Mapping::Inferred});
    overlapping = mapping != Mapping::Clauses && random.chance(25);
    dependent = overlapping || random.chance(15);
    total = accumulator("total");
    reducesTotal = random.chance(50);

    indent = 1;
    bool stepped = random.chance(25);
    open(stepped ? join({"for (int t = 0; t < ", operand("int", random.between(0, 3)), "; t++) "})
                 : "");
    writeNest("a", "b");
    if (random.chance(35))
      writeNest("b", "a");
    close();
    return join({setUp(), operands, directives(), body, "  bins[", binCount, "] = (U)total;\n"});
  }

private:
  std::string setUp() {
    int64_t gap = overlapping ? random.among<int64_t>({0, 1, 2, 7, 100, 5000}) : capacity + margin;
    bool aFirst = random.chance(50);
    return join({"  U *bins = buffer, *side = bins + ", binCount + 1, ";\n  ", element,
                 " *memory = (void *)(side + ", deepest * capacity, ");\n  ", element,
                 " *a = memory + ", margin + (aFirst ? 0 : gap), ", *b = memory + ",
                 margin + (aFirst ? gap : 0), ";\n  for (int k = 0; k < ", memoryLength,
                 "; k++)\n    memory[k] = k * 37 % 101;\n  ", total.type, " total = 77;\n"});
  }

  std::string directives() {
    std::string others = join({"bins[0:", binCount, "], side[0:", deepest * capacity, "]"});
    std::string text, clauses = reducesTotal ? " copy(total)" : "";
    if (mapping == Mapping::DataRegion)
      text = join({"#pragma acc data copy(memory[0:", memoryLength, "], ", others, ")\n"});
    else if (mapping == Mapping::Clauses)
      clauses +=
          join({" copy(a[0:", capacity + margin, "], b[0:", capacity + margin, "], ", others, ")"});
    else
      clauses += join({" copy(bins[0:", binCount, "])"});
    if (construct == "parallel" && needsOneGang)
      clauses += " num_gangs(1)";
    else if (construct != "serial" && random.chance(25))
      clauses += join({" num_gangs(", random.between(1, 300), ")"});
    if (construct != "serial" && random.chance(25))
      clauses += join({" vector_length(", random.among({1, 32, 64, 128}), ")"});
    return join({text, "#pragma acc ", construct, clauses, "\n"});
  }

  //===--- Choosing the loops ---------------------------------------------------------------===//

  /// A literal, or a variable whose value the compiler cannot know.
  std::string operand(const std::string &type, int64_t value) {
    if (random.chance(40))
      return join({"(", value, ")"});
    std::string name = join({"p", nameCount++});
    operands += join({"  ", type, " ", name, " = zero + ", value, ";\n"});
    return name;
  }

  CounterType counterFor(int64_t span) {
    // The bounds of a pointer are only promised for counters that cannot wrap.
    bool plain = mapping == Mapping::Inferred || random.chance(55);
    CounterType type = random.among(plain ? plainCounters : otherCounters);
    return span + 16 > type.highest ? plainCounters[0] : type;
  }

  /// Fills in the header, the distance and the span. `outer` may shorten the loop, if not empty.
  void chooseBounds(Loop &loop, int64_t room, const std::string &outer) {
    int64_t step = std::min(room, random.among<int64_t>({1, 1, 1, 1, 2, 3, 5}));
    int64_t trips = std::min(
        room / step, random.among<int64_t>({1, 2, 3, 7, 31, 32, 33, 100, 257, 1000, capacity}));
    if (random.chance(3))
      trips = 0;
    loop.span = trips * step;
    CounterType type = counterFor(loop.span);
    int64_t lowest = type.lowest + 8, highest = type.highest - 8 - loop.span;
    int64_t usual = std::max(lowest, random.between(-3, 3));
    int64_t low = random.among({usual, usual, usual, lowest, highest});
    int64_t sign = random.chance(70) ? 1 : -1;
    int64_t start = sign > 0 ? low : low + loop.span, end = start + sign * loop.span;

    std::string counter = join({"i", nameCount++}), first = operand(type.name, start);
    std::string relation = sign > 0 ? "<" : ">", bound;
    int64_t slack = random.between(0, step - 1);
    if (!outer.empty() && random.chance(20)) {
      bound = join({"(", type.name, ")(", first, sign > 0 ? " + " : " - ", outer, " % ",
                    loop.span + 1, ")"});
    } else if (step == 1 && random.chance(15)) {
      relation = "!=";
      bound = operand(type.name, end);
    } else if (random.chance(35)) {
      relation += "=";
      bound = operand(type.name, end - sign * (slack + 1));
    } else {
      bound = operand(type.name, end - sign * slack);
    }
    std::string advance = step == 1 && random.chance(70)
                              ? (sign > 0 ? "++" : "--")
                              : join({sign > 0 ? " += " : " -= ", operand("int", step)});
    loop.header = join({"for (", type.name, " ", counter, " = ", first, "; ", counter, " ",
                        relation, " ", bound, "; ", counter, advance, ") "});
    loop.distance = sign > 0 ? join({"(long)(", counter, " - ", first, ")"})
                             : join({"(long)(", first, " - ", counter, ")"});
  }

  /// Takes a run of the levels from `next` on, or leaves the choice to the compiler.
  std::string chooseLevels(int &next, bool outermost) {
    static const char *const names[] = {" gang", " worker", " vector"};
    std::string clauses;
    if (next > 2 || random.chance(45)) {
      next = std::max(next, 1);
      return clauses;
    }
    int first = random.chance(75) ? next : random.between(next, 2);
    needsOneGang |= outermost && first > 0;
    next = 1 + (random.chance(60) ? first : random.between(first, 2));
    for (int level = first; level < next; level++)
      clauses += names[level];
    return clauses;
  }

  Mode chooseMode(bool outermost) {
    if (!dependent && random.chance(outermost ? 85 : 60))
      return Mode::Independent;
    return random.among({Mode::Auto, Mode::Auto, Mode::Unmarked, Mode::Unmarked, Mode::Sequential});
  }

  void chooseLoops() {
    loops.assign(random.between(1, deepest), {});
    int64_t room = capacity;
    int nextLevel = 0;
    size_t joinedUntil = 0;
    for (size_t d = 0; d < loops.size(); d++) {
      Loop &loop = loops[d];
      loop.joined = d < joinedUntil;
      bool mayShorten = d > 0 && !loop.joined && mapping != Mapping::Inferred;
      int64_t keptForInner = int64_t(1) << 2 * (loops.size() - 1 - d);
      chooseBounds(loop, std::max<int64_t>(1, room / keptForInner),
                   mayShorten ? loops[d - 1].distance : "");
      room /= std::max<int64_t>(1, loop.span);
      if (loop.joined)
        continue;
      loop.mode = chooseMode(d == 0);
      // Otherwise every gang would repeat the whole nest.
      needsOneGang |= d == 0 && loop.mode != Mode::Independent;
      if (loop.mode == Mode::Independent)
        loop.clauses =
            (construct == "kernels" ? " independent" : "") + chooseLevels(nextLevel, d == 0);
      else
        loop.clauses = loop.mode == Mode::Auto ? " auto" : " seq";
      if (loop.mode != Mode::Unmarked && d + 1 < loops.size() && random.chance(30)) {
        joinedUntil = random.between(d + 2, loops.size());
        loop.clauses += join({" collapse(", joinedUntil - d, ")"});
      }
    }
    // Either the innermost loop or the outermost walks along memory.
    bool rowMajor = random.chance(70);
    int64_t pitch = 1;
    for (size_t k = 0; k < loops.size(); k++) {
      Loop &loop = loops[rowMajor ? loops.size() - 1 - k : k];
      loop.pitch = pitch;
      pitch *= std::max<int64_t>(1, loop.span);
    }
  }

  //===--- Writing the statements -----------------------------------------------------------===//

  void line(const std::string &text) { body += std::string(2 * indent, ' ') + text + "\n"; }
  void open(const std::string &header) {
    line(header + "{");
    indent++;
  }
  void close() {
    indent--;
    line("}");
  }

  std::string expression(int depth = 2) {
    if (depth == 0 || random.chance(20))
      return random.chance(85) ? random.among(values) : join({random.between(1, 999), "UL"});
    if (random.chance(15))
      return join(
          {"(", expression(depth - 1), " % 3 ? ", expression(0), " : ", expression(0), ")"});
    if (random.chance(10))
      return join({"mix(", expression(depth - 1), ")"});
    return join({"(", expression(depth - 1), random.among({" + ", " - ", " * ", " + "}),
                 expression(depth - 1), ")"});
  }

  std::string small(const std::string &type) {
    return join({"(", type, ")((", values.back(), " + ", expression(), ") % 199)"});
  }

  Accumulator accumulator(const std::string &name) {
    std::string type = random.among({"int", "long", "double", "unsigned", "unsigned long"});
    if (type.starts_with("unsigned"))
      return {name, type, random.among({"+", "*", "^", "|", "&", "max"})};
    return {name, type, random.among({"+", "+", "max", "min"})};
  }

  void accumulate(const Accumulator &into) {
    std::string term = join({"v", nameCount++});
    line(join({into.type, " ", term, " = ", small(into.type), into.op == "*" ? " | 1;" : ";"}));
    if (into.op == "max" || into.op == "min")
      line(join({into.name, " = ", term, into.op == "max" ? " > " : " < ", into.name, " ? ", term,
                 " : ", into.name, ";"}));
    else
      line(join({into.name, " ", into.op, "= ", term, ";"}));
  }

  void define(const std::string &value) {
    std::string name = join({"v", nameCount++});
    line(join({"U ", name, " = ", value, ";"}));
    values.push_back(name);
  }

  void writeInnermost(const std::string &at) {
    if (random.chance(15))
      line(join({"if (", expression(), " % 5 == 0) continue;"}));
    std::string source = random.chance(25) ? join({capacity - 1, " - (", at, ")"}) : at;
    define(join({"(U)", from, "[", source, "]"}));
    if (dependent && random.chance(overlapping ? 20 : 85)) {
      // Either this reads ahead of the write or the write is ahead of it.
      std::string offset = operand("int", random.among<int64_t>({1, 1, 2, 33, margin - 1}));
      bool readsAhead = random.chance(50);
      define(join({values.back(), " + (U)", to, "[", at, readsAhead ? " + " + offset : "", "]"}));
      line(join({to, "[", at, readsAhead ? "" : " + " + offset, "] = ", small(element), ";"}));
    } else {
      line(join({to, "[", at, random.among({"] = ", "] += "}), small(element), ";"}));
    }
    for (const Accumulator &into : accumulators)
      accumulate(into);
    if (random.chance(12)) {
      define(expression());
      body += "#pragma acc atomic\n";
      line(join({"bins[", values.back(), " % ", binCount, "] += ", random.among(values), ";"}));
    }
  }

  /// The statements around an inner loop: a value for it to use, a store, and a reduction over it.
  void writeAround(size_t depth, const std::string &at) {
    std::string slot = join({"side[", depth * capacity, " + ", at, "]"});
    if (random.chance(50))
      define(expression());
    if (random.chance(35))
      line(join({slot, " += ", expression(), ";"}));
    if (!accumulators.empty() && random.chance(25))
      accumulate(accumulators.back());
    if (!random.chance(45)) {
      writeLoop(depth + 1, at);
      return;
    }
    Accumulator partial = accumulator(join({"r", nameCount++}));
    line(join({partial.type, " ", partial.name, " = ", small(partial.type), ";"}));
    accumulators.push_back(partial);
    writeLoop(depth + 1, at);
    accumulators.pop_back();
    line(join({slot, " += (U)", partial.name, ";"}));
  }

  void writeLoop(size_t depth, const std::string &outerAt) {
    const Loop &loop = loops[depth];
    if (!loop.joined && loop.mode != Mode::Unmarked) {
      body += "#pragma acc loop" + loop.clauses;
      for (const Accumulator &into : accumulators)
        if (loop.mode == Mode::Independent || (loop.mode == Mode::Auto && random.chance(50)))
          body += join({" reduction(", into.op, ":", into.name, ")"});
      body += "\n";
    }
    size_t valuesOutside = values.size();
    open(loop.header);
    values.push_back("(U)" + loop.distance);
    std::string at = join(
        {outerAt, outerAt.empty() ? "" : " + ", loop.distance, " * ", operand("long", loop.pitch)});
    if (depth + 1 == loops.size())
      writeInnermost(at);
    else if (loops[depth + 1].joined)
      writeLoop(depth + 1, at);
    else
      writeAround(depth, at);
    close();
    values.resize(valuesOutside);
  }

  void writeNest(const char *written, const char *read) {
    to = written;
    from = read;
    accumulators.assign(reducesTotal, total);
    chooseLoops();
    writeLoop(0, "");
  }

  static constexpr int64_t memoryLength = 2 * capacity + 3 * margin;

  Random &random;
  std::string construct, element;
  Mapping mapping = Mapping::Clauses;
  bool overlapping = false, dependent = false, reducesTotal = false, needsOneGang = false;
  Accumulator total;

  // The nest being written.
  std::string to, from;
  std::vector<Loop> loops;
  std::vector<Accumulator> accumulators;
  /// Expressions of type U that are in scope.
  std::vector<std::string> values;

  std::string operands, body;
  int indent = 0, nameCount = 0;
};

std::string withoutDirectives(const std::string &code) {
  std::string kept;
  std::istringstream lines(code);
  for (std::string line; std::getline(lines, line);)
    if (!line.starts_with("#pragma"))
      kept += line + "\n";
  return kept;
}

const char *const prologue = R"(// FLAGS: -Wno-unused -Wno-sign-compare
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long U;
static volatile int zero;
static int sharedLength;
static U mix(U x) { return x * 2654435761UL >> 7; }

static int differs(const char *only, const char *name, void (*region)(void *),
                   void (*serial)(void *)) {
  if (only && strcmp(only, name) != 0)
    return 0;
  fprintf(stderr, "running %s\n", name);
  U *got = calloc(WORDS, sizeof(U)), *want = calloc(WORDS, sizeof(U));
  region(got);
  serial(want);
  int k = 0;
  while (k < WORDS && got[k] == want[k])
    k++;
  if (k < WORDS)
    fprintf(stderr, "FAILED %s: word %d is %#lx, not %#lx\n", name, k, got[k], want[k]);
  free(got);
  free(want);
  return k < WORDS;
}
)";

void printProgram(uint64_t seed, uint64_t count) {
  Random random(seed);
  std::string calls;
  std::cout << "// Made by `random-nests " << seed << " " << count << "`.\n#define WORDS "
            << (deepest + 3) * capacity << "\n"
            << prologue;
  for (uint64_t k = 0; k < count; k++) {
    std::string code = k % 5 == 4   ? writeSteps(random)
                       : k % 5 == 3 ? writeBranches(random)
                       : k % 5 == 2 ? writeSequence(random)
                                    : RegionWriter(random).write();
    std::cout << "\nstatic void region" << k << "(void *buffer) {\n"
              << code << "}\n\nstatic void serial" << k << "(void *buffer) {\n"
              << withoutDirectives(code) << "}\n";
    calls +=
        join({"  failed |= differs(argv[1], \"region", k, "\", region", k, ", serial", k, ");\n"});
  }
  std::cout << "\nint main(int argc, char **argv) {\n  (void)argc;\n  "
               "setenv(\"ACCORD_TILE_STEPS\", \"1\", 0);\n  int failed = 0;\n"
            << calls << "  return failed;\n}\n";
}

bool parse(std::string_view text, uint64_t &number) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

} // namespace

int main(int argc, char **argv) {
  uint64_t seed = 0, count = 0;
  if (argc != 3 || !parse(argv[1], seed) || !parse(argv[2], count)) {
    std::cerr << "usage: random-nests SEED COUNT\n";
    return 2;
  }
  printProgram(seed, count);
}
