// accord profile: runs a program, hears its events through a socket, and reports on them.

#include "runtime/data/pieces.h"
#include "runtime/listeners.h"
#include "tool/advice.h"
#include "tool/commands.h"
#include "tool/spawn.h"
#include "tool/trace.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <poll.h>
#include <set>
#include <sstream>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace accord::tool {
namespace {

using explain::Id;
using runtime::Event;
using runtime::fail;
using runtime::Recorded;
using runtime::spellBytes;
using Milliseconds = std::chrono::duration<double, std::milli>;

class Report {
public:
  void hear(const Recorded &recorded) {
    const Event &event = recorded.event;
    lines.add(event);
    adviser.hear(recorded);
    if (event.kind > Event::Download)
      return;
    devices.insert(event.device);
    if (event.kind == Event::Launch) {
      inLoops += event.time;
      return;
    }
    inCopies += event.time;
    Traffic &traffic = variables[runtime::variableIn(event.name)];
    (event.kind == Event::Upload ? traffic.in : traffic.out) += event.bytes;
    traffic.time += event.time;
  }

  void print(const std::string &program, Milliseconds whole) const {
    if (devices.empty()) {
      runtime::warn(Id::NothingProfiled, program);
      return;
    }
    std::ostringstream out;
    out << std::fixed << std::setprecision(3) << "\n"
        << program << " ran for " << whole.count() << " ms: " << inLoops.count()
        << " in loops, and " << inCopies.count() << " copying\n\n"
        << lines.spell(runtime::Totals::Order::LongestFirst);
    printVariables(out);
    const std::vector<Adviser::Advice> advice = adviser.advice();
    for (const Adviser::Advice &each : advice)
      out << "\n" << explain::render(each.where, each.message);
    if (std::ranges::all_of(devices, isCpu))
      out << "\n" << explain::render("accord", explain::message(Id::ProfileOnCpu));
    std::cerr << out.str();
  }

private:
  struct Traffic {
    uint64_t in = 0;
    uint64_t out = 0;
    Milliseconds time{};
  };

  void printVariables(std::ostream &out) const {
    if (variables.empty())
      return;
    std::vector<std::pair<std::string, Traffic>> rows(variables.begin(), variables.end());
    std::ranges::sort(rows, std::greater(),
                      [](const auto &row) { return row.second.in + row.second.out; });
    const auto print = [&](const auto &time, const auto &in, const auto &back, const auto &name) {
      out << std::setw(12) << time << std::setw(12) << in << std::setw(12) << back << "  " << name
          << "\n";
    };
    out << "\n";
    print("time (ms)", "to device", "to host", "variable");
    for (const auto &[name, traffic] : rows)
      print(traffic.time.count(), spellBytes(traffic.in), spellBytes(traffic.out), name);
  }

  runtime::Totals lines;
  Adviser adviser;
  std::map<std::string, Traffic> variables;
  std::set<std::string> devices;
  Milliseconds inLoops{};
  Milliseconds inCopies{};
};

/// A socket in a folder that only this user can enter.
class Inbox {
public:
  Inbox() : folder(std::filesystem::temp_directory_path() / "accord-XXXXXX") {
    if (mkdtemp(folder.data()) == nullptr)
      fail(Id::CannotWriteFile, folder, std::strerror(errno));
  }
  Inbox(const Inbox &) = delete;
  Inbox &operator=(const Inbox &) = delete;
  ~Inbox() {
    close(channel);
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  [[nodiscard]] std::string path() const { return std::filesystem::absolute(folder) / "events"; }

  void open() const {
    const sockaddr_un address = runtime::socketAddress(path());
    if (bind(channel, reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0)
      fail(Id::CannotWriteFile, path(), std::strerror(errno));
  }

  /// Hands over what has come, or comes within a moment.
  void receive(const auto &hear) {
    constexpr int momentInMilliseconds = 5;
    pollfd waiting{channel, POLLIN, 0};
    poll(&waiting, 1, momentInMilliseconds);
    for (ssize_t bytes = 0;
         (bytes = recv(channel, buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0;) {
      std::string_view datagram(buffer.data(), bytes);
      while (const std::optional<Recorded> recorded = runtime::takeRecord(datagram))
        hear(*recorded);
    }
  }

private:
  std::string folder;
  int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  std::vector<char> buffer = std::vector<char>(runtime::largestDatagram);
};

volatile std::sig_atomic_t child = 0;

/// A signal that is meant to end the program must leave this process to report on it.
void start(const std::vector<std::string> &command) {
  pid_t started = 0;
  if (const int error = spawn(command, started))
    fail(Id::CannotRunProgram, command[0], std::strerror(error));
  child = started;
  // The terminal sends its interrupt to the program too.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, [](int number) { kill(child, number); });
}

} // namespace

int profile(std::vector<std::string> words) {
  // Whatever follows the program's name is the program's.
  auto program = words.begin();
  while (program != words.end() && program->starts_with('-') && *program != "--")
    program += *program == "--trace" && program + 1 != words.end() ? 2 : 1;
  Arguments arguments({words.begin(), program});
  if (arguments.takeFlag("--help") || arguments.takeFlag("-h")) {
    printHelp("profile");
    return EXIT_SUCCESS;
  }
  const std::optional<std::string> tracePath = arguments.takeOption("--trace");
  arguments.finish();
  words.erase(words.begin(), program != words.end() && *program == "--" ? program + 1 : program);
  if (words.empty())
    fail(Id::BadToolUsage, "the program is missing");

  // With the file's name left out, the program's would take its place.
  if (std::error_code absent; tracePath && std::filesystem::is_regular_file(*tracePath, absent) &&
                              access(tracePath->c_str(), X_OK) == 0)
    fail(Id::BadToolUsage, "--trace would overwrite the program '" + *tracePath + "'");
  // Whether it can be written is found out now, but its contents stay until the program has
  // started.
  if (tracePath && !std::ofstream(*tracePath, std::ios::app))
    fail(Id::CannotWriteFile, *tracePath, std::strerror(errno));

  Inbox inbox;
  inbox.open();
  setenv("ACCORD_PROFILE_SOCKET", inbox.path().c_str(), /*replace=*/1);
  std::optional<TraceFile> trace;
  Report report;
  const auto hear = [&](const Recorded &recorded) {
    report.hear(recorded);
    if (trace)
      trace->hear(recorded);
  };

  const auto began = std::chrono::steady_clock::now();
  start(words);
  if (tracePath)
    trace.emplace(*tracePath, began);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0)
    inbox.receive(hear);
  const Milliseconds whole = std::chrono::steady_clock::now() - began;
  std::signal(SIGTERM, SIG_DFL);
  inbox.receive(hear);

  report.print(words.front(), whole);
  if (trace)
    trace->finish();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

} // namespace accord::tool
