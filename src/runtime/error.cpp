#include "runtime/error.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace accord::runtime {
namespace {

void print(const std::string &where, const explain::Message &message) {
  std::fflush(stdout);
  std::fputs(explain::render(where.empty() ? spellSite(currentSite()) : where, message).c_str(),
             stderr);
}

int reportFailure() {
  try {
    throw;
  } catch (const ProgramStopped &stop) {
    return stop.status;
  } catch (const Error &error) {
    print(error.where, error.message);
  } catch (const std::bad_alloc &) {
    report(explain::message(Id::HostOutOfMemory));
  } catch (const std::exception &exception) {
    report(explain::message(Id::SystemFailure, exception.what()));
  }
  return EXIT_FAILURE;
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

void report(const explain::Message &message) { print({}, message); }

Activity &activity() {
  thread_local Activity current;
  return current;
}

bool beginExit() {
  static std::atomic<bool> exiting;
  return exiting.exchange(true);
}

void endProgram() noexcept {
  const int status = reportFailure();
  if (!beginExit())
    std::exit(status);
  std::fflush(nullptr);
  std::_Exit(status);
}

} // namespace accord::runtime
