// The part of random-nests that writes iterations which go their own ways.

#pragma once

#include "random_text.h"

/// The body of a function that takes `buffer`, and leaves all of its results there: a parallel loop
/// around inner loops and branches, which tempts the compiler to run it in the lanes of a vector.
std::string writeBranches(Random &random);
