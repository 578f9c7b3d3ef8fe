// With -gpu=managed the heap is shared with the device, so pointers need no clauses at all.
// FLAGS: -gpu=managed
// DEVICES: host multicore opencl

#include "check.h"
#include <memory>
#include <vector>

TEST(indirectAccessWithNoClause) {
  int *table = counting(1000), *index = counting(1000), *out = ZEROS(int, 1000);
  for (int i = 0; i < 1000; i++)
    index[i] = i * 7 % 1000;
#pragma acc parallel loop
  for (int i = 0; i < 1000; i++)
    out[index[i]] = table[index[i]] + 1;
  CHECK_EACH(i, 1000, out[i], i + 1);
}

TEST(vectorOfVectors) {
  std::vector<std::vector<int>> rows;
  rows.reserve(50);
  for (int i = 0; i < 50; i++)
    rows.emplace_back(i + 1, i);
#pragma acc parallel loop
  for (int i = 0; i < 50; i++)
    for (int &x : rows[i])
      x *= 2;
  CHECK_EACH(i, 50, rows[i].back(), 2 * i);
}

struct Link {
  int value;
  std::unique_ptr<Link> next;
};

TEST(listBuiltWithNew) {
  std::unique_ptr<Link> list;
  for (int k = 1; k <= 30; k++)
    list = std::make_unique<Link>(k, std::move(list));
  int sum = 0;
#pragma acc serial copy(sum)
  for (const Link *link = list.get(); link; link = link->next.get())
    sum += link->value;
  CHECK_EQUAL(sum, 465);
}
