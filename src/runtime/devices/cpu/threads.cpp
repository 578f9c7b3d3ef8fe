#include "runtime/devices/cpu/threads.h"

#include "runtime/error.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <utility>

namespace accord::runtime::cpu {
namespace {

/// libomp's ident_t, as Clang fills it in when it has no source location to give.
struct Location {
  int32_t reserved = 0;
  int32_t flags = 2;
  int32_t unused[2] = {};
  const char *source = ";unknown;unknown;0;0;;";
};

using Microtask = void (*)(int32_t *globalThread, int32_t *teamThread, Job *job);

struct OpenMp {
  OpenMp() {
    host::Library library(ACCORD_OPENMP);
    library.lookUp("__kmpc_global_thread_num", globalThread);
    library.lookUp("__kmpc_push_num_threads", pushThreads);
    library.lookUp("__kmpc_fork_call", fork);
    library.lookUp("__kmpc_barrier", barrier);
    library.lookUp("omp_get_max_threads", maxThreads);
    library.lookUp("omp_get_num_threads", teamSize);
    library.lookUp("omp_get_active_level", activeLevel);
    library.lookUp("omp_get_max_active_levels", maxActiveLevels);
    if (!library.problem().empty())
      fail(Id::NoOpenMpLibrary, library.problem());
  }

  int32_t (*globalThread)(Location *) = nullptr;
  void (*pushThreads)(Location *, int32_t globalThread, int32_t threads) = nullptr;
  void (*fork)(Location *, int32_t argumentCount, Microtask, ...) = nullptr;
  void (*barrier)(Location *, int32_t globalThread) = nullptr;
  int (*maxThreads)() = nullptr;
  int (*teamSize)() = nullptr;
  int (*activeLevel)() = nullptr;
  int (*maxActiveLevels)() = nullptr;
};

constinit Location location;

const OpenMp &openMp() {
  static const OpenMp once;
  return once;
}

/// OpenMP would give every rank that is not bound a thread for each core of the machine.
unsigned shareOfCores() {
  static const unsigned ranks = settings().ranksSharingCores;
  static const unsigned share =
      ranks == 1 ? UINT_MAX : std::max<unsigned>(sysconf(_SC_NPROCESSORS_ONLN) / ranks, 1);
  return share;
}

} // namespace

unsigned threadsAvailable() {
  const unsigned cores = settings().cores;
  if (cores == 1 || openMp().activeLevel() >= openMp().maxActiveLevels())
    return 1;
  return cores != 0 ? cores : std::min<unsigned>(openMp().maxThreads(), shareOfCores());
}

void shareOpenMp() { host::shareLibrary(ACCORD_OPENMP); }

void runOnThreads(unsigned threads, Job &job) {
  if (threads == 1) {
    job.run(0, 1);
    return;
  }
  const OpenMp &library = openMp();
  if (std::cmp_not_equal(threads, library.maxThreads()))
    library.pushThreads(&location, library.globalThread(&location), static_cast<int32_t>(threads));
  library.fork(
      &location, 1,
      [](int32_t *, int32_t *teamThread, Job *shared) {
        shared->run(*teamThread, openMp().teamSize());
      },
      &job);
}

void meetOtherThreads() { openMp().barrier(&location, openMp().globalThread(&location)); }

} // namespace accord::runtime::cpu
