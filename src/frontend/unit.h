// What the front end knows about the file that it is reading.

#pragma once

#include "frontend/construct.h"

namespace accord::frontend {

/// Something that a data clause names.
struct NamedData {
  Path path;
  ClauseName clause = ClauseName::Copy;
  /// The variable itself, not a section of it or what it points to.
  bool whole = false;
};

/// What the directives around a statement say about its data.
struct DataScope {
  enum class Default : uint8_t { Implicit, None, Present };
  std::vector<NamedData> named;
  Default byDefault = Default::Implicit;
};

struct Unit {
  clang::ASTContext &context;
  const Pragmas &pragmas;
  Diagnostics &diagnostics;
  ir::Directives &directives;
  /// From `declare` outside functions.
  DataScope fileScope;
};

} // namespace accord::frontend
