// A sparse matrix in compressed rows, times a vector. Rows have 200 to 800 entries.

#pragma once

enum { ShortestRow = 200, LongestRow = 800 };
#include "sparse.h"
