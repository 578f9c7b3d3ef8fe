// The front end as Clang sees it: a consumer that changes each function before code is made for it.

#pragma once

#include "frontend/diagnostics.h"
#include "ir/directive.h"

#include <functional>
#include <memory>

namespace clang {
class ASTConsumer;
class Preprocessor;
} // namespace clang

namespace accord::frontend {

/// What the front end needs of the compilation around it.
struct Host {
  /// Called at each directive.
  std::function<void(clang::SourceLocation)> onDirective;
  /// All of the compilation's consumers, the code generator among them.
  std::function<clang::ASTConsumer &()> consumers;
};

/// The consumer must run ahead of the code generator. `directives` is complete at the file's end.
std::unique_ptr<clang::ASTConsumer> makeConsumer(clang::Preprocessor &preprocessor,
                                                 Diagnostics &diagnostics,
                                                 ir::Directives &directives, Host host);

} // namespace accord::frontend
