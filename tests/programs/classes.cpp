// Directives in methods, templates and lambdas, and C++ objects in loops.

#include "check.h"
#include <algorithm>
#include <memory>

template <class T> class Buffer {
public:
  explicit Buffer(int size) : size(size), values(new T[size]) {
#pragma acc enter data copyin(this[0 : 1]) create(values[0 : size])
  }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() {
#pragma acc exit data delete (values[0 : size], this[0 : 1])
    delete[] values;
  }

  T &operator[](int i) const { return values[i]; }
  void fetch() const {
#pragma acc update self(values[0 : size])
  }
  void fill(T first) {
#pragma acc parallel loop present(values[0 : size])
    for (int i = 0; i < size; i++)
      values[i] = first + i;
  }
  T sum() const;

private:
  int size;
  T *values;
};

template <class T> T Buffer<T>::sum() const {
  T total = 0;
#pragma acc parallel loop default(present) reduction(+ : total)
  for (int i = 0; i < size; i++)
    total += (*this)[i];
  return total;
}

TEST(classThatOwnsDeviceData) {
  Buffer<double> a(300);
  Buffer<int> b(300);
  a.fill(0.5);
  b.fill(10);
  CHECK_EQUAL(b.sum(), 3000 + 299 * 150);
#pragma acc parallel loop present(a, b)
  for (int i = 0; i < 300; i++)
    a[i] += b[299 - i];
  a.fetch();
  CHECK_EACH(i, 300, a[i], 309.5);
}

struct Counter {
  int threshold = 0;
  long above = 1;
  int marks[64] = {};
  static inline int bonus = 5;

  void count() {
#pragma acc parallel loop reduction(+ : above)
    for (int i = 0; i < 64; i++) {
      marks[i] += threshold + bonus;
      above += i > threshold;
    }
  }
};

TEST(membersWithNoDataClause) {
  Counter counter;
  for (counter.threshold = 10; counter.threshold <= 20; counter.threshold += 10)
    counter.count();
  CHECK_EQUAL(counter.above, 1 + 53 + 43);
  CHECK_EACH(i, 64, counter.marks[i], 40);
}

static void largestInto(int &largest, const int (&values)[90], const int &cap) {
#pragma acc parallel loop reduction(max : largest)
  for (int value : values)
    largest = std::max(largest, std::min(value, cap));
}

TEST(references) {
  int values[90] = {3, 500, 9}, largest = 4;
  largestInto(largest, values, 200);
  CHECK_EQUAL(largest, 200);
}

template <class Body> static void forEach(int n, Body body) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    body(i);
}

TEST(lambdasPassedToALoop) {
  int *a = counting(400), factor = opaque(3);
#pragma acc data copy(a[0 : 400])
  {
    forEach(400, [=](int i) { a[i] *= factor; });
    forEach(400, [&](auto i) { a[i] += factor; });
  }
  CHECK_EACH(i, 400, a[i], 3 * i + 3);
}

TEST(directiveInsideAGenericLambda) {
  int n = opaque(100);
  auto total = [&](auto term) {
    decltype(term) sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n; i++)
      sum += [=] { return term * i; }();
    return sum;
  };
  CHECK_EQUAL(total(2), 9900);
  CHECK_EQUAL(total(0.5), 2475);
}

constexpr int triangle(int n) {
  int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 1; i <= n; i++)
    sum += i;
  return sum;
}

TEST(constexprFunctionWithADirective) {
  static_assert(triangle(4) == 10);
  CHECK_EQUAL(triangle(opaque(100)), 5050);
}

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};
struct Labelled {
  virtual ~Labelled() = default;
  virtual int label() const { return 1; }
};
struct Square : Shape {
  int side;
  explicit Square(int side) : side(side) {}
  int area() const override { return side * side; }
};
struct Strip : Labelled, Shape {
  int length;
  explicit Strip(int length) : length(length) {}
  int area() const override { return length * label(); }
  int label() const override { return 2; }
};

[[gnu::noinline]] static int areaOf(const Shape &shape) { return shape.area(); }

TEST(virtualCallsOnObjectsMadeInTheLoop) {
  int onStack[100], onHeap[100];
#pragma acc parallel loop copyout(onStack, onHeap)
  for (int i = 0; i < 100; i++) {
    Square square(i);
    Strip strip(i);
    onStack[i] = areaOf(i % 2 ? static_cast<Shape &>(square) : strip);
    std::unique_ptr<Shape> made;
    if (i % 2)
      made = std::make_unique<Square>(i);
    else
      made = std::make_unique<Strip>(i);
    onHeap[i] = made->area();
  }
  CHECK_EACH(i, 100, onStack[i], i % 2 ? i * i : 2 * i);
  CHECK_EACH(i, 100, onHeap[i], onStack[i]);
}

struct StoreOnExit {
  int &target;
  int value;
  ~StoreOnExit() { target = value; }
};

TEST(destructorsRunOnEveryPath) {
  int out[50];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 50; i++) {
    StoreOnExit store{out[i], -1};
    if (i % 2)
      continue;
    store.value = i;
  }
  CHECK_EACH(i, 50, out[i], i % 2 ? -1 : i);
}

TEST(exceptionEndsADataRegion) {
  int *a = counting(20);
  try {
#pragma acc data copy(a[0 : 20])
    {
#pragma acc parallel loop
      for (int i = 0; i < 20; i++)
        a[i] = 7;
      if (opaque(1))
        throw opaque(1);
    }
  } catch (int) {
    a[0] = 8;
  }
  CHECK_EACH(i, 20, a[i], i ? 7 : 8);
}

static const int beforeMain = triangle(opaque(10));

TEST(regionThatRanBeforeMain) { CHECK_EQUAL(beforeMain, 55); }
