// Inside the runtime a failure is an exception. `guarded`, at the edge of the C interface, is the
// one place where it ends the program.

#pragma once

#include "explain/message.h"

#include <chrono>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

namespace accord::runtime {

using explain::Id;

/// A directive's place in the source, or with no line, the name of a runtime routine.
struct Site {
  const char *file = nullptr;
  uint64_t line = 0;
};

std::string spellSite(Site site);
/// Such as "512 bytes" or "1.5 GiB".
std::string spellBytes(uint64_t bytes);

class Error : public std::exception {
public:
  explicit Error(explain::Message message, std::string where = {})
      : message(std::move(message)), where(std::move(where)) {}
  [[nodiscard]] const char *what() const noexcept override { return message.text.c_str(); }

  explain::Message message;
  /// Empty when the place to blame is the current site.
  std::string where;
};

/// A kernel called exit or abort, or failed an assertion, and has had its say.
struct ProgramStopped : std::exception {
  explicit ProgramStopped(int status) : status(status) {}
  int status;
};

[[noreturn]] void fail(Id id, const auto &...arguments) {
  throw Error(explain::message(id, arguments...));
}

/// Prints a message about the current site, and goes on.
void report(const explain::Message &message);
void warn(Id id, const auto &...arguments) { report(explain::message(id, arguments...)); }

/// What this thread is doing for the program.
struct Activity {
  Site site;
  bool isInRuntime = false;
};
Activity &activity();
inline Site currentSite() { return activity().site; }

/// Reports the exception that is being handled, and exits.
[[noreturn]] void endProgram() noexcept;
/// Notes that exit has begun, so that a failure does not begin it again. True if it already had.
bool beginExit();
/// Whether exit has begun, and on this thread.
bool isExitingThread();
/// How long other threads give exit to end the process.
inline constexpr std::chrono::seconds timeForExit{5};

auto guarded(Site site, const auto &work) noexcept {
  struct Restore {
    ~Restore() { activity() = outer; }
    Activity outer;
  } const restore{std::exchange(activity(), {site, true})};
  try {
    return work();
  } catch (...) {
    endProgram();
  }
}

/// Keeps the exception that is being handled for `keptFailure`, unless a kernel stopped the
/// program.
void keepFailure() noexcept;
/// This thread's last, in words.
std::string &keptFailure();

/// For the calls whose failures the program handles: gives 0 if `work` succeeds.
int attempt(const auto &work, Site site = {}) noexcept {
  return guarded(site, [&] {
    try {
      work();
      return 0;
    } catch (...) {
      keepFailure();
      return 1;
    }
  });
}

/// Whether this thread is in a call of parallel_for or launch, which throw their region's failure.
enum class KernelCall : uint8_t { None, Open, Failed };
KernelCall &kernelCall();

} // namespace accord::runtime
