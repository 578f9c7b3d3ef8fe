// Pointers stored in data: structs that own arrays, rows, lists, attach and detach.

#include "check.h"

struct Series {
  int length;
  int *values;
};

struct Model {
  double gain;
  struct Series input;
  struct Series *output;
};

struct Node {
  int value;
  struct Node *next;
};

static struct Series makeSeries(int length) {
  struct Series series = {length, counting(length)};
  return series;
}

static void negate(struct Series *series) {
#pragma acc parallel loop present(series[0 : 1])
  for (int i = 0; i < series->length; i++)
    series->values[i] = -series->values[i];
}

TEST(structAndItsArrayInOneDirective) {
  struct Series series = makeSeries(500);
  int *values = series.values;
#pragma acc data copy(series, series.values[0 : series.length])
  negate(&series);
  CHECK(series.values == values);
  CHECK_EACH(i, 500, values[i], -i);
}

TEST(arrayNamedBeforeItsStruct) {
  struct Series series = makeSeries(50);
#pragma acc data copy(series.values[0 : 50]) copyin(series)
  negate(&series);
  CHECK_EACH(i, 50, series.values[i], -i);
}

TEST(onlyTheMemberIsNamed) {
  struct Series series = makeSeries(200);
  int *values = series.values;
#pragma acc parallel loop copy(series.values[0 : series.length])
  for (int i = 0; i < series.length; i++)
    series.values[i] += series.length;
  CHECK(series.values == values);
  CHECK_EACH(i, 200, values[i], i + 200);
}

TEST(twoLevelsBuiltWithEnterData) {
  struct Series output = makeSeries(90);
  struct Model model = {3, makeSeries(90), &output}, *m = &model;
#pragma acc enter data copyin(m[0 : 1])
#pragma acc enter data copyin(m->input.values[0 : 90], m->output[0 : 1])
#pragma acc enter data create(m->output->values[0 : 90])
  for (int round = 0; round < 2; round++) {
    m->gain += 1;
#pragma acc update device(m->gain)
#pragma acc parallel loop default(present)
    for (int i = 0; i < m->output->length; i++)
      m->output->values[i] = (int)m->gain * m->input.values[i];
  }
#pragma acc exit data copyout(m->output->values[0 : 90])
#pragma acc exit data delete(m->input.values[0 : 90], m->output[0 : 1])
#pragma acc exit data copyout(m[0 : 1])
  CHECK(model.output == &output);
  CHECK_EACH(i, 90, output.values[i], 5 * i);
}

TEST(attachAndDetachMoveAPointer) {
  int *first = counting(30), *second = counting(30);
  struct Series series = {30, first};
#pragma acc data copy(first[0 : 30], second[0 : 30], series)
  {
#pragma acc data attach(series.values)
    negate(&series);
    series.values = second;
#pragma acc enter data attach(series.values)
#pragma acc enter data attach(series.values)
#pragma acc exit data detach(series.values)
    negate(&series);
#pragma acc exit data detach(series.values)
  }
  CHECK(series.values == second);
  CHECK_EACH(i, 30, first[i], -i);
  CHECK_EACH(i, 30, second[i], -i);
}

TEST(updateOfAStructKeepsTheHostPointer) {
  struct Series series = makeSeries(10);
  int *values = series.values;
#pragma acc data copy(series, series.values[0 : 10])
  {
#pragma acc serial
    series.length = 4;
#pragma acc update self(series)
    CHECK(series.values == values);
    CHECK_EQUAL(series.length, 4);
    negate(&series);
  }
  CHECK_EACH(i, 10, values[i], i < 4 ? -i : i);
}

TEST(arrayOfStructsThatOwnArrays) {
  struct Series all[12];
  int sums[12];
  for (int s = 0; s < 12; s++)
    all[s] = makeSeries(10 * s + 1);
#pragma acc enter data copyin(all)
  for (int s = 0; s < 12; s++) {
#pragma acc enter data copyin(all[s].values[0 : all[s].length])
  }
#pragma acc parallel loop present(all) copyout(sums)
  for (int s = 0; s < 12; s++) {
    int sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int i = 0; i < all[s].length; i++)
      sum += all[s].values[i];
    sums[s] = sum;
  }
  for (int s = 0; s < 12; s++) {
#pragma acc exit data delete(all[s].values[0 : all[s].length])
  }
#pragma acc exit data delete(all)
  CHECK_EACH(s, 12, sums[s], 5 * s * (10 * s + 1));
}

