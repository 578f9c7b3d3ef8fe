#include "driver/process.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <span>
#include <spawn.h>
#include <sstream>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace accord::driver {
namespace {

constexpr unsigned maxResponseDepth = 32;

std::vector<std::string> readWords(std::istream &file) {
  std::vector<std::string> words;
  bool inWord = false;
  char quote = 0;
  for (char c = 0; file.get(c);) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      inWord = false;
      continue;
    }
    if (!inWord)
      words.emplace_back();
    inWord = true;
    if (c == '\\' && file.get(c))
      words.back() += c;
    else if (c == quote)
      quote = 0;
    else if (quote == 0 && (c == '"' || c == '\''))
      quote = c;
    else
      words.back() += c;
  }
  // Some editors start a file with a byte order mark.
  if (!words.empty() && words.front().starts_with("\uFEFF"))
    words.front().erase(0, std::strlen("\uFEFF"));
  return words;
}

/// Build tools pass a long list of files in a response file, because the system limits the length
/// of a command. Such a list goes on to Clang in the same way, in a file that has no name.
Command shortened(const Command &command) {
  constexpr size_t mostBytes = 100'000;
  std::string quoted;
  for (const std::string &argument : std::span(command).subspan(1)) {
    quoted += '"';
    for (const char c : argument)
      quoted.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
    quoted += "\"\n";
  }
  if (quoted.size() <= mostBytes)
    return command;
  const std::string path = "/dev/fd/" + std::to_string(memfd_create("arguments", 0));
  if (!(std::ofstream(path) << quoted << std::flush))
    fail(explain::Id::CannotRunProgram, command.front(), std::strerror(errno));
  return {command.front(), "@" + path};
}

std::vector<char *> toArgv(const Command &command) {
  std::vector<char *> argv;
  for (const std::string &argument : command)
    argv.push_back(const_cast<char *>(argument.c_str()));
  argv.push_back(nullptr);
  return argv;
}

} // namespace

void show(const explain::Message &message) {
  std::fputs(explain::render(program_invocation_short_name, message).c_str(), stderr);
}

std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream{std::string(list)};
  for (std::string piece; std::getline(stream, piece, separator);)
    if (!piece.empty())
      pieces.push_back(piece);
  return pieces;
}

std::vector<std::string> expandResponseFiles(const std::vector<std::string> &arguments,
                                             unsigned depth) {
  std::vector<std::string> expanded;
  for (const std::string &argument : arguments) {
    std::ifstream file;
    if (argument.starts_with('@'))
      file.open(argument.substr(1));
    // As for GCC and Clang, a name that no file has is an ordinary argument.
    if (!file.is_open()) {
      expanded.push_back(argument);
      continue;
    }
    if (depth == maxResponseDepth)
      fail(explain::Id::ResponseFileUnreadable, argument, "it includes itself");
    for (std::string &word : expandResponseFiles(readWords(file), depth + 1))
      expanded.push_back(std::move(word));
  }
  return expanded;
}

int run(const Command &command) {
  pid_t child = 0;
  int status = 0;
  int error = posix_spawn(&child, command.front().c_str(), nullptr, nullptr,
                          toArgv(shortened(command)).data(), environ);
  if (error == 0 && waitpid(child, &status, 0) < 0)
    error = errno;
  if (error != 0) {
    say(explain::Id::CannotRunProgram, command.front(), std::strerror(error));
    return EXIT_FAILURE;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void become(const Command &command) {
  std::fflush(stdout);
  execv(command.front().c_str(), toArgv(shortened(command)).data());
  fail(explain::Id::CannotRunProgram, command.front(), std::strerror(errno));
}

} // namespace accord::driver
