#include "frontend/diagnostics.h"

#include <clang/Basic/Diagnostic.h>

#include <array>

namespace accord::frontend {

void Diagnostics::show(clang::SourceLocation location, const explain::Message &message) {
  using Engine = clang::DiagnosticsEngine;
  static constexpr std::array levels = {Engine::Remark, Engine::Warning, Engine::Error};
  const Engine::Level level = levels.at(static_cast<size_t>(message.severity));
  if (level == Engine::Warning && engine.getIgnoreAllWarnings())
    return;

  const unsigned errorsBefore = engine.getNumErrors();
  engine.Report(location, engine.getCustomDiagID(level, "%0")) << message.text;
  for (const std::string &note : message.notes)
    engine.Report(engine.getCustomDiagID(Engine::Note, "%0")) << note;
  ownErrors += engine.getNumErrors() - errorsBefore;
}

bool Diagnostics::clangFoundErrors() const { return engine.getNumErrors() > ownErrors; }

} // namespace accord::frontend