TEST(rowsAllocatedOneByOne) {
  int rows = opaque(21), columns = opaque(34), **m = ZEROS(int *, rows);
  for (int i = 0; i < rows; i++)
    m[i] = counting(columns);
  int *lastRow = m[rows - 1];
#pragma acc data copy(m[1 : rows - 1][2 : columns - 2])
  {
#pragma acc parallel loop
    for (int i = 1; i < rows; i++)
#pragma acc loop
      for (int j = 2; j < columns; j++)
        m[i][j] *= i;
#pragma acc update self(m[3 : 1][2 : columns - 2])
    CHECK_EQUAL(m[3][5], 15);
  }
  CHECK(m[rows - 1] == lastRow);
  CHECK_EACH(k, rows * columns, m[k / 34][k % 34],
             k / 34 >= 1 && k % 34 >= 2 ? k / 34 * (k % 34) : k % 34);
}

TEST(rowsThatPointIntoOneBlock) {
  int *block = counting(6 * 7), *rows[6];
  for (int i = 0; i < 6; i++)
    rows[i] = block + 7 * (5 - i);
#pragma acc parallel loop collapse(2) copy(rows[0 : 6][0 : 7])
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 7; j++)
      rows[i][j] = i;
  CHECK_EACH(k, 42, block[k], 5 - k / 7);
}

TEST(threeLevelsOfPointers) {
  int ***cube = ZEROS(int **, 3), sum = 0;
  for (int i = 0; i < 3; i++) {
    cube[i] = ZEROS(int *, 4);
    for (int j = 0; j < 4; j++)
      cube[i][j] = counting(5);
  }
#pragma acc parallel loop collapse(3) copyin(cube[0 : 3][0 : 4][0 : 5]) reduction(+ : sum)
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 4; j++)
      for (int k = 0; k < 5; k++)
        sum += cube[i][j][k];
  CHECK_EQUAL(sum, 120);
}

TEST(linkedListFollowedOnTheDevice) {
  struct Node nodes[20];
  int lengths[20];
  for (int k = 0; k < 20; k++)
    nodes[k] = (struct Node){1, k ? &nodes[k - 1] : NULL};
#pragma acc data copyin(nodes)
  {
    for (int k = 1; k < 20; k++) {
#pragma acc enter data attach(nodes[k].next)
    }
#pragma acc parallel loop copyout(lengths)
    for (int k = 0; k < 20; k++) {
      lengths[k] = 0;
      for (const struct Node *node = &nodes[k]; node; node = node->next)
        lengths[k] += node->value;
    }
    for (int k = 1; k < 20; k++) {
#pragma acc exit data detach(nodes[k].next)
    }
  }
  CHECK_EACH(k, 20, lengths[k], k + 1);
}

TEST(beginAndEndPointers) {
  int *begin = counting(128), *end = begin + 128, *middle = begin + 64;
#pragma acc parallel loop copy(begin[0 : 128])
  for (int i = 0; i < end - middle; i++)
    middle[i] = (int)(end - (middle + i));
  CHECK_EACH(i, 128, begin[i], i < 64 ? i : 128 - i);
}

struct __attribute__((packed)) Packed {
  char tag;
  double weight;
  unsigned low : 3, high : 13;
  union {
    float real;
    unsigned bits;
  } number;
};

TEST(packedStructsBitFieldsAndUnions) {
  struct Packed items[33] = {0};
#pragma acc parallel loop
  for (int i = 0; i < 33; i++) {
    struct Packed item = {'x', i * 0.5, i % 8, 100 * i, {1.0F}};
    items[i] = item;
    items[i].weight += items[i].low;
  }
  CHECK_EACH(i, 33, items[i].weight, i * 0.5 + i % 8);
  CHECK_EACH(i, 33, items[i].high, 100 * i);
  CHECK_EACH(i, 33, items[i].number.bits, 0x3F800000);
}

TEST(structOfOnePointerIsAssignedInTheRegion) {
  int *a = counting(10), *b = ZEROS(int, 10), first = opaque(0);
  struct {
    struct {
      int *values;
    } views[2];
  } both = {{{a}, {b}}};
#pragma acc serial copyin(both) copy(both.views[0].values[0 : 10], both.views[1].values[0 : 10])
  {
    both.views[first] = both.views[1 - first];
    for (int i = 0; i < 10; i++)
      both.views[0].values[i] = -1;
  }
  CHECK_EACH(i, 10, a[i], i);
  CHECK_EACH(i, 10, b[i], -1);
}
