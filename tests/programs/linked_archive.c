// Device code in a static library.
// BEFORE: $CC -c $INPUTS/geometry.c && ar rcs libgeometry.a geometry.o
// FLAGS: -L. -lgeometry

#include "inputs/geometry_tests.h"
