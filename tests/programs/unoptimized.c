// Device code is optimised unless -O0 is given, so this is the one program that runs without.
// FLAGS: -O0 -g

// NOLINTBEGIN(bugprone-suspicious-include)
#include "levels.c"
#include "regions.c"
#include "routines.c"
// NOLINTEND(bugprone-suspicious-include)
