// The commands of the `accord` tool. Each fails by throwing runtime::Error.

#pragma once

#include "tool/arguments.h"

namespace accord::tool {

/// The words may look like flags, so they are taken as they are.
void explainWords(const std::vector<std::string> &words);
/// For one of Accord's three programs, or a command of this one.
void printHelp(const std::string &topic);
[[noreturn]] void refuseCommand(const std::string &word);
/// Returns the status of the program that it ran.
int profile(std::vector<std::string> words);
void listDevices(Arguments &arguments);
void inspect(Arguments &arguments);
void manageModules(Arguments &arguments);

} // namespace accord::tool
