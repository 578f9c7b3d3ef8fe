// Threads from LLVM's OpenMP library, so that they are the same ones as the program's own OpenMP
// uses. The library is opened when a loop first needs it.

#pragma once

namespace accord::runtime::cpu {

/// ACC_NUM_CORES, or else what OpenMP would use; one inside a parallel region that cannot nest.
unsigned threadsAvailable();

/// Lets a library that looks for an OpenMP library find this one.
void shareOpenMp();

class Job {
public:
  virtual void run(unsigned thread, unsigned threads) = 0;
  bool operator==(const Job &) const = default;

protected:
  ~Job() = default;
};

/// Runs the job on at most `threads` threads, the caller's among them.
void runOnThreads(unsigned threads, Job &job);
/// Within a job of several threads: waits until they have all come here.
void meetOtherThreads();

} // namespace accord::runtime::cpu
