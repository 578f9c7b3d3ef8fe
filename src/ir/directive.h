// What the front end tells the passes. It leaves each statement as the user wrote it, puts calls
// around it, and describes the directive in a table:
//
//   __accord_begin(id, operands...);  statement;  __accord_end(id);
//
// `id` is the directive's place in the table. An operand is an expression of a clause, as a
// `long long` or a `void *`, and the table names it by its place after `id`. The markers do not
// throw. Besides:
//  - A standalone directive has no statement and no end.
//  - A construct that owns data until its scope is left (data, host_data, `declare` in a function)
//    has a `handle`: the address of a null `void *` whose cleanup function is accord_leave. Of
//    these, only host_data also has an end.
//  - Every `for` in a compute construct is a Loop, with a directive or without. Its begin comes
//    before the loop's first clause, and its condition starts with __accord_iterate(id). A combined
//    construct is a compute construct around a Loop.
//  - In an atomic statement, each mention of the location `x` is `*(T *)__accord_atomic(&x)`.
//
// The passes find a variable's uses by comparing address computations, so the operand for a
// variable is written just as the statement would write it: through the same reference, capture or
// `this`, and with no other arithmetic.

#pragma once

#include "image/abi.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace accord::ir {

inline constexpr const char *beginMarker = "__accord_begin";
inline constexpr const char *endMarker = "__accord_end";
inline constexpr const char *iterateMarker = "__accord_iterate";
inline constexpr const char *atomicMarker = "__accord_atomic";

using Operand = unsigned;

struct Location {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// One `[lower:length]`, with nothing left out. A plain subscript after a section has length 1.
struct Section {
  Operand lower = 0;
  Operand length = 0;
  /// Bytes from one element to the next.
  Operand stride = 0;
  /// Each element is a pointer that the next section is reached through.
  bool holdsPointers = false;
};

/// Memory that a clause names.
struct Object {
  /// As the user wrote it, sections included.
  std::string name;
  /// The variable's address; with sections, the address of element 0 of the first.
  Operand base = 0;
  /// Its size, when there are no sections.
  Operand bytes = 0;
  std::vector<Section> sections;
  /// The address of the pointer that `base` is the value of, if there is one in memory. For attach
  /// and detach, the address of the pointer named.
  std::optional<Operand> pointer;
};

struct DataClause {
  abi::Action action = abi::Action::Copy;
  Object object;
  bool zero = false;
};

enum class ReductionOperator : uint8_t { Add, Multiply, Max, Min, BitAnd, BitOr, BitXor, And, Or };
enum class NumberKind : uint8_t { Signed, Unsigned, Bool, Float, Complex };

/// A number inside each element of a reduction variable: the element itself, or a struct's member.
struct Field {
  uint64_t offset = 0;
  NumberKind kind = NumberKind::Signed;
  /// Of both parts together for a complex number.
  unsigned bytes = 0;
};

struct Reduction {
  Object object;
  ReductionOperator op = ReductionOperator::Add;
  /// The size of an element once every array dimension is taken away.
  uint64_t elementBytes = 0;
  std::vector<Field> fields;
  /// No clause asks for it.
  bool isInferred = false;
};

enum class Sharing : uint8_t {
  /// A copy that starts with the host's value. A pointer is this even when a data clause names what
  /// it points to.
  FirstPrivate,
  Private,
  /// The region works on the variable itself, or on its copy on the device. So it is with `*this`,
  /// and with whatever receives a reduction's result on the host.
  Shared,
};

enum class Shape : uint8_t { Integer, Float, Pointer, Aggregate };

/// A pointer inside an object, by the name that the user would give its data.
struct InnerPointer {
  int64_t offset = 0;
  std::string name;
};

struct Variable {
  /// `bytes` is zero for an array of unknown size.
  Object object;
  Sharing sharing = Sharing::Private;
  /// Complex numbers and sections are aggregates.
  Shape shape = Shape::Aggregate;
  /// A data clause of this construct, of one around it, or of a `declare` names it.
  bool inDataClause = false;
  /// A pointer, or an array, that a visible `deviceptr` clause names.
  bool devicePointer = false;
  bool restricted = false;
  /// A `reduction` of the construct itself names it or a part of it. That stands for a `copy`, even
  /// under `default(present)`.
  bool isReduced = false;
  /// In the variable, or in what it points to. Only messages use them, so some may be left out.
  std::vector<InnerPointer> pointers;
};

enum class LoopMode : uint8_t {
  /// The user vouches for it.
  Independent,
  /// Parallel if the compiler can show that it is safe: `auto`, or `loop` in `kernels`.
  Auto,
  /// The same, for a loop without a directive.
  Unmarked,
  /// `seq`, and every loop in `serial`.
  Sequential,
};

/// The clauses that the user wrote.
enum Level : uint8_t { Gang = 1, Worker = 2, Vector = 4 };

enum class DirectiveKind : uint8_t {
  Parallel,
  Kernels,
  Serial,
  Loop,
  Atomic,
  /// Also `declare` in a function.
  Data,
  HostData,
  EnterData,
  ExitData,
  Update,
  Wait,
  Init,
  Shutdown,
  Set,
  /// `declare` outside a function, placed in a function that runs before `main`.
  Declare,
};

struct Directive {
  DirectiveKind kind = DirectiveKind::Parallel;
  Location location;
  /// The enclosing function as a user would name it, without parameters.
  std::string function;

  /// `if`, and the opposite of `self`: the directive takes effect when it is not zero.
  std::optional<Operand> condition;
  /// `async` alone is the value -1.
  std::optional<Operand> async;
  std::vector<Operand> waits;
  bool waitsForAll = false;
  std::optional<Operand> deviceNumber;
  std::optional<Operand> defaultAsync;
  /// For init, shutdown and set: a bit for each acc_device_t named.
  unsigned deviceTypes = 0;
  bool finalize = false;
  bool ifPresent = false;
  bool defaultPresent = false;
  std::optional<Operand> handle;
  std::vector<DataClause> data;

  /// For a compute construct: everything from outside that its statement uses, globals and `*this`
  /// too, but not constants. For a loop: what is private, with the loop's own variable if it has a
  /// directive and is declared outside it. For host_data: what `use_device` names, where `base` is
  /// a pointer's value or an array's address.
  std::vector<Variable> variables;
  /// For a loop: those written, those inherited from a construct or loop around it when the loop
  /// uses the variable, and scalars that it only accumulates into. For a compute construct: those
  /// written.
  std::vector<Reduction> reductions;
  /// The product of `num_gangs`.
  std::optional<Operand> gangs;

  /// Loops joined by `collapse` or `tile` each have the mode and the levels of the directive.
  LoopMode mode = LoopMode::Unmarked;
  unsigned levels = 0;
};

/// A function with a `routine` directive, by the names that it has in the object file.
struct Routine {
  std::string symbol;
  /// What device code calls in its place; empty without `bind`.
  std::string boundSymbol;
};

struct Directives {
  std::vector<Directive> table;
  std::vector<Routine> routines;
};

} // namespace accord::ir
