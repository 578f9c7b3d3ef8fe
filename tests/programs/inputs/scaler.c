// A shared library with a kernel and device data of its own. FACTOR tells its builds apart.

static int factors[2] = {FACTOR, -FACTOR};
#pragma acc declare copyin(factors)

void scale(int *values, int n) {
#pragma acc parallel loop copy(values[0 : n])
  for (int i = 0; i < n; i++)
    values[i] *= factors[i % 2];
}
