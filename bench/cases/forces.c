#include "forces.h"

static void attract(int n, const struct Body *restrict bodies, float *restrict forces) {
#pragma omp parallel for
#pragma acc parallel loop present(bodies[0 : n], forces[0 : 3 * n])
  for (int i = 0; i < n; i++) {
    float fx = 0, fy = 0, fz = 0;
#pragma omp simd reduction(+ : fx, fy, fz)
#pragma acc loop reduction(+ : fx, fy, fz)
    for (int j = 0; j < n; j++) {
      float dx = bodies[j].x - bodies[i].x;
      float dy = bodies[j].y - bodies[i].y;
      float dz = bodies[j].z - bodies[i].z;
      float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
      float pull = bodies[j].mass * inverse * inverse * inverse;
      fx += pull * dx;
      fy += pull * dy;
      fz += pull * dz;
    }
    forces[3 * i] = fx;
    forces[3 * i + 1] = fy;
    forces[3 * i + 2] = fz;
  }
}

static void benchmark(int n, int steps) {
#pragma acc data copyin(bodies[0 : n]) create(forces[0 : 3 * n])
  while (anotherRun()) {
    for (int step = 0; step < steps; step++)
      attract(n, bodies, forces);
#pragma acc update self(forces[0 : 3 * n])
  }
}
