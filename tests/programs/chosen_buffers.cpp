// Buffers that an index picks, as in double buffering. The data is kept on the device, so that a
// kernel which followed the host's pointers would change the wrong copy.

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
