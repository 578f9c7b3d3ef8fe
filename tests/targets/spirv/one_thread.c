// PoCL 7.1 runs code twice in a kernel that it has compiled for a work-group one thread wide, so the
// runtime must keep it from compiling for one. A loop under a condition brings that on.
// REQUIRES: opencl
// RUN: accord-cc -O2 %s -o %t
// RUN: env ACC_DEVICE_TYPE=opencl %t

int main(int argc, char **argv) {
  (void)argv;
  int counts[8] = {0, 80 * argc};
#pragma acc serial copy(counts)
  {
    int earlier;
#pragma acc atomic capture
    earlier = counts[2]++;
    if (counts[1] <= 1000) {
      unsigned size = 0;
      if (counts[1] > 16)
        do
          ++size;
        while ((16UL << size) < (unsigned long)counts[1]);
#pragma acc atomic
      counts[size]++;
      if (earlier != 0)
        counts[7]++;
    }
    counts[6]++;
  }
  return counts[2] != 1 || counts[3] != 1 || counts[6] != 1 || counts[7] != 0;
}
