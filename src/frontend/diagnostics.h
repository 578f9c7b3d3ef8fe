// Shows messages of the catalogue through Clang, with its carets, colours and formats.

#pragma once

#include "explain/message.h"

#include <clang/Basic/SourceLocation.h>

namespace clang {
class DiagnosticsEngine;
}

namespace accord::frontend {

class Diagnostics {
public:
  explicit Diagnostics(clang::DiagnosticsEngine &engine) : engine(engine) {}

  void show(clang::SourceLocation location, const explain::Message &message);
  void report(clang::SourceLocation location, explain::Id id, const auto &...arguments) {
    show(location, explain::message(id, arguments...));
  }
  /// After an error of Clang's own, the syntax tree may have holes.
  [[nodiscard]] bool clangFoundErrors() const;

private:
  clang::DiagnosticsEngine &engine;
  unsigned ownErrors = 0;
};

} // namespace accord::frontend
