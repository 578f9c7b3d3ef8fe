// RUN: accord-cc %{verify}

void races(float *restrict y, const float *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
#pragma acc loop
    for (int j = 0; j < n; j++) // expected-warning {{updates the same part of `y`}}
      y[i] += a[i * n + j];
}

void mayNotRace(float *restrict y, const float *a, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if (i == 3)
      y[0] += a[i];
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
#pragma acc atomic
    y[0] += a[i];
#pragma acc parallel loop reduction(+ : y[0 : 1])
  for (int i = 0; i < n; i++)
    y[0] += a[i];
#pragma acc parallel loop
  for (int i = 1; i < n; i++)
    y[i] += y[0];
}
