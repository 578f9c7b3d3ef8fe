// An update moves into the next loop only if that saves a load and changes nothing.
// RUN: accord-cc %{object} -Minfo=accel 2>&1 | FileCheck %s --implicit-check-not='is-deferred'

// clang-format off
#define EACH for (int i = 0; i < n; i++)
#define TWO_LOOPS(name, first, second)                                                             \
  void name(int n, double *x, double *p, double *r) {                                              \
    _Pragma("acc kernels default(present)") {                                                      \
      double sum = 0;                                                                              \
      _Pragma("acc loop independent reduction(+ : sum)") EACH { first; sum += r[i]; }              \
      _Pragma("acc loop independent") EACH { second; }                                             \
    }                                                                                              \
  }

// CHECK: :[[@LINE+1]]:{{.*}} in the loop at line [[@LINE+1]], {{.*}}is-deferred]
TWO_LOOPS(moves, x[i] += 2 * p[i], p[i] *= sum)
TWO_LOOPS(savesNothing, x[i] += 2 * p[i], r[i] *= sum)
TWO_LOOPS(firstStillReads, x[i] += 2 * p[i]; sum += p[i], p[i] *= sum)
TWO_LOOPS(firstNeedsIt, x[i] += 2 * p[i]; sum += x[i], p[i] *= sum)
TWO_LOOPS(firstChangesSource, x[i] += 2 * p[i]; p[i] = 1, p[i] *= sum)
TWO_LOOPS(secondReadsAround, x[i] += 2 * p[i], p[i] *= sum * x[i + 1])
TWO_LOOPS(secondWritesAround, x[i] += 2 * p[i + 1], p[i] *= sum)
