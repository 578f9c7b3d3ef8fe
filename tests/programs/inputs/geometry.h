// What the programs that test separate compilation find in another file.

#pragma once

extern int geometryOffset;
#pragma acc declare create(geometryOffset)

#pragma acc routine seq
int perimeter(int width, int height);

#pragma acc routine vector
int rowTotal(const int *row, int n);

/// Has a body in every file that includes it, but a symbol in just one.
inline int doubled(int x) { return 2 * x; }

void squareAll(int *values, int n);
