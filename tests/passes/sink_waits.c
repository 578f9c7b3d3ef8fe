// The host waits for a synchronous region before anything that could tell, and no sooner.
// RUN: accord-cc %{after}=waits 2> %t
// RUN: sed -i '/^define internal .*\.running(/,/^}/{//!d}' %t
// RUN: FileCheck %s --implicit-check-not='call void @accord_catch_up' < %t

// CHECK: @returns.accord_twins = weak hidden constant {{.*}} ptr @returns.running }
// CHECK: @opaque.accord_twins = extern_weak hidden constant

long clock(void);
double sqrt(double);
int puts(const char *);
void opaque(void);

#define REGION _Pragma("acc parallel loop present(a)") for (int i = 0; i < 8; i++) a[i]++

// CHECK-LABEL: define {{.*}} @timed(
// CHECK: call void @accord_catch_up
// CHECK-NEXT: @clock
// CHECK: @accord_leave_running
// CHECK: call void @accord_catch_up
// CHECK-NEXT: @clock
long timed(int *a) {
  const long start = clock();
  REGION;
  return clock() - start;
}

// CHECK-LABEL: define {{.*}} @returns(
// CHECK: @accord_leave_running
// CHECK: call void @accord_catch_up
// CHECK-NEXT: ret
void returns(int *a) { REGION; }

// CHECK-LABEL: define {{.*}} @couldTell(
// CHECK: call void @accord_catch_up
// CHECK-NEXT: @opaque
// CHECK: call void @accord_catch_up
// CHECK-NEXT: call void %
// CHECK: call void @accord_catch_up
// CHECK-NEXT: store volatile
// CHECK: call void @accord_catch_up
// CHECK-NEXT: store atomic
// CHECK: call void @accord_catch_up
// CHECK-NEXT: asm
// CHECK: call void @accord_catch_up
// CHECK-NEXT: readcyclecounter
long couldTell(int *a, void (*function)(void), volatile int *flag, _Atomic int *shared) {
  REGION;
  opaque();
  REGION;
  function();
  REGION;
  *flag = 1;
  REGION;
  *shared = 1;
  REGION;
  __asm__ volatile("");
  REGION;
  return __builtin_readcyclecounter();
}

double square(double x) { return x * x; }
long now(void) { return clock(); }

// Neither maths, a function that only computes, nor one that holds a region ends the run.
// CHECK-LABEL: define {{.*}} @steps(
// CHECK: @accord_leave_running
// CHECK: call {{.*}} @returns.running(
// CHECK: call void @accord_catch_up
// CHECK-NEXT: @now
double steps(int *a, int n, double t) {
  for (int step = 0; step < n; step++) {
    REGION;
    t += sqrt(square(t));
    returns(a);
  }
  return t + now();
}

// The runtime knows whether the end of a data construct has anything to wait for.
// CHECK-LABEL: define {{.*}} @insideData(
// CHECK: call void @accord_leave(
// CHECK: call void @accord_catch_up
// CHECK-NEXT: ret
void insideData(int *a) {
#pragma acc data present(a[0 : 8])
  REGION;
}

// A loop calls another file's function through its twin, if it has one. The library's have none.
// Without a twin, it asks the runtime again only after another region.
// CHECK-LABEL: define {{.*}} @relays(
// CHECK: store i1 false, ptr [[WAITED:%[0-9]+]]
// CHECK: store i1 false, ptr [[WAITED]]
// CHECK-NEXT: @accord_leave_running
// CHECK: load i1, ptr [[WAITED]]
// CHECK: [[TWIN:%.*]] = call ptr @accord_relay(ptr @opaque, ptr @opaque.accord_twins)
// CHECK: store i1 %{{.*}}, ptr [[WAITED]]
// CHECK: [[CHOSEN:%.*]] = phi ptr [ @opaque, %{{.*}} ], [ [[TWIN]],
// CHECK-NEXT: call void [[CHOSEN]]()
// CHECK: call void @accord_catch_up
// CHECK-NEXT: @puts
void relays(int *a, int n) {
  do {
    REGION;
    opaque();
    puts("");
  } while (--n);
}

// CHECK-LABEL: define {{.*}} @handsOver(
// CHECK: call void @accord_catch_up
// CHECK-NEXT: musttail call void @returns(
void handsOver(int *a) { __attribute__((musttail)) return returns(a); }

// CHECK-LABEL: define internal {{.*}} @returns.running(
