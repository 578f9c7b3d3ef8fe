#include "runtime/error.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

namespace accord::runtime {
namespace {

std::string spell(const Error &error) {
  return explain::render(error.where.empty() ? spellSite(currentSite()) : error.where,
                         error.message);
}

constinit std::atomic<bool> isExiting;
constinit thread_local bool beganExit;

/// The drivers close under a thread that is still at work as another exits. That is no fault, and
/// the process will end by itself, unless a destructor is waiting for this thread.
void letExitFinish() {
  if (isExiting && !beganExit)
    std::this_thread::sleep_for(timeForExit);
}

void print(const Error &error) {
  std::fflush(stdout);
  std::fputs(spell(error).c_str(), stderr);
}

/// The exception that is being handled. A ProgramStopped passes through.
Error currentError() {
  try {
    throw;
  } catch (const ProgramStopped &) {
    throw;
  } catch (const Error &error) {
    return error;
  } catch (const std::bad_alloc &) {
    return Error(explain::message(Id::HostOutOfMemory));
  } catch (const std::exception &exception) {
    return Error(explain::message(Id::SystemFailure, exception.what()));
  }
}

int reportFailure() try {
  print(currentError());
  return EXIT_FAILURE;
} catch (const ProgramStopped &stop) {
  return stop.status;
}

} // namespace

std::string spellSite(Site site) {
  const std::string file = site.file != nullptr ? site.file : program_invocation_short_name;
  return site.line == 0 ? file : file + ":" + std::to_string(site.line);
}

std::string spellBytes(uint64_t bytes) {
  static constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 10'000)
    return std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
  size_t unit = 0;
  for (; bytes >= (uint64_t{1} << 20); bytes >>= 10)
    ++unit;
  const uint64_t tenths = ((bytes * 10) + 512) / 1024;
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " " + units.at(unit);
}

void report(const explain::Message &message) { print(Error(message)); }

Activity &activity() {
  thread_local Activity current;
  return current;
}

bool beginExit() {
  if (isExiting.exchange(true))
    return true;
  beganExit = true;
  return false;
}

bool isExitingThread() { return beganExit; }

std::string &keptFailure() {
  thread_local std::string text;
  return text;
}

void keepFailure() noexcept {
  letExitFinish();
  try {
    keptFailure() = spell(currentError());
    keptFailure().pop_back();
  } catch (...) {
    endProgram();
  }
}

KernelCall &kernelCall() {
  static constinit thread_local KernelCall state = KernelCall::None;
  return state;
}

void endProgram() noexcept {
  letExitFinish();
  const int status = reportFailure();
  if (!beginExit())
    std::exit(status);
  std::fflush(nullptr);
  std::_Exit(status);
}

} // namespace accord::runtime
