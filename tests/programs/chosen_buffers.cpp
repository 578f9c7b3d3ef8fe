// Buffers that a program picks or swaps, as in double buffering. The data is kept on the device, so
// that a kernel which followed the host's pointers would change the wrong copy.

#include "check.h"
#include <vector>

template <class T> struct Buffers {
  std::vector<T> f[2] = {std::vector<T>(50, 1), std::vector<T>(50)};
  int current = 0;

  Buffers() {
    for (std::vector<T> &each : f)
      acc_copyin(each.data(), 50 * sizeof(T));
  }
  void fetch() {
    for (std::vector<T> &each : f)
      acc_copyout(each.data(), 50 * sizeof(T));
  }
  void step() {
#pragma acc parallel loop
    for (size_t i = 0; i < f[current].size(); i++)
      f[1 - current][i] = f[current][i] + 1;
    current ^= 1;
  }
};

template <class T> static void stepThrice() {
  Buffers<T> buffers;
  for (int t = 0; t < opaque(3); t++)
    buffers.step();
  buffers.fetch();
  CHECK_EACH(i, 50, buffers.f[1][i], 4);
}

TEST(memberPicks) { stepThrice<double>(); }

TEST(memberOfTheElementsTypePicks) { stepThrice<int>(); }

TEST(localPicks) {
  Buffers<double> buffers;
  for (int t = 0; t < opaque(3); t++) {
#pragma acc parallel loop
    for (int i = 0; i < 50; i++)
      buffers.f[(t + 1) % 2][i] = buffers.f[t % 2][i] + 1;
  }
  buffers.fetch();
  CHECK_EACH(i, 50, buffers.f[1][i], 4);
}

TEST(wildIndexOfALoopThatNeverRuns) {
  std::vector<int> f[2] = {{1}, {2}};
  std::vector<int> *some = f;
  const int wild = opaque(1 << 30);
  const int none = opaque(0);
#pragma acc parallel loop
  for (int i = 0; i < none; i++)
    f[wild][i] = some[-wild][i];
  CHECK_EQUAL(f[0][0] + f[1][0], 3);
}

TEST(counterInsideTheConstructPicks) {
  Buffers<double> buffers;
  const int steps = opaque(3);
#pragma acc parallel
  for (int t = 0; t < steps; t++) {
#pragma acc loop
    for (size_t i = 0; i < buffers.f[t % 2].size(); i++)
      buffers.f[(t + 1) % 2][i] = buffers.f[t % 2][i] + 1;
  }
  buffers.fetch();
  CHECK_EACH(i, 50, buffers.f[1][i], 4);
}

static void addToOne(std::vector<int> &u, std::vector<int> &v, bool isFirst) {
#pragma acc parallel loop
  for (int i = 0; i < 50; i++)
    (isFirst ? u : v)[i] += 10;
}

TEST(conditionPicks) {
  Buffers<int> buffers;
  addToOne(buffers.f[0], buffers.f[1], opaque(0) != 0);
  buffers.fetch();
  CHECK_EACH(i, 50, buffers.f[0][i] * 100 + buffers.f[1][i], 110);

  std::vector<int> absent(50), empty;
  addToOne(absent, empty, opaque(1) != 0);
  CHECK_EACH(i, 50, absent[i], 10);
}

static void deal(std::vector<int> &u, std::vector<int> &v) {
#pragma acc parallel loop
  for (int i = 0; i < 50; i++)
    (i % 3 == 0 ? u : v)[i] += static_cast<int>(u.size());
}

TEST(eachIterationPicks) {
  Buffers<int> buffers;
  deal(buffers.f[0], buffers.f[1]);
  buffers.fetch();
  std::vector<int> u(50, 1), v(50);
  deal(u, v);
  CHECK_EACH(i, 50, u[i], i % 3 == 0 ? 51 : 1);
  CHECK_EACH(i, 50, v[i], i % 3 == 0 ? 0 : 50);
  CHECK(buffers.f[0] == u && buffers.f[1] == v);
}

TEST(sizeOfWhatIsPickedWhenOnlyPartIsOnTheDevice) {
  std::vector<int> u(50, 1), v(70, 2);
  long *sizes = ZEROS(long, 10);
  acc_copyin(u.data(), 10 * sizeof(int));
  acc_copyin(v.data(), 10 * sizeof(int));
#pragma acc parallel loop
  for (int i = 0; i < 10; i++) {
    const std::vector<int> &picked = i % 2 == 0 ? u : v;
    sizes[i] = static_cast<long>(picked.size()) + picked[i];
  }
  acc_delete(u.data(), 10 * sizeof(int));
  acc_delete(v.data(), 10 * sizeof(int));
  CHECK_EACH(i, 10, sizes[i], i % 2 == 0 ? 51 : 72);
}

