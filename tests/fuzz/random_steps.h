// The part of random-nests that writes time steps.

#pragma once

#include "random_text.h"

/// The body of a function that takes `buffer`, and leaves all of its results there: stencils that are
/// repeated, which tempts the runtime to run them in tiles.
std::string writeSteps(Random &random);
