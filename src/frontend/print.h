// The table of directives as text, for tests and for people who work on Accord.

#pragma once

#include "ir/directive.h"

#include <llvm/Support/raw_ostream.h>

namespace accord::frontend {

/// `%3` is the operand at that place.
void print(llvm::raw_ostream &out, const ir::Directives &directives);

} // namespace accord::frontend
