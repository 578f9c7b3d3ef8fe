// Reads `#pragma acc` lines, and has Clang parse the expressions in them where they stand. In
// place of a directive the parser sees
//
//   if (0) { (void)(expression); ... } else
//
// which takes the next statement as its own, goes through templates and lambdas as any code does,
// and changes nothing that Clang warns about or evaluates while compiling. A directive without a
// statement is followed by `{}`, and a `declare` outside functions gets a function around it.

#pragma once

#include "frontend/diagnostics.h"
#include "frontend/syntax.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <functional>

namespace clang {
class Preprocessor;
}

namespace accord::frontend {

struct Pragma {
  DirectiveSyntax syntax;
  /// Of each token after `acc`, and then of the end of the line.
  std::vector<clang::SourceLocation> tokens;
  bool inFunction = false;
  /// It follows a pragma such as `unroll`, which insists on a loop: `for (;;)` precedes the `if`.
  bool belowLoopHint = false;

  [[nodiscard]] clang::SourceLocation location() const { return tokens.front(); }
};

struct Pragmas {
  std::deque<Pragma> all;
  /// By the location of the `if`, which every instantiation of a template keeps.
  llvm::DenseMap<clang::SourceLocation, const Pragma *> byMarker;
};

/// Call it before parsing starts. `onDirective` hears of each directive that is well formed.
void readPragmas(clang::Preprocessor &preprocessor, Pragmas &pragmas, Diagnostics &diagnostics,
                 std::function<void(const Pragma &)> onDirective);

} // namespace accord::frontend
