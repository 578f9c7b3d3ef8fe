// A sparse matrix in compressed rows, times a vector. Rows have 3 to 9 entries.

#pragma once

enum { ShortestRow = 3, LongestRow = 9 };
#include "sparse.h"