TEST(whatIsNeverPickedNeedNotBeThere) {
  int *order = counting(50);
  struct {
    int *columns[3];
    long count;
  } table = {{counting(50), nullptr, reinterpret_cast<int *>(8)}, 12345};
  const int used = opaque(1);
#pragma acc parallel loop copy(table.columns[0][0 : 50]) copyin(order[0 : 50])
  for (int i = 0; i < 50; i++)
    table.columns[i % used][order[i]] += 1;
  CHECK_EACH(i, 50, table.columns[0][i], i + 1);
}

TEST(pointersToVectorsAreSwapped) {
  Buffers<double> buffers;
  const int steps = opaque(3);
#pragma acc parallel
  {
    std::vector<double> *from = &buffers.f[0], *to = &buffers.f[1];
    for (int t = 0; t < steps; t++) {
#pragma acc loop
      for (int i = 0; i < 50; i++)
        (*to)[i] = (*from)[i] + 1;
      std::swap(from, to);
    }
  }
  buffers.fetch();
  CHECK_EACH(i, 50, buffers.f[1][i], 4);
}

static void relax(std::vector<double> &u, std::vector<double> &v, int steps) {
#pragma acc kernels
  for (int t = 0; t < steps; t++) {
    for (size_t i = 0; i < u.size(); i++)
      v[i] = u[i] + 1;
    std::swap(u, v);
  }
}

TEST(vectorsAreSwapped) {
  Buffers<double> buffers;
  const double *second = buffers.f[1].data();
  relax(buffers.f[0], buffers.f[1], opaque(3));
  buffers.fetch();
  CHECK(buffers.f[0].data() == second && buffers.f[0].size() == 50);
  CHECK_EACH(i, 50, buffers.f[0][i] * 10 + buffers.f[1][i], 43);

  std::vector<double> u(50, 1), v(70);
  acc_copyin(u.data(), 50 * sizeof(double));
  acc_copyin(v.data(), 70 * sizeof(double));
  relax(u, v, opaque(1));
  acc_copyout(u.data(), 70 * sizeof(double));
  acc_delete(v.data(), 50 * sizeof(double));
  CHECK(u.size() == 70 && v.size() == 50);
  CHECK_EACH(i, 70, u[i], i < 50 ? 2 : 0);
}

struct Pair {
  int *a, *b;

  void advance(int steps) {
#pragma acc kernels
    for (int t = 0; t < steps; t++) {
      for (int i = 0; i < 50; i++)
        b[i] = a[i] + 1;
      std::swap(a, b);
    }
  }
};

TEST(membersAreSwapped) {
  int *first = counting(50), *second = counting(50);
  Pair pair{first, second};
#pragma acc data copy(first[0 : 50], second[0 : 50])
  pair.advance(opaque(3));
  CHECK(pair.a == second && pair.b == first);
  CHECK_EACH(i, 50, pair.a[i], i + 3);
}

TEST(attachedMembersAreSwappedAndStayAttached) {
  int *first = counting(50), *second = counting(50);
  Pair pairs[1] = {{first, second}};
  Pair *some = pairs;
  const int count = opaque(1);
#pragma acc data copy(pairs, pairs[0].a[0 : 50], pairs[0].b[0 : 50])
  {
    pairs[0].advance(opaque(1));
    pairs[0].advance(opaque(2));
#pragma acc parallel loop
    for (int k = 0; k < count; k++)
      some[k].a[0] = -1;
  }
  CHECK(pairs[0].a == second && pairs[0].b == first);
  CHECK_EACH(i, 50, second[i], i == 0 ? -1 : i + 3);
}

struct Handle {
  int *values;
};

static void retarget(Handle *changed, const Handle *used, const Handle *source) {
#pragma acc serial
  {
    used->values[0] += 100;
    *changed = *source;
    used->values[1] += 100;
  }
}

TEST(structOfOnePointerIsCopiedThroughAnotherName) {
  int *first = counting(2), *second = counting(2);
  Handle handles[2] = {{first}, {second}};
#pragma acc data copy(handles, handles[0].values[0 : 2], handles[1].values[0 : 2])
  retarget(&handles[opaque(0)], &handles[opaque(0)], &handles[1]);
  CHECK(first[0] == 100 && first[1] == 1 && second[0] == 0 && second[1] == 101);
}

