#pragma once

#include <spawn.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace accord::tool {

/// Starts a program, looking for it on PATH. Returns zero, or the number of the error.
inline int spawn(std::vector<std::string> command, pid_t &child) {
  std::vector<char *> argv;
  argv.reserve(command.size() + 1);
  for (std::string &word : command)
    argv.push_back(word.data());
  argv.push_back(nullptr);
  return posix_spawnp(&child, argv.front(), nullptr, nullptr, argv.data(), environ);
}

} // namespace accord::tool
