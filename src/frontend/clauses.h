// Puts the clauses that mean the same on every directive into the table: conditions, queues,
// devices and data.

#pragma once

#include "frontend/builder.h"
#include "frontend/unit.h"

namespace accord::frontend {

/// Reports the expressions that should be whole numbers and are not. True if there were none.
bool checkNumbers(Unit &unit, const Construct &construct);

/// Also adds what the data clauses name to `scope`.
void describeClauses(Unit &unit, const Construct &construct, MarkerBuilder &builder,
                     DataScope &scope, ir::Directive &directive);

/// The references of these clauses, each variable once. One that is in two of them is an error.
std::vector<Reference> distinctReferences(Unit &unit, const Construct &construct,
                                          ClauseSet clauses);

} // namespace accord::frontend
