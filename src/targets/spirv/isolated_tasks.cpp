// The compiler forks once, and that supervisor forks a worker for each task. All append their
// results to one file in memory which, unlike a pipe, never makes them wait for the compiler.

#include "targets/spirv/isolated_tasks.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Threading.h>

#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace accord::targets::spirv {
namespace {

/// Few, since a build may be running a compiler on every core.
constexpr unsigned mostWorkers = 4;

/// The text of a result follows it.
struct Record {
  uint64_t task;
  uint64_t hasReturned;
  uint64_t bytes;
};

struct Sender {
  int file;
  size_t task;

  /// One write, so that two results cannot mingle.
  void send(bool hasReturned, StringRef text) const {
    const Record record{task, hasReturned, text.size()};
    raw_fd_ostream(file, /*shouldClose=*/false, /*unbuffered=*/true)
        << std::string(reinterpret_cast<const char *>(&record), sizeof record).append(text);
  }
};

[[noreturn]] void work(Sender sender, function_ref<std::string(size_t)> task) {
  install_fatal_error_handler(
      [](void *sender, const char *why, bool) {
        static_cast<Sender *>(sender)->send(false, why);
        _exit(0);
      },
      &sender);
  sender.send(true, task(sender.task));
  _exit(0);
}

/// Clang's handlers would print a report, and delete the files that it is still writing.
void leaveCompilerBehind() {
  for (const int each : {SIGABRT, SIGBUS, SIGCHLD, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    std::signal(each, SIG_DFL);
  sys::Process::PreventCoreFiles();
  remove_fatal_error_handler();
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

[[noreturn]] void supervise(int file, size_t count, function_ref<std::string(size_t)> task) {
  leaveCompilerBehind();
  const unsigned workers = std::min(mostWorkers, hardware_concurrency().compute_thread_count());
  DenseMap<pid_t, size_t> running;
  for (size_t next = 0; next < count || !running.empty();) {
    if (next < count && running.size() < workers) {
      const Sender sender{file, next++};
      const pid_t worker = fork();
      if (worker == 0)
        work(sender, task);
      if (worker < 0)
        sender.send(false, sys::StrError());
      else
        running[worker] = sender.task;
      continue;
    }
    int status = 0;
    const pid_t ended = sys::RetryAfterSignal(-1, wait, &status);
    if (WIFSIGNALED(status))
      Sender{file, running.at(ended)}.send(false, strsignal(WTERMSIG(status)));
    running.erase(ended);
  }
  _exit(0);
}

void collect(StringRef written, std::vector<TaskResult> &results) {
  for (Record record{}; written.size() >= sizeof record;) {
    std::memcpy(&record, written.data(), sizeof record);
    written = written.drop_front(sizeof record);
    if (record.task >= results.size() || record.bytes > written.size())
      return;
    results[record.task] = {written.take_front(record.bytes).str(), record.hasReturned != 0};
    written = written.drop_front(record.bytes);
  }
}

} // namespace

std::vector<TaskResult> runIsolated(size_t count, function_ref<std::string(size_t)> task,
                                    function_ref<void()> meanwhile) {
  const int file = memfd_create("accord", MFD_CLOEXEC);
  const pid_t supervisor = file < 0 || fcntl(file, F_SETFL, O_APPEND) < 0 ? -1 : fork();
  if (supervisor == 0)
    supervise(file, count, task);
  std::vector<TaskResult> results(count, {supervisor < 0 ? sys::StrError() : strsignal(SIGTERM)});
  meanwhile();
  if (supervisor > 0) {
    sys::RetryAfterSignal(-1, waitpid, supervisor, nullptr, 0);
    if (const auto written = MemoryBuffer::getOpenFile(file, "results", /*FileSize=*/-1))
      collect((*written)->getBuffer(), results);
  }
  close(file);
  return results;
}

} // namespace accord::targets::spirv
