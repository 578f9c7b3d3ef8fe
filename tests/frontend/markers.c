// The calls that the passes find, and that each expression of a clause is evaluated once.
// RUN: accord-cc %{markers} %s | FileCheck %s
// RUN: accord-cc -g -O2 -fopenmp %{markers} %s | opt -passes=verify -disable-output

int next(void);
struct cell { float *values; };
struct cell *find(void);

// CHECK-LABEL: define {{.*}} @data(
void data(void) {
  static float fixed[10];
#pragma acc data copy(fixed[next():], find()->values[0:4])
  next();
  // CHECK:     call i32 @next()
  // CHECK-NOT: @next
  // CHECK:     call ptr @find()
  // CHECK-NOT: @find
  // CHECK-NOT: @next
  // CHECK:     call void (i64, ...) @__accord_begin(i64 noundef 0,
  // CHECK:     call i32 @next()
  // CHECK-NOT: __accord_end
  // CHECK:     call void @accord_leave(ptr
}

// CHECK-LABEL: define {{.*}} @loop(
void loop(register int n, int x) {
#pragma omp parallel
#pragma unroll 2
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
#pragma acc atomic
    x = x + i;
  // CHECK:      @__accord_begin(i64 noundef 1, ptr noundef %n.addr, i64 noundef 4, ptr noundef %x.addr, i64 noundef 4)
  // CHECK-NEXT: @__accord_begin(i64 noundef 2)
  // CHECK:      for.cond:
  // CHECK-NEXT: @__accord_iterate(i64 noundef 2)
  // CHECK:      @__accord_begin(i64 noundef 3)
  // CHECK-COUNT-2: @__accord_atomic(ptr noundef %x.addr)
  // CHECK:      @__accord_end(i64 noundef 3)
  // CHECK:      br label %for.cond, {{.*}}!llvm.loop
  // CHECK:      @__accord_end(i64 noundef 2)
  // CHECK-NEXT: @__accord_end(i64 noundef 1)
}

// CHECK-LABEL: define {{.*}} @scoped(
void scoped(int n) {
  float sized[n][n];
#pragma acc declare create(sized)
  next();
  // CHECK: @__accord_begin(i64 noundef 4, ptr noundef %vla,
  // CHECK: call i32 @next()
  // CHECK: call void @accord_leave(ptr
}
// CHECK: !"llvm.loop.unroll.count", i32 2
