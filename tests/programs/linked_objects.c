// Device code spread over two object files.
// BEFORE: $CC -c $INPUTS/geometry.c
// FLAGS: geometry.o

#include "inputs/geometry_tests.h"