// NEEDS: separate memory
// STATUS: not 0
// STDERR: chosen_buffers.cpp:.*rows.*\[pointer-not-attached]
CASE(rowsThatNobodyAttached) {
  const int count = opaque(20);
  int *block = counting(200);
  std::vector<int *> rows(count);
  for (int r = 0; r < count; r++)
    rows[r] = block + (10 * r);
#pragma acc parallel loop copy(block[0 : 200])
  for (int r = 1; r < count; r++)
    rows[r][0] = 1;
}

// NEEDS: separate memory
// STDERR: warning:.*nodes.*\[pointer-may-not-be-attached]
CASE(listThatNobodyAttachedOrWalks) {
  struct Node {
    int value;
    Node *next;
  } nodes[2] = {{1, &nodes[1]}, {2, nullptr}};
#pragma acc serial copy(nodes)
  for (Node *node = nodes; node->value != 1; node = node->next)
    node->value++;
}

TEST(rowsThatTheProgramSetsOnTheDevice) {
  const int count = opaque(20);
  int *block = counting(200);
  int **rows = ZEROS(int *, count);
  for (int r = 0; r < count; r++)
    rows[r] = block + (10 * r);
#pragma acc data copy(block[0 : 200]) create(rows[0 : count])
  {
#pragma acc parallel loop
    for (int r = 0; r < count; r++)
      rows[r] = block + (10 * r);
#pragma acc parallel loop
    for (int r = 0; r < count; r++)
      rows[r][0] = -1;
  }
  CHECK_EACH(i, 200, block[i], i % 10 == 0 ? -1 : i);
}

TEST(memberIsSetFromAnother) {
  int *first = counting(2), *second = counting(2);
  Pair pair{first, second};
#pragma acc serial copy(first[0 : 2], second[0 : 2])
  pair.a = pair.b;
  CHECK(pair.a == second);
}

TEST(attachedRowsChangePlacesOnTheDevice) {
  const int count = opaque(20);
  int **rows = ZEROS(int *, count);
  for (int r = 0; r < count; r++)
    rows[r] = ZEROS(int, 1);
  int *last = rows[count - 1];
#pragma acc data copyin(rows[0 : count][0 : 1])
  {
#pragma acc parallel loop
    for (int r = 0; r < count / 2; r++)
      std::swap(rows[r], rows[count - 1 - r]);
#pragma acc serial
    rows[0][0] = 7;
    acc_update_self(static_cast<void *>(rows), count * sizeof *rows);
    acc_update_self(last, sizeof *last);
  }
  CHECK(rows[0] == last && *last == 7);
}

TEST(memberIsAttachedByHand) {
  const int count = opaque(1);
  int *values = counting(2);
  Handle *handles = ZEROS(Handle, 1);
#pragma acc data copy(values[0 : 2]) copyin(handles[0 : 1])
  {
#pragma acc serial
    handles->values = values;
#pragma acc parallel loop
    for (int k = 0; k < count; k++)
      handles[k].values[1] = 5;
  }
  CHECK_EQUAL(values[1], 5);
}

struct Source {
  int *values;

  void show(Handle *handle) const {
#pragma acc serial
    handle->values = values;
  }
};

TEST(memberIsAttachedByHandFromAnother) {
  const int count = opaque(1);
  const Source source{counting(2)};
  Handle *handles = ZEROS(Handle, 1);
  auto *onDevice = static_cast<Handle *>(acc_malloc(sizeof(Handle)));
#pragma acc data copy(source.values[0 : 2], handles[0 : 1])
  {
    source.show(handles);
    source.show(onDevice);
#pragma acc parallel loop deviceptr(onDevice)
    for (int k = 0; k < count; k++)
      handles[k].values[1] = onDevice[k].values[0] = 5;
  }
  acc_free(onDevice);
  CHECK(handles->values == source.values && source.values[0] == 5 && source.values[1] == 5);
}

TEST(rowsAreSetAndFollowedInOneConstruct) {
  const int count = opaque(20);
  int *block = counting(20);
  int **rows = ZEROS(int *, count);
  for (int r = 0; r < count; r++)
    rows[r] = block + r;
#pragma acc parallel copy(block[0 : 20]) copyin(rows[0 : count])
  {
#pragma acc loop
    for (int r = 0; r < count; r++)
      rows[r] = block + r;
#pragma acc loop
    for (int r = 0; r < count; r++)
      *rows[count - 1 - r] = r;
  }
  CHECK_EACH(i, 20, block[i], 19 - i);
}

TEST(pickedPointersThatAreOnlyData) {
  int *values = counting(4);
  int *table[2] = {values, values + 2};
  int **picked = ZEROS(int *, 2);
#pragma acc parallel loop copyin(values[0 : 4])
  for (int i = 0; i < 2; i++)
    picked[i] = table[i & 1] + i;
  CHECK(picked[0] == values && picked[1] == values + 3);
}
