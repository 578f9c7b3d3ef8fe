// The data of `declare` directives outside functions. They run before main, or as a library loads,
// and each device catches up with them when it is next used.

#pragma once

#include "runtime/data/pieces.h"

#include <vector>

namespace accord::runtime {

void declare(const abi::Directive &directive);

/// What was declared after the first `seen` pieces; moves `seen` past it.
std::vector<Piece> declaredSince(size_t &seen);

} // namespace accord::runtime
