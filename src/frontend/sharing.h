// Gives each variable that a compute construct uses its class: a copy for each gang, or the one
// that the host has.

#pragma once

#include "frontend/builder.h"
#include "frontend/unit.h"
#include "frontend/uses.h"

namespace accord::frontend {

struct RegionUses {
  std::vector<Use> uses;
  /// The variables that receive the result of a reduction.
  std::vector<Path> results;
  /// The construct's own `private`, `firstprivate` and `reduction`; none of a combined construct's
  /// that go to its loop.
  std::vector<Reference> clauses;
  /// The variables of loops that are inside an independent loop.
  std::vector<Path> innerCounters{};
};

/// Fills `directive.variables` and `directive.reductions`.
void describeSharing(Unit &unit, const Construct &construct, const RegionUses &region,
                     const DataScope &scope, MarkerBuilder &builder, ir::Directive &directive);

} // namespace accord::frontend
